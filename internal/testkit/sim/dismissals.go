package sim

import (
	"context"
	"slices"

	"github.com/debatch/debatch/internal/engine/operator"
	"github.com/debatch/debatch/internal/engine/report"
	"github.com/debatch/debatch/internal/engine/state"
)

// dismiss tries a batch, whatever its state.
func (s *sim) dismiss(ctx context.Context, id string) error {
	s.logf("dismiss %s", id)
	err := operator.Operator{Env: s.env}.Dismiss(ctx, id, decision)
	if operator.Refused(err) {
		return nil
	}
	return err
}

// dismissAll dismisses what the reports say needs that.
func (s *sim) dismissAll(ctx context.Context) error {
	for b, err := range (report.Reporter{Env: s.env}).Outlines(ctx, report.BatchQuery{Undismissed: true}) {
		if err == nil {
			err = s.dismiss(ctx, b.ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// observeDismissal sees a batch as it was, if it was, and as it is now.
func (s *sim) observeDismissal(was, b *state.Batch) {
	switch {
	case was == nil:
	case b.State == state.BatchExpired:
		s.checkDismissed(was)
	case b.Rules == nil && b.Pass > was.Pass:
		delete(s.seen.dismissed, b.ID) // it is read afresh
	case was.Dismissed.IsZero() && !b.Dismissed.IsZero():
		if last := b.Events[len(b.Events)-1]; last.Kind != state.EventDismissed || last.By != decision.By {
			s.fail("batch %s is dismissed, and its history ends with %+v", b.ID, last)
		}
		s.coverage["dismiss a batch"]++
		s.seen.dismissed[b.ID] = b.Dismissed
	}
}

// checkDismissed checks a batch that is expiring: if it has the only copy of something, a keep
// must have passed since an operator dismissed it.
func (s *sim) checkDismissed(b *state.Batch) {
	setAside := slices.ContainsFunc(s.byBatch[b.ID].records, func(r record) bool { return r.key == "" })
	wholeFileSkipped := b.State == state.BatchSkipped && b.SkippedBy == nil
	if b.State != state.BatchRejected && (!setAside || wholeFileSkipped) {
		return
	}
	s.coverage["a dismissed batch expires"]++
	if at, dismissed := s.seen.dismissed[b.ID]; !dismissed {
		s.fail("batch %s expires, and nobody has dismissed it", b.ID)
	} else if s.now.Sub(at) < keepTime {
		s.fail("batch %s expires %s after its dismissal", b.ID, s.now.Sub(at))
	}
}
