package deliver

import (
	"context"
	"slices"
	"strings"

	"github.com/debatch/debatch/internal/engine/lifecycle"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
	"github.com/debatch/debatch/internal/engine/task"
	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/flow/condition"
)

// The causes for which a message is not routed.
const (
	CauseNoRoute      = "no route takes it"
	CauseCannotChoose = "its routes cannot be chosen"
)

// route takes the place of sending, for a flow with routes. One write puts a delivery at the end
// of each chosen route's convoy and advances this one, so every route gets the key's order.
// Each of those convoys is queued, and Deliver runs again there: the route's steps, then send.
func (c *consumer) route(ctx context.Context, ch *task.Change, convoy *state.Convoy, m *state.Message) (move, error) {
	facts := m.ConditionFacts("")
	if slices.ContainsFunc(c.flow.Routes, func(r flow.Route) bool { return strings.Contains(r.When, "source") }) {
		b, err := store.Batch(m.Batch).Get(ctx, c.Table)
		if err != nil {
			return move{}, err
		}
		facts.Source = b.Name()
	}
	routes, fault := condition.Choose(c.flow.Routes, facts)
	if routes == nil {
		why := state.Suspension{Time: ch.Now, Cause: CauseNoRoute, Detail: "add a route for it, then resume; or skip"}
		if fault != nil {
			why.Cause, why.Detail = CauseCannotChoose, fault.Error()
		}
		m.Suspend(why)
		lifecycle.MessageSuspended(ch, m)
		c.takeLease(ch, convoy)
		return move{}, nil
	}

	for _, d := range m.RouteTo(routes, state.Event{Time: ch.Now, Kind: state.EventRouted}) {
		if err := lifecycle.Enqueue(ctx, ch, d); err != nil {
			return move{}, err
		}
	}
	ch.Put(m, convoy)
	if m.Position <= convoy.Delivered {
		return move{}, nil // it had been passed over
	}
	return c.advance(ch, convoy, m), nil
}

// runSteps takes a delivery through its route's steps. If there is no time or slot for the
// next, the consumer yields.
func (c *consumer) runSteps(ctx context.Context, m *state.Message) error {
	before := m.Point()
	fault := c.RunSteps(ctx, c.budget, m, maxSlotWait)
	if fault == nil || !lifecycle.IsItemsFault(ctx, fault) {
		c.noSlot = m.Point() == before
		return fault
	}
	ctx = context.WithoutCancel(ctx)
	return c.Update(ctx, func(ch *task.Change) error {
		m, err := store.Message(m.ID).Get(ctx, c.Table)
		if err != nil || m.State != state.Assembled || m.Wait(ch.Now) > 0 || c.LeaseHeld(m.Lease) {
			return err
		}
		return lifecycle.MessageFailed(ctx, ch, m, fault)
	})
}
