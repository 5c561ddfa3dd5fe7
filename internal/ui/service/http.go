package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/debatch/debatch/internal/backend/local"
	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/outfile"
	"github.com/debatch/debatch/internal/ui/loopback"
)

const (
	// stallTime is how long a sender may send nothing.
	stallTime = time.Minute
	// lateSweep is how old the last sweep may be in a service that is working.
	lateSweep = time.Minute

	maxNameBytes = 255
	defaultName  = "posted"
)

func (s *service) routes(metrics *metrics) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /flows/{flow}/files", s.post)
	mux.HandleFunc("GET /healthz", s.health)
	mux.Handle("GET /metrics", metrics.handler())
	sameOrigin := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		switch {
		case sameOrigin.Check(r) != nil:
			s.refuse(w, r, refusal{status: http.StatusForbidden, Error: "requests that a browser sends from another site are refused"})
		case s.Listener.Token == "" && !loopback.Is((&url.URL{Host: r.Host}).Hostname()):
			// Another site's name may be made to resolve to this machine.
			s.refuse(w, r, refusal{status: http.StatusForbidden, Error: "with no " + TokenVariable + ", only localhost and loopback addresses are answered"})
		default:
			mux.ServeHTTP(w, r)
		}
	})
}

type refusal struct {
	status int
	Error  string `json:"error"`
	Batch  string `json:"batch,omitempty"`
}

func refusalf(status int, format string, args ...any) *refusal {
	return &refusal{status: status, Error: fmt.Sprintf(format, args...)}
}

func (s *service) refuse(w http.ResponseWriter, r *http.Request, why refusal) {
	s.log.Warn("request refused", "status", why.status, "from", r.RemoteAddr, "cause", why.Error)
	if why.status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	// The rest of a body is not worth waiting for.
	w.Header().Set("Connection", "close")
	reply(w, why.status, why)
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the sender has gone
}

// post answers 202 only once the file and its batch are on the disk.
func (s *service) post(w http.ResponseWriter, r *http.Request) {
	upload, why := s.uploadOf(r)
	if why != nil {
		s.refuse(w, r, *why)
		return
	}
	body := outbound.Watch(http.MaxBytesReader(w, steadyBody{r.Body, http.NewResponseController(w)}, s.Listener.MaxBytes))
	_, id, err := s.engine.Receive(context.WithoutCancel(r.Context()), upload, body)
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case err == nil:
		s.posts.Report(nil)
		reply(w, http.StatusAccepted, map[string]string{"batch": id})
		return
	case tooLarge:
		why = s.tooLarge()
	case body.Fault() != nil:
		why = refusalf(http.StatusBadRequest, "the file did not arrive whole, so none of it is kept: %v", body.Fault())
	case errors.Is(err, local.ErrOtherContent):
		why = refusalf(http.StatusUnprocessableEntity, "this Idempotency-Key was used for other content: give each file a key of its own")
		why.Batch = id
	case outfile.IsFull(err):
		s.posts.Report(err)
		why = refusalf(http.StatusInsufficientStorage, "the store's disk is full: post the file again later")
	default:
		s.posts.Report(err)
		why = refusalf(http.StatusServiceUnavailable, "the file could not be stored: post it again later")
	}
	s.refuse(w, r, *why)
}

// uploadOf checks all of a request but its body.
func (s *service) uploadOf(r *http.Request) (port.Upload, *refusal) {
	query, queryErr := url.ParseQuery(r.URL.RawQuery)
	upload := port.Upload{Flow: r.PathValue("flow"), Address: cmp.Or(query.Get("name"), defaultName), Token: rand.Text()}
	key := r.Header.Get("Idempotency-Key")
	if key != "" {
		upload.Token = fmt.Sprintf("key-%x", sha256.Sum256([]byte(key)))
	}
	var why *refusal
	switch flows, encoding := s.engine.Status.Service().Flows, r.Header.Get("Content-Encoding"); {
	case !s.authorized(r):
		why = refusalf(http.StatusUnauthorized, "send the service's token, as Authorization: Bearer TOKEN")
	case !slices.Contains(flows, upload.Flow):
		why = refusalf(http.StatusNotFound, "there is no flow %.100q, but %s", upload.Flow, strings.Join(flows, ", "))
	case queryErr != nil:
		why = refusalf(http.StatusBadRequest, "percent-encode the name: %v", queryErr)
	case !isName(upload.Address):
		why = refusalf(http.StatusBadRequest, "name must be a file's name of up to %d bytes of UTF-8, with no folder and no control character", maxNameBytes)
	case strings.HasPrefix(strings.ToLower(r.Header.Get("Content-Type")), "multipart/"):
		why = refusalf(http.StatusUnsupportedMediaType, "send the file itself as the body, not a form: with curl, use -X POST -T FILE")
	case encoding != "" && !strings.EqualFold(encoding, "identity"):
		why = refusalf(http.StatusUnsupportedMediaType, "leave out Content-Encoding: a gzip or zip file is posted as it is")
	case r.ContentLength > s.Listener.MaxBytes:
		why = s.tooLarge()
	}
	return upload, why
}

func (s *service) tooLarge() *refusal {
	return refusalf(http.StatusRequestEntityTooLarge, "the file is over the limit of %s bytes, which is serve's --max-size", humanize.Comma(s.Listener.MaxBytes))
}

func (s *service) authorized(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	// Digests have one length, so the time says nothing of the token's.
	got, want := sha256.Sum256([]byte(strings.TrimSpace(token))), sha256.Sum256([]byte(s.Listener.Token))
	return s.Listener.Token == "" || strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(got[:], want[:]) == 1
}

func isName(name string) bool {
	return len(name) <= maxNameBytes && utf8.ValidString(name) && name != "." && name != ".." &&
		!strings.ContainsAny(name, `/\`) && !strings.ContainsFunc(name, unicode.IsControl)
}

// steadyBody lets a file take any time, so long as it keeps coming.
type steadyBody struct {
	io.ReadCloser
	connection *http.ResponseController
}

func (b steadyBody) Read(p []byte) (int, error) {
	if err := b.connection.SetReadDeadline(time.Now().Add(stallTime)); err != nil {
		return 0, err
	}
	return b.ReadCloser.Read(p)
}

// health fails only if the engine as a whole is not working. It needs no token, so it leaves
// out the troubles' causes, which name files.
func (s *service) health(w http.ResponseWriter, _ *http.Request) {
	type trouble struct {
		Flow  string     `json:"flow,omitempty"`
		Part  local.Part `json:"part"`
		Since time.Time  `json:"since"`
	}
	service := s.engine.Status.Service()
	working := time.Since(cmp.Or(s.engine.LastSweep().Time, service.Started)) < lateSweep
	body := struct {
		Status   string    `json:"status"`
		Troubles []trouble `json:"troubles,omitempty"`
	}{Status: "ok"}
	for _, t := range service.Troubles {
		working = working && t.Part != local.PartStore
		body.Status, body.Troubles = "troubled", append(body.Troubles, trouble{t.Flow, t.Part, t.Since})
	}
	if !working {
		body.Status = "failing"
		reply(w, http.StatusServiceUnavailable, body)
		return
	}
	reply(w, http.StatusOK, body)
}
