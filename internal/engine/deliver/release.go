// Package deliver delivers each convoy in order.
// It records a delivery after the send, so a crash may repeat a message but never skips one.
package deliver

import (
	"context"
	"time"

	"github.com/debatch/debatch/internal/engine/lifecycle"
	"github.com/debatch/debatch/internal/engine/parallel"
	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
	"github.com/debatch/debatch/internal/engine/task"
)

// Stage runs the release and deliver tasks.
type Stage struct {
	*task.Env
	// RunSteps takes a delivery through its route's steps, as far as one attempt at each gets it.
	RunSteps func(ctx context.Context, budget task.Budget, m *state.Message, maxWait time.Duration) error
}

// Release queues those of a part's ready messages that their convoys have reached. Later ones
// wait in the table, where the consumer finds them as it drains: that is the resequencer.
// The queue hands each entry to Deliver.
//
// The messages are ready before the convoys are read, and the consumer advances a convoy before
// it reads the next message, so at least one of the two sees the other.
func (s Stage) Release(ctx context.Context, part port.Part) ([]*state.Message, error) {
	messages, err := store.PartWithMerged(ctx, s.Table, part)
	if err != nil {
		return nil, err
	}
	var entries []port.Entry
	var ready, finished []*state.Message
	var refs []store.Ref[state.Convoy]
	indexOf := map[state.ConvoyKey]int{}
	for _, m := range messages {
		if m.Merge != nil && m.Finished() {
			finished = append(finished, m)
		}
		if m.State != state.Ready || m.Wait(s.Now()) > 0 {
			continue
		}
		if m.Position == 1 { // nothing is ahead of it, so its convoy need not be read
			entries = append(entries, m.Entry())
			continue
		}
		ready = append(ready, m)
		if _, seen := indexOf[m.ConvoyKey()]; !seen {
			indexOf[m.ConvoyKey()] = len(refs)
			refs = append(refs, store.Convoy(m.ConvoyKey()))
		}
	}

	convoys, err := store.GetAll(ctx, s.Table, refs)
	if err != nil {
		return nil, err
	}
	for _, m := range ready {
		if convoys[indexOf[m.ConvoyKey()]].MayReach(m) {
			entries = append(entries, m.Entry())
		}
	}
	if len(entries) > 0 {
		if err := s.Queue.Send(ctx, entries...); err != nil {
			return nil, err
		}
	}
	budget := s.Budget(ctx)
	return messages, parallel.Each(finished, s.Tuning.Width, func(m *state.Message) error { return s.closeMerged(ctx, budget, m) })
}

// closeMerged gives the outcome of a finished merged message to its members, for their batches
// to count. If time runs short, it starts a task that goes on from there.
func (s Stage) closeMerged(ctx context.Context, budget task.Budget, merged *state.Message) error {
	if !merged.Merge.Closed.IsZero() {
		return nil
	}
	kind := state.EventDelivered
	if merged.State == state.Skipped {
		kind = state.EventSkipped
	}
	// Which records a repair took out is not known, so they count against the first members.
	from, removed := merged.Merge.Told, merged.Removed()
	if removed > 0 {
		from = 0
	}
	told, err := store.EachMember(ctx, s.Table, merged, from, func(m *state.Message) (bool, error) {
		if !budget.Fits(0) {
			return false, nil
		}
		share := min(removed, m.Records)
		if m.State != state.Skipped {
			removed -= share
		}
		return true, s.UpdateMessage(ctx, m, func(ch *task.Change) error {
			if m.Finished() || !m.Exists() {
				return nil
			}
			m.ShareOutcome(merged, share, state.Event{Time: ch.Now, Kind: kind, Text: "as part of " + merged.ID})
			return lifecycle.MessageFinished(ctx, ch, m)
		})
	})
	if err != nil {
		return err
	}
	return s.UpdateMessage(ctx, merged, func(ch *task.Change) error {
		switch {
		case !merged.Exists() || !merged.Merge.Closed.IsZero():
		case told < merged.Merge.Members:
			merged.Merge.Told = max(merged.Merge.Told, told)
			merged.MarkDue(ch.Overdue)
			ch.Put(merged)
			ch.Start(merged.Job())
		default:
			merged.Merge.Closed = ch.Now
			lifecycle.ScheduleExpiry(ch, merged, merged.Flow, ch.Now)
		}
		return nil
	})
}
