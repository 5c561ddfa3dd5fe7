package retire

import (
	"context"
	"time"

	"github.com/debatch/debatch/internal/engine/parallel"
	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
	"github.com/debatch/debatch/internal/engine/task"
)

// partsPerHandOver sets how many deliveries are handed over between two checkpoints.
const partsPerHandOver = 2

// handOver puts a batch's unfinished deliveries that are in no lane into the due lane, if
// the time has come. Nearly all are finished by then, and so never cost a write to the lanes' index.
// It reports false if the task's time ran out first.
func (s Stage) handOver(ctx context.Context, budget task.Budget, b *state.Batch, overdue bool) (done bool, err error) {
	due := b.HandOver
	if overdue || due.Before(s.Now()) {
		due = s.Now()
	} else if !b.HasSlot { // one that polls is in the timer lane, and cannot be due as well
		return true, nil
	}
	for !b.HandOver.IsZero() && b.Task() == port.Tally {
		if !budget.Fits(task.SaveTime) {
			return false, nil
		}
		through := min(b.HandedOver+partsPerHandOver*s.Tuning.PlainPartMessages, b.Uncounted())
		deliveries, err := store.PartDeliveries(ctx, s.Table, port.Part{Batch: b.ID, From: b.HandedOver, To: through})
		if err != nil {
			return false, err
		}
		err = parallel.Each(deliveries, s.Tuning.Width, func(d *state.Delivery) error {
			return s.UpdateDelivery(ctx, d, func(ch *task.Change) error {
				if d.ReliesOnBatch() || d.Unlisted() { // rule: an unassembled message is due
					d.MarkDue(due)
					ch.Put(d)
				}
				return nil
			})
		})
		if err != nil {
			return false, err
		}
		err = task.UpdateItem(ctx, s.Env, store.Batch(b.ID), b, func(ch *task.Change) error {
			if b.HandOver.IsZero() || b.Task() != port.Tally {
				return nil
			}
			b.HandedOver = max(b.HandedOver, through)
			if b.HandedOver >= b.Uncounted() {
				b.HandOver, b.HandedOver = time.Time{}, 0
			}
			b.MarkDue(ch.Overdue)
			ch.Put(b)
			return nil
		})
		if err != nil {
			return false, err
		}
	}
	return true, nil
}
