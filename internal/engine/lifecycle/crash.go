package lifecycle

import (
	"context"
	"slices"
	"strings"

	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/task"
)

// CauseCrash is why an item is suspended when the process has twice crashed in its work. Once
// proves little, since memory may run out in the work of any.
const CauseCrash = "it crashes debatch"

const crashed = "debatch crashed: "

// DeliveryCrashed notes a crash in a delivery's history, and suspends the delivery if it is the second.
func DeliveryCrashed(ctx context.Context, ch *task.Change, d *state.Delivery, cause string) error {
	if !slices.Contains([]state.DeliveryState{state.Numbered, state.Assembled, state.Ready}, d.State) {
		return nil
	}
	if why, again := noteCrash(ch, &d.History, cause); again {
		return Suspend(ctx, ch, d, why)
	}
	ch.Put(d)
	return nil
}

// BatchCrashed is DeliveryCrashed for a batch.
func BatchCrashed(ctx context.Context, ch *task.Change, b *state.Batch, cause string) error {
	if !slices.Contains([]port.Task{port.Shard, port.Number, port.Page, port.Tally}, b.Task()) {
		return nil
	}
	if why, again := noteCrash(ch, &b.History, cause); again {
		return giveUp(ctx, ch, b, why)
	}
	ch.Put(b)
	return nil
}

func noteCrash(ch *task.Change, history *state.History, cause string) (why state.Suspension, again bool) {
	for _, event := range history.Events {
		again = again && event.Kind != state.EventResumed || event.Kind == state.EventFailed && strings.HasPrefix(event.Text, crashed)
	}
	history.Log(state.Event{Time: ch.Now, Kind: state.EventFailed, Text: crashed + cause})
	return state.Suspension{Time: ch.Now, Cause: CauseCrash, Detail: cause + ": the log has the trace. Correct it and resume, or skip it"}, again
}
