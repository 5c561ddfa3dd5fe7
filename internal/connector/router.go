package connector

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"time"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/flow"
)

// Options are what an engine adds to a router. All may be left out.
type Options struct {
	// Schemes are the engine's own adapters. A nil one turns a built-in scheme off, as an
	// engine whose disk does not last must do for flow.Dir.
	Schemes map[flow.Scheme]outbound.Caller
	// Secret, Sign and Clock are as in outbound.Env.
	Secret func(ctx context.Context, name string) (string, error)
	Sign   func(request *http.Request, sha256 string, as flow.AWS) error
	Clock  interface{ Now() time.Time }
}

// Router passes each call to the caller of its scheme. It is safe for concurrent use.
type Router struct {
	schemes map[flow.Scheme]outbound.Caller
}

// New returns a router.
func New(options Options) *Router {
	env := outbound.Env{Secret: options.Secret, Sign: options.Sign, Now: time.Now}
	if options.Clock != nil {
		env.Now = options.Clock.Now
	}
	r := &Router{schemes: map[flow.Scheme]outbound.Caller{}}
	for _, kind := range kinds {
		if kind.New != nil {
			r.schemes[kind.Scheme] = kind.New(env)
		}
	}
	maps.Copy(r.schemes, options.Schemes)
	return r
}

// Close frees what the callers keep between calls.
func (r *Router) Close() {
	for _, caller := range r.schemes {
		if closer, ok := caller.(interface{ Close() }); ok {
			closer.Close()
		}
	}
}

// Call implements port.Endpoints. It applies the call's timeout to all but copies, and
// built-in steps, which step.Run times.
func (r *Router) Call(ctx context.Context, call outbound.Call) (outbound.Receipt, error) {
	adapter := r.schemes[call.Endpoint.Scheme]
	if adapter == nil {
		return outbound.Receipt{}, &outbound.Failure{
			Cause:  fmt.Sprintf("%s endpoints are not available on this engine", call.Endpoint.Scheme),
			Detail: "change the flow's endpoint, and resume",
		}
	}
	kind := KindOf(call.Endpoint.Scheme)
	if kind.Pointer && !call.Notice && !call.Endpoint.Own().Inline {
		if err := call.Body.Verify(ctx); err != nil {
			return outbound.Receipt{}, err
		}
	}
	timed := ctx
	if call.Timeout() > 0 && !kind.Copies && !call.Step.BuiltIn {
		var cancel context.CancelFunc
		timed, cancel = context.WithTimeout(ctx, call.Timeout())
		defer cancel()
	}
	receipt, err := adapter.Call(timed, call)
	failure, failed := errors.AsType[*outbound.Failure](err)
	switch {
	case failed && failure.Temporary && ctx.Err() != nil:
		return outbound.Receipt{}, ctx.Err() // the engine stopped, which is no fault of the endpoint's
	case failed:
		return outbound.Receipt{}, failure.Tidy()
	case errors.Is(err, context.DeadlineExceeded) && timed.Err() != nil && ctx.Err() == nil:
		return outbound.Receipt{}, &outbound.Failure{Cause: fmt.Sprintf("timed out after %s", call.Timeout()), Temporary: true}
	}
	if receipt.String() == receipt.Status { // the reply is the receiver's own text
		receipt.Reply = outbound.OneLine(receipt.Reply, outbound.MaxReplyBytes)
	}
	return receipt, err
}
