package connector

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/debatch/debatch/internal/connector/dir"
	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/flow"
)

const document = "<Order/>"

var errEngine = errors.New("the store broke")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func bodyOf(text string) outbound.Body {
	open := func(context.Context) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }
	return outbound.Body{Open: open, Size: int64(len(text)), ContentType: "application/xml"}
}

func callTo(scheme flow.Scheme, target string) outbound.Call {
	to := flow.Endpoint{Scheme: scheme, Target: target}
	return outbound.Call{
		Flow: &flow.Flow{Name: "orders", Routes: flow.OneRoute(to), Timeout: time.Minute}, Endpoint: to,
		Facts: outbound.Facts{IdempotencyKey: "once", ID: "m1", Flow: "orders", Batch: "b1", Key: "A/B +é\r\n", Convoy: 2, Sequence: 3, Records: 4},
		Body:  bodyOf(document), Folder: "A/B", File: "3.xml",
	}
}

func newRouter(t *testing.T, options Options) *Router {
	router := New(options)
	t.Cleanup(router.Close)
	return router
}

// try makes a call with a plain router.
func try(t *testing.T, call outbound.Call) error {
	_, err := newRouter(t, Options{}).Call(t.Context(), call)
	return err
}

const temporary, permanent = true, false

func wantFailure(t *testing.T, err error, cause string, temporary bool) *outbound.Failure {
	t.Helper()
	failure, ok := errors.AsType[*outbound.Failure](err)
	if !ok || failure.Cause != cause || failure.Temporary != temporary {
		t.Fatalf("got %#v, want a failure %q with Temporary %v", err, cause, temporary)
	}
	return failure
}

func wantEngineError(t *testing.T, err error, text string) {
	t.Helper()
	if _, blamed := errors.AsType[*outbound.Failure](err); err == nil || blamed || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %#v, want the engine's error %q", err, text)
	}
}

type adapter func(context.Context) (outbound.Receipt, error)

func (a adapter) Call(ctx context.Context, _ outbound.Call) (outbound.Receipt, error) { return a(ctx) }

func TestRouter(t *testing.T) {
	router := newRouter(t, Options{Schemes: map[flow.Scheme]outbound.Caller{
		dir.Scheme: nil,
		"sqs":      adapter(func(context.Context) (outbound.Receipt, error) { return outbound.Receipt{Status: "sent"}, nil }),
		flow.Lambda: adapter(func(ctx context.Context) (outbound.Receipt, error) {
			<-ctx.Done()
			return outbound.Receipt{}, ctx.Err()
		}),
		flow.Outbox: adapter(func(context.Context) (outbound.Receipt, error) {
			return outbound.Receipt{}, &outbound.Failure{Cause: "no", Detail: "a\r\n\x1b[2J\xff" + strings.Repeat("é", 400)}
		}),
	}})
	t.Run("passes a call to its scheme", func(t *testing.T) {
		if reply, err := router.Call(t.Context(), callTo("sqs", "q")); reply.Status != "sent" || err != nil {
			t.Errorf("got %q, %v", reply, err)
		}
	})
	t.Run("points no receiver to a damaged document", func(t *testing.T) {
		call := callTo("sqs", "q")
		call.Body.CRC32C = 1
		_, err := router.Call(t.Context(), call)
		wantEngineError(t, err, "damaged")
	})
	t.Run("refuses a scheme that is missing or turned off", func(t *testing.T) {
		for _, scheme := range []flow.Scheme{flow.S3, dir.Scheme} {
			_, err := router.Call(t.Context(), callTo(scheme, t.TempDir()))
			_ = wantFailure(t, err, string(scheme)+" endpoints are not available on this engine", permanent)
		}
	})
	t.Run("blames the endpoint for the flow's timeout", func(t *testing.T) {
		call := callTo(flow.Lambda, "f")
		call.Flow.Timeout = time.Millisecond
		_, err := router.Call(t.Context(), call)
		_ = wantFailure(t, err, "timed out after 1ms", temporary)
	})
	t.Run("gives a copy as long as it needs", func(t *testing.T) {
		bucket := adapter(func(ctx context.Context) (outbound.Receipt, error) { return outbound.Receipt{}, ctx.Err() })
		call := callTo(flow.S3, "bucket")
		call.Flow.Timeout = time.Nanosecond
		_, err := newRouter(t, Options{Schemes: map[flow.Scheme]outbound.Caller{flow.S3: bucket}}).Call(t.Context(), call)
		must(t, err)
	})
	t.Run("does not blame it for the engine's deadline", func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		_, err := router.Call(ctx, callTo(flow.Lambda, "f"))
		wantEngineError(t, err, "deadline")
	})
	t.Run("makes a detail one short line", func(t *testing.T) {
		_, err := router.Call(t.Context(), callTo(flow.Outbox, ""))
		detail := wantFailure(t, err, "no", permanent).Detail
		if len(detail) > outbound.MaxDetailBytes || !utf8.ValidString(detail) || !strings.HasPrefix(detail, "a [2J\ufffdé") {
			t.Errorf("got %q", detail)
		}
	})
}
