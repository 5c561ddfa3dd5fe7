package bucket

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/debatch/debatch/internal/aws/sdk/sdktest"
	"github.com/debatch/debatch/internal/engine/port"
)

var content = strings.Repeat("0123456789abcdefg", 100)

func serve(t *testing.T, handler http.HandlerFunc) *Client {
	t.Helper()
	return NewClient(sdktest.Config(t, handler))
}

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
}

// cutWriter lets only so much of a body through, then calls end and drops the connection.
type cutWriter struct {
	http.ResponseWriter
	left int
	end  func()
}

func (c *cutWriter) Write(p []byte) (int, error) {
	if len(p) <= c.left {
		c.left -= len(p)
		return c.ResponseWriter.Write(p)
	}
	_, _ = c.ResponseWriter.Write(p[:c.left])
	c.ResponseWriter.(http.Flusher).Flush()
	if c.end != nil {
		c.end()
	}
	panic(http.ErrAbortHandler)
}

func serveObject(w http.ResponseWriter, r *http.Request, etag string) {
	w.Header().Set("ETag", `"`+etag+`"`)
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
}

func TestOpen_WhenTheBodyBreaks(t *testing.T) {
	for _, c := range []struct {
		name    string
		offset  int64
		answer  func(w http.ResponseWriter, r *http.Request, request int64)
		failure string
	}{
		{name: "every connection is cut", offset: 5, answer: func(w http.ResponseWriter, r *http.Request, _ int64) {
			serveObject(&cutWriter{ResponseWriter: w, left: 150}, r, "a")
		}},
		{name: "a connection goes silent", answer: func(w http.ResponseWriter, r *http.Request, request int64) {
			if request == 1 {
				w = &cutWriter{ResponseWriter: w, left: 150, end: func() { <-r.Context().Done() }}
			}
			serveObject(w, r, "a")
		}},
		{name: "the offset is the end", offset: int64(len(content)), answer: func(w http.ResponseWriter, _ *http.Request, _ int64) {
			refuse(w, http.StatusRequestedRangeNotSatisfiable, "InvalidRange")
		}},
		{name: "other content is never joined on", failure: "412", answer: func(w http.ResponseWriter, r *http.Request, request int64) {
			serveObject(&cutWriter{ResponseWriter: w, left: 150}, r, fmt.Sprint(request))
		}},
		{name: "an ignored range is noticed", failure: "asked for the bytes from 150 on", answer: func(w http.ResponseWriter, r *http.Request, _ int64) {
			r.Header.Del("Range")
			serveObject(&cutWriter{ResponseWriter: w, left: 150}, r, "a")
		}},
		{name: "a wrong checksum is not resumed", failure: "checksum", answer: func(w http.ResponseWriter, r *http.Request, _ int64) {
			w.Header().Set("X-Amz-Checksum-Crc32", "AAAAAA==")
			serveObject(w, r, "a")
		}},
		{name: "connections that bring nothing end in an error", failure: "failed at byte 0 of 1700", answer: func(w http.ResponseWriter, r *http.Request, _ int64) {
			serveObject(&cutWriter{ResponseWriter: w}, r, "a")
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			var requests atomic.Int64
			client := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path != "/b/inbox/a +%20.xml" || r.URL.Query().Get("versionId") != "v1" {
					t.Errorf("asked for %s", r.URL)
				}
				c.answer(w, r, requests.Add(1))
			})
			body, err := client.Inbox("b").Open(t.Context(), port.Upload{Address: "s3://b/inbox/a +%20.xml", Version: "v1"}, c.offset)
			if err != nil {
				t.Fatal(err)
			}
			defer body.Close()
			if r, ok := body.(*reader); ok {
				r.stall = 200 * time.Millisecond
			}
			got, err := io.ReadAll(body)
			switch {
			case c.failure == "" && (err != nil || !bytes.Equal(got, []byte(content[c.offset:]))):
				t.Errorf("read %d bytes: %v", len(got), err)
			case !strings.Contains(fmt.Sprint(err), c.failure) || errors.Is(err, io.ErrUnexpectedEOF):
				t.Errorf("got %v, want %q and no end of file", err, c.failure)
			}
		})
	}
}

func TestOpen_SaysNotFoundOnlyWhenS3Does(t *testing.T) {
	for _, c := range []struct {
		code     string
		status   int
		notFound bool
	}{
		{"NoSuchKey", 404, true},
		{"NoSuchVersion", 404, true},
		{"NoSuchBucket", 404, false},
		{"AccessDenied", 403, false},
	} {
		t.Run(c.code, func(t *testing.T) {
			client := serve(t, func(w http.ResponseWriter, _ *http.Request) { refuse(w, c.status, c.code) })
			if _, err := client.Objects("b").Open(t.Context(), "work/x"); err == nil || errors.Is(err, port.ErrNotFound) != c.notFound {
				t.Errorf("got %v", err)
			}
		})
	}
}
