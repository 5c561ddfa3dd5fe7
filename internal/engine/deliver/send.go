package deliver

import (
	"context"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/engine/document"
	"github.com/debatch/debatch/internal/engine/lifecycle"
	"github.com/debatch/debatch/internal/engine/metric"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
	"github.com/debatch/debatch/internal/engine/task"
	"github.com/debatch/debatch/internal/flow"
)

// destination ends the idempotency key of a call to the destination, as a step's key does a step's.
const destination = "to"

// send makes one attempt at a message, and records it. endpoint.Router makes the call.
func (c *consumer) send(ctx context.Context, convoy *state.Convoy, m *state.Message) error {
	policy := c.flow.Policy(c.flow.To())
	call := c.MessageCall(c.flow, c.flow.To(), destination, m, *m.Document)
	if call.Endpoint.Uses(flow.PlaceSource) {
		b, err := store.Batch(m.Batch).Get(ctx, c.Table)
		if err != nil {
			return err
		}
		call.Source = b.Name()
	}
	limits := []task.Cap{
		{Flow: c.scope(), Name: "to", Limit: c.flow.Concurrency.To, Work: policy.Timeout, MaxWait: maxSlotWait},
		task.EndpointCap(policy, maxSlotWait),
	}
	called := false
	_, err := c.WithSlots(ctx, c.budget, limits, func(window task.Budget) error {
		called = window.Fits(policy.Timeout)
		if !called {
			return nil
		}
		attempt, err := c.Call(ctx, call)
		if err != nil && !lifecycle.IsItemsFault(ctx, err) {
			return err
		}
		// An interruption now would turn a confirmed call into a repeat.
		return c.record(context.WithoutCancel(ctx), convoy, m, attempt.Event, attempt.Failure, err)
	})
	c.noSlot = !called
	return err
}

// record stores the outcome of an attempt, unless the lease has passed to another consumer.
// fault is the engine's own error.
//
// Marking a message delivered and advancing its convoy are one write, so that the next can go
// at once. After the last, the convoy advances in the write that lets go of it, which saves a transaction.
func (c *consumer) record(ctx context.Context, convoy *state.Convoy, m *state.Message, attempt state.Event, failure *outbound.Failure, fault error) error {
	point, faults, first := m.Point(), m.Faults.Count, true
	err := c.UpdateMessage(ctx, m, func(ch *task.Change) (err error) {
		if !first {
			if convoy, err = store.Convoy(c.key).Get(ctx, c.Table); err != nil {
				return err
			}
		}
		advanceLater := first && isLast(convoy, m) && fault == nil && failure == nil
		first = false
		if convoy.Lease.Token != c.lease.Token || m.Point() != point || m.Faults.Count != faults {
			return nil
		}
		if !advanceLater {
			ch.Put(convoy)
		}
		ch.Put(m)
		if document.IsLost(fault) {
			return lifecycle.DocumentLost(ctx, ch, m, fault)
		}
		if fault != nil {
			ch.After(func() { c.MessageLog(m).Warn("cannot send a message", "error", fault) })
			return lifecycle.MessageFailed(ctx, ch, m, fault)
		}
		if failure != nil { // rule: a failed call is no delivery
			m.Fail(destination, attempt, failure, c.flow.Policy(c.flow.To()).Retry, c.Jitter())
			if m.State == state.Suspended {
				lifecycle.MessageSuspended(ch, m)
			}
			return nil
		}
		attempt.Kind = state.EventDelivered
		m.Finish(state.Delivered, attempt)
		if advanceLater {
			ch.After(func() { c.sent = &move{convoy: convoy, send: m} })
		} else {
			convoy.Delivered = max(convoy.Delivered, m.Position) // rule: advance afterwards
		}
		ch.After(func() {
			c.Count(metric.MessagesDelivered, 1)
			c.MessageLog(m).Info("message delivered", "position", m.Position, "records", m.Holds())
		})
		return lifecycle.MessageFinished(ctx, ch, m)
	})
	if err != nil || m.Merge == nil || !m.Finished() {
		return err
	}
	return c.closeMerged(ctx, c.budget, m)
}
