package report

import (
	"context"
	"slices"

	"github.com/debatch/debatch/internal/engine/standing"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
)

// Blocked reports whether a batch is closed, or only an operator or another file can move it on.
// Retries and timers count as movement. The count is the batch's latest.
func (r Reporter) Blocked(ctx context.Context, b Batch, c Counts) (bool, error) {
	switch {
	case !b.Closed.IsZero() || b.State == state.BatchSuspended:
		return true, nil
	case b.Behind != "":
		older, err := r.Outline(ctx, b.Behind)
		if err != nil {
			return false, err
		}
		if c, err = r.CountMessages(ctx, older, Counts{}); err != nil || !older.Closed.IsZero() {
			return false, err
		}
		return r.Blocked(ctx, older, c)
	case b.State == state.BatchSealed || b.State == state.BatchQueued:
		return r.lineHeld(ctx, b)
	case b.State != state.BatchDelivering || len(c.open) == 0:
		return false, nil
	}
	for ordinals := range slices.Chunk(c.open, messagesPerRead) {
		_, standings, err := r.standings(ctx, b.ID, ordinals, standing.Waits)
		if err != nil || slices.ContainsFunc(standings, func(s standing.Standing) bool { return s.Motion() != standing.Stuck }) {
			return false, err
		}
	}
	return true, nil
}

func (r Reporter) lineHeld(ctx context.Context, b Batch) (bool, error) {
	head, err := store.Line(b.Flow).First(ctx, r.Table)
	if err != nil || head == nil {
		return b.Gap != "", err // a file still in the line may have the missing number
	}
	first, err := r.batch(ctx, head.ID)
	return err == nil && first.State == state.BatchSuspended, err
}
