package store

import (
	"context"
	"slices"

	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/state"
)

// HoldOn says what keeps a message from moving: its own state, the convoy that it is being
// gathered into, its deliveries, its batch, or the message at the head of its convoy.
func HoldOn(ctx context.Context, table port.Table, d *state.Delivery) (state.Hold, error) {
	switch {
	case d.Hold() != state.NotHeld:
		return d.Hold(), nil
	case d.Gathering():
		return holdOnGathered(ctx, table, d)
	case d.State == state.Routed:
		return holdOnRouted(ctx, table, d)
	case !d.WithConsumer():
		return holdOnBatch(ctx, table, d)
	}
	convoy, err := Convoy(d.ConvoyKey()).Get(ctx, table)
	if err != nil || convoy.MayReach(d) || convoy.Lane == state.LaneDue || convoy.Lane == state.LaneTimer {
		return state.NotHeld, err
	}
	head, err := DeliveryAt(ctx, table, convoy, convoy.Delivered+1)
	if err != nil || head == nil {
		return state.NotHeld, err
	}
	if head.Hold() != state.NotHeld {
		return head.Hold(), nil
	}
	return holdOnBatch(ctx, table, head)
}

// holdOnBatch looks at the batch of a message that is in no lane of its own.
func holdOnBatch(ctx context.Context, table port.Table, d *state.Delivery) (state.Hold, error) {
	if !d.ReliesOnBatch() {
		return state.NotHeld, nil
	}
	b, err := Batch(d.Batch).Get(ctx, table)
	if err != nil || b.Suspension == nil {
		return state.NotHeld, err
	}
	return state.HeldByOperator, nil
}

func holdOnGathered(ctx context.Context, table port.Table, d *state.Delivery) (state.Hold, error) {
	merged, err := Delivery(d.MergedInto).Get(ctx, table)
	if err != nil {
		return state.NotHeld, err
	}
	if merged.Exists() {
		return HoldOn(ctx, table, merged)
	}
	g, err := Gathering(d.ConvoyKey()).Get(ctx, table)
	if err != nil || g.Lane == "" || g.Lane == state.LaneSuspended {
		return state.HeldByOperator, err
	}
	return state.HeldByTimer, nil
}

// holdOnRouted is the least hold on any of a message's unfinished deliveries.
func holdOnRouted(ctx context.Context, table port.Table, m *state.Delivery) (state.Hold, error) {
	deliveries, err := Deliveries(ctx, table, m.RouteIDs())
	deliveries = slices.DeleteFunc(deliveries, (*state.Delivery).Finished)
	if err != nil || len(deliveries) == 0 {
		return state.NotHeld, err
	}
	least := state.HeldByOperator
	for _, d := range deliveries {
		hold, err := HoldOn(ctx, table, d)
		if err != nil {
			return state.NotHeld, err
		}
		least = min(least, hold)
	}
	return least, nil
}
