package operator

import (
	"context"
	"fmt"
	"time"

	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
)

// Dismiss records that a rejected or empty file, or a batch's set-aside records, have been dealt
// with. Its flow's keep then starts, or does so when the batch is closed.
func (o Operator) Dismiss(ctx context.Context, id string, by state.Decision) error {
	if state.KindOf(id) != state.KindBatch {
		return notNow(id, "only a batch can be dismissed; skip gives up other work")
	}
	var tried time.Time
	return o.apply(ctx, by, state.EventDismissed, func(a decision) error {
		b, err := store.Batch(id).Get(ctx, o.Table)
		if err != nil || !tried.IsZero() && b.Dismissed.Equal(tried) { // the last try was stored after all
			return err
		}
		if err := checkDismissible(id, b); err != nil {
			return err
		}
		tried = a.change.Now
		b.Dismiss(a.event())
		if !b.Closed.IsZero() {
			a.scheduleExpiry(b) // rule: a dismissed batch is listed to expire
		}
		a.change.Put(b)
		return nil
	})
}

func checkDismissible(id string, b *state.Batch) error {
	switch {
	case !b.Exists() || b.State == state.BatchExpired:
		return unknown(id)
	case b.Undismissed():
		return nil
	case b.Dismissible():
		return notNow(id, "it was dismissed at "+b.Dismissed.Format(time.RFC3339))
	case b.State == state.BatchUnzipped:
		return notNow(id, "it is an archive: name the batches of its files, which show lists")
	case b.Closed.IsZero() && !b.HasHadTurn():
		return notNow(id, fmt.Sprintf("the batch is %s, and has nothing to dismiss so far", b.State))
	default:
		return notNow(id, fmt.Sprintf("the batch is %s, and has nothing to dismiss", b.State))
	}
}

// scheduleExpiry has the expiry task set a closed batch's true time. That task has the config,
// and an operator may have none.
func (a decision) scheduleExpiry(b *state.Batch) { b.Schedule(state.LaneExpiry, a.change.Now) }
