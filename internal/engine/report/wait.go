package report

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/standing"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
)

// Waits says what each of some messages waits for. That may be another message, ahead of it in its convoy.
func (r Reporter) Waits(ctx context.Context, ids []string) (map[string]standing.Wait, error) {
	deliveries, err := store.PartDeliveries(ctx, r.Table, port.Part{Messages: ids})
	if err != nil {
		return nil, err
	}
	standings, err := standing.Of(ctx, r.Table, deliveries, standing.Waits)
	waits := map[string]standing.Wait{}
	for i, s := range standings {
		waits[deliveries[i].ID] = s.Wait()
	}
	return waits, err
}

// BatchWaits says why an unfinished batch is not finished, the gravest reason first, with one
// example of each kind. It looks at a few of the messages that the count left open.
func (r Reporter) BatchWaits(ctx context.Context, b Batch, c Counts) ([]standing.Wait, error) {
	var waits []standing.Wait
	switch {
	case !b.Closed.IsZero():
		return nil, nil
	case b.State == state.BatchSuspended:
		return []standing.Wait{{Kind: standing.Held, For: "an operator: " + b.Cause}}, nil
	case b.Gap != "":
		waits = append(waits, standing.Wait{Kind: standing.Held, For: b.WaitsFor, On: b.Gap})
	case b.failing:
		waits = append(waits, standing.Wait{Kind: standing.Retrying, For: b.WaitsFor})
	case b.WaitsFor != "":
		held, err := r.Blocked(ctx, b, c)
		if err != nil {
			return nil, err
		}
		w := standing.Wait{For: b.WaitsFor, On: cmp.Or(b.Behind, b.after)}
		if held {
			w.Kind = standing.Held
		}
		waits = append(waits, w)
	}

	ids := c.examples(b.ID)
	found, err := r.Waits(ctx, ids)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		if w := found[id]; w.Kind != standing.OnItsWay {
			waits = append(waits, w)
		}
	}
	if b.Estimated && b.MessagesSuspended > 0 {
		waits = append(waits, standing.Wait{Kind: standing.Held, For: "an operator: " + english.Plural(b.MessagesSuspended, "message is", "messages are") + " suspended"})
	}
	f, err := r.Flow(ctx, b.Flow)
	if f.Paused {
		waits = append(waits, standing.Wait{Kind: standing.Paused, For: "an operator: the flow is paused"})
	}
	if errors.Is(err, ErrUnknown) {
		err = nil // a file in no flow's folder
	}
	slices.SortStableFunc(waits, func(a, b standing.Wait) int { return cmp.Compare(b.Kind, a.Kind) })
	return slices.CompactFunc(waits, func(a, b standing.Wait) bool { return a.Kind == b.Kind }), err
}

// Overdue returns when the oldest work that the sweep should have restarted long ago fell due, or zero.
// On a stack, that is how it shows that nothing is running.
func (r Reporter) Overdue(ctx context.Context) (time.Time, error) {
	const longAgo = 15 * time.Minute
	for _, lane := range []port.Lane{state.LaneDue, state.LaneTimer} {
		for entry, err := range r.Table.InLane(ctx, lane, r.Now().Add(-longAgo)) {
			return entry.At, err
		}
	}
	return time.Time{}, nil
}
