package task

import (
	"context"
	"errors"
	"io"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/engine/document"
	"github.com/debatch/debatch/internal/engine/metric"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/step"
)

// CallStep is Call for one call of a step, which is given doc. It also returns the document that the call leaves.
func (env *Env) CallStep(ctx context.Context, call outbound.Call, d *state.Delivery, doc state.Document) (Attempt, state.Document, error) {
	var result state.Document
	keep := func(r io.Reader) (_ func(context.Context) (io.ReadCloser, error), err error) {
		result, err = document.PutFrom(ctx, env.Objects, d.DocumentName(env.Nonce()), r)
		return document.Body(env.Objects, result, d.Syntax).Open, err
	}
	var outcome step.Outcome
	attempt, err := env.attempt(ctx, call, func() (_ outbound.Receipt, err error) {
		outcome, err = step.Run(ctx, env.Endpoints, call, keep)
		return outcome.Receipt, err
	})
	if outcome.MediaType == "" {
		if result.Name != "" && err == nil {
			// A large result is stored before it is checked. One that is refused, such as a login page, may echo a secret.
			err = env.Objects.Put(ctx, result.Name, func(io.Writer) error { return nil })
		}
		return attempt, doc, err
	}
	result.MediaType, result.Mapped = outcome.MediaType, true
	if outcome.MediaType == call.Body.ContentType {
		result.MediaType = doc.MediaType
	}
	return attempt, result, err
}

// attempt makes a call by way of try, and tells history and the log of it.
func (env *Env) attempt(ctx context.Context, call outbound.Call, try func() (outbound.Receipt, error)) (attempt Attempt, err error) {
	var receipt outbound.Receipt
	if _, gone := env.FlowOn(call.Flow.Name, call.Facts.Route); gone != nil {
		err = gone
	} else {
		receipt, err = try()
	}
	attempt.Event = state.Event{Time: env.Now(), Kind: state.EventCalled, Status: receipt.Status, Reply: receipt.Reply, SHA256: call.Body.SHA256}
	if call.Endpoint.Scheme != "" {
		attempt.Event.Endpoint = call.Endpoint.String()
	}
	if ctx.Err() != nil || !errors.As(err, &attempt.Failure) {
		return attempt, err
	}
	env.Count(metric.CallsFailed, 1)
	env.Log.Warn("call failed", "flow", call.Flow.Name, "batch", call.Facts.Batch, "key", call.Facts.Key,
		"id", call.Facts.ID, "endpoint", attempt.Event.Endpoint, "cause", attempt.Failure.Error())
	return attempt, nil
}
