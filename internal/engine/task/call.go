package task

import (
	"context"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/engine/document"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/flow"
)

// MessageCall is the call that sends a version of a message's document to an endpoint.
// call is as in state.Message.Facts.
func (env *Env) MessageCall(f *flow.Flow, to flow.Endpoint, call string, m *state.Message, doc state.Document) outbound.Call {
	return outbound.Call{
		Flow: f, Endpoint: to, Facts: m.FactsWith(call, doc),
		Group: m.ConvoyKey().Group(), Folder: m.Key, File: m.FileName(document.Extension(doc, m.Syntax)),
		Body: document.Body(env.Objects, doc, m.Syntax), Fields: m.Fields,
	}
}

// Attempt is the outcome of one call.
type Attempt struct {
	// Event is the attempt as history, of kind Called, with the receipt unless there is a Failure.
	Event   state.Event
	Failure *outbound.Failure
}

// Call makes one attempt. An error is the engine's own, and leaves the outcome unknown.
func (env *Env) Call(ctx context.Context, call outbound.Call) (Attempt, error) {
	return env.attempt(ctx, call, func() (outbound.Receipt, error) { return env.Endpoints.Call(ctx, call) })
}
