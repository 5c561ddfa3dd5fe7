package operator

import (
	"context"
	"fmt"
	"slices"

	"github.com/debatch/debatch/internal/engine/lifecycle"
	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
	"github.com/debatch/debatch/internal/engine/task"
)

// checkResumable refuses a delivery that is neither suspended nor being retried.
func checkResumable(id string, d *state.Delivery) error {
	switch {
	case !d.Exists():
		return unknown(id)
	case d.Undecoded != nil:
		return notNow(id, d.Suspension.String())
	case d.State == state.Routed:
		return notNow(id, "each of its routes has a document of its own by now: choose one with --route")
	case d.State != state.Suspended && !d.Failing():
		return notNow(id, fmt.Sprintf("it is %s, not suspended or failing", d.State))
	default:
		return nil
	}
}

func (a decision) onDelivery(ctx context.Context, id string, correction *state.Correction) error {
	d, err := store.Delivery(id).Get(ctx, a.Table)
	if err != nil {
		return err
	}
	if d.State == state.Routed && !a.skips() && correction == nil {
		return a.resumeRoutes(ctx, d)
	}
	var refusal string
	if a.skips() && d.Exists() && !d.Finished() {
		refusal, err = lifecycle.Skip(ctx, a.change, d, a.event())
	} else if err = checkResumable(id, d); err == nil {
		refusal, err = lifecycle.Busy(ctx, a.change, d)
	}
	switch {
	case refusal != "":
		return notNow(id, refusal)
	case err != nil || a.skips():
		return err
	default:
		return a.resumeDelivery(ctx, d, correction)
	}
}

// resumeRoutes resumes each of a routed delivery's copies that is suspended or failing.
func (a decision) resumeRoutes(ctx context.Context, d *state.Delivery) error {
	copies, err := store.Deliveries(ctx, a.Table, d.RouteIDs())
	if err != nil {
		return err
	}
	copies = slices.DeleteFunc(copies, func(c *state.Delivery) bool { return checkResumable(c.ID, c) != nil })
	if len(copies) == 0 {
		return notNow(d.ID, "it is not suspended or failing on any route")
	}
	for _, c := range copies {
		if err := a.onDelivery(ctx, c.ID, nil); err != nil {
			return err
		}
	}
	return nil
}

func (a decision) resumeDelivery(ctx context.Context, d *state.Delivery, correction *state.Correction) error {
	d.Resume(a.change.Now, a.change.Overdue, a.by, correction)
	a.change.Put(d)
	if d.WithConsumer() {
		a.change.Send(d.Entry())
		return nil
	}
	a.change.Start(d.Job())
	if d.State != state.Numbered || d.Merge != nil {
		return nil
	}
	// Its file may be readable again.
	b, err := task.Get(ctx, a.change, store.Batch(d.Batch))
	if err == nil && (b.RereadFailure != "" || b.Rereads > 0) {
		b.RereadFailure, b.Rereads = "", 0
		a.change.Put(b)
	}
	return err
}

func (a decision) onBatch(ctx context.Context, id string) error {
	b, err := store.Batch(id).Get(ctx, a.Table)
	switch {
	case err != nil:
		return err
	case !b.Exists():
		return unknown(id)
	case b.State == state.BatchRejected && a.skips():
		return notNow(id, "it was rejected, and holds nothing up; dismiss it once it is dealt with")
	case b.State == state.BatchRejected && b.Flow() == "":
		return notNow(id, "it is in no flow's folder; upload it again, to inbox/<flow>/")
	case a.skips() && !b.Closed.IsZero():
		return notNow(id, fmt.Sprintf("the batch is %s already", b.State))
	case a.skips():
		return a.skipBatch(ctx, b)
	case b.State != state.BatchSuspended && !b.Rereadable():
		return notNow(id, fmt.Sprintf("the batch is %s, not suspended; name its messages instead", b.State))
	}

	b.Resume(a.change.Now, a.by)
	a.change.Put(b)
	if b.HasHadTurn() {
		b.MarkDue(a.change.Overdue)
		a.change.Start(b.Job())
		return nil
	}
	if _, err := lifecycle.ScheduleDispatch(ctx, a.change, b.Flow()); err != nil {
		return err
	}
	a.change.Start(port.DispatchJob(b.Flow()))
	if err := lifecycle.AddToList(ctx, a.change, store.Line(b.Flow()), b); err != nil {
		return err
	}
	return lifecycle.AddToList(ctx, a.change, store.Unfinished, b)
}

func (a decision) skipBatch(ctx context.Context, b *state.Batch) error {
	if b.State == state.BatchNumbering && (a.NoWorkers == nil || !a.NoWorkers()) {
		return notNow(b.ID, "its messages are being numbered; try again in a moment")
	}
	f, err := lifecycle.ScheduleDispatch(ctx, a.change, b.Flow())
	if err != nil {
		return err
	}
	a.change.Start(port.DispatchJob(b.Flow()))
	if b.HasHadTurn() {
		if f.Turn == b.ID {
			f.Turn = ""
		}
		b.SkipRest(a.event())
		b.MarkDue(a.change.Overdue)
		a.change.Put(b)
		a.change.Start(b.Job())
		return nil
	}

	b.Skip(a.change.Now, a.by)
	if b.Number != nil {
		// Its number is missing again, so that a corrected file can have it.
		claim, err := store.Numbers(b.Flow()).Nth(*b.Number).Get(ctx, a.Table)
		if err != nil {
			return err
		}
		if claim.ID == b.ID {
			a.change.Delete(claim)
		}
	}
	if err := lifecycle.RemoveFromList(ctx, a.change, store.Line(b.Flow()), b); err != nil {
		return err
	}
	err = lifecycle.CloseBatch(ctx, a.change, b)
	a.scheduleExpiry(b)
	return err
}

func (a decision) onConvoy(ctx context.Context, id string) error {
	key, ok := state.ParseConvoyID(id)
	if !ok {
		return unknown(id)
	}
	g, err := store.Gathering(key).Get(ctx, a.Table)
	if err != nil {
		return err
	}
	if key.Route != "" || g.Open == nil || g.Open.ForcedEnd != nil {
		return fmt.Errorf("%s: %w: %w", id, ErrNotNow, errNoOpenConvoy)
	}
	g.ForceEnd(a.event())
	g.MarkDue(a.change.Overdue)
	a.change.Put(g)
	a.change.Start(key.GatherJob())
	return nil
}

func (a decision) onGap(ctx context.Context, id string) error {
	gap, ok := state.ParseGapID(id)
	if !ok {
		return unknown(id)
	}
	if !a.skips() {
		return notNow(id, "upload the missing file, or skip its number")
	}
	f, err := lifecycle.ScheduleDispatch(ctx, a.change, gap.Flow)
	if err != nil {
		return err
	}
	waiting, err := store.Numbers(gap.Flow).First(ctx, a.Table)
	if err != nil {
		return err
	}
	missing, ok := f.Gap(waiting)
	if !ok {
		return notNow(id, "no file is waiting for a missing number")
	}
	if gap.From != missing.From || gap.To > missing.To {
		return notNow(id, "the gap that holds the line is "+missing.ID())
	}
	f.NextNumber = gap.To + 1
	event := a.event()
	event.Subject = gap.ID()
	f.Log(event)
	a.change.Start(port.DispatchJob(gap.Flow))
	return nil
}

func (a decision) onNotice(ctx context.Context, id string) error {
	notice, err := store.Delivery(id).Get(ctx, a.Table)
	switch {
	case err != nil:
		return err
	case !notice.Exists():
		return unknown(id)
	case a.skips():
		a.change.Delete(notice)
	default:
		notice.History = state.History{} // nothing would delete its pages
		return a.resumeDelivery(ctx, notice, nil)
	}
	return nil
}
