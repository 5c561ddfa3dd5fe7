package sim

import (
	"context"
	"slices"

	"github.com/debatch/debatch/internal/engine/report"
	"github.com/debatch/debatch/internal/engine/state"
)

// resendable lists a file's messages as a bulk resend does, which must take none that never went.
func (s *sim) resendable(ctx context.Context, f *file) ([]string, error) {
	found, err := report.Reporter{Env: s.env}.Resendable(ctx, report.Query{Batch: f.batch, Route: s.anyRoute()})
	for _, id := range found.IDs {
		m := s.seen.messages[id]
		if _, went := s.seen.lastVersion[versionsOf(m)]; !went {
			s.fail("a bulk resend takes %s, which was skipped", id)
		}
	}
	return found.IDs, err
}

// versionsOf is the same for a message and its resends.
func versionsOf(m *state.Delivery) delivery { return delivery{message: m.Message.ID, route: m.Route} }

// observeVersion sees a message as it was, if it was, and as it is now.
func (s *sim) observeVersion(was, m *state.Delivery) {
	_, another := s.seen.lastVersion[versionsOf(m)]
	if m.Processed && (was == nil && !s.resendsDelivered(m) || was != nil && (!was.Processed || m.Revision == 0 && *was.Document != *m.Document)) {
		if s.seen.repeats[m.ID] = true; !another {
			s.fail("%s passes for a repeat, and nothing was delivered", m.ID)
		}
	}
	if was != nil && was.State != m.State && m.Document != nil && (m.State == state.Delivered || m.Routes != nil) {
		s.seen.lastVersion[versionsOf(m)] = *m.Document
	}
}

// checkVersion checks that a resend which nobody has repaired is the last version that was delivered.
func (s *sim) checkVersion(c *call) {
	m := s.seen.deliveries[c.delivery()]
	last, delivered := s.seen.lastVersion[versionsOf(m)]
	if !isResend(m) || !delivered || s.seen.repaired[m.ID] || c.worker.stalled || s.everRouted(m) {
		return
	}
	if c.sha256 != last.SHA256 {
		s.fail("%s is not the last version that was delivered, %s", m.ID, last.Name)
	}
	if first := s.madeFrom(m); first.State == state.Delivered && first.Document.SHA256 != last.SHA256 {
		s.coverage["a resend repeats a repaired resend"]++
	}
}

// everRouted reports whether a resend's message has had another that went by routes.
func (s *sim) everRouted(resend *state.Delivery) bool {
	first := s.madeFrom(resend)
	return slices.ContainsFunc(state.ResendIDs(first.ID, first.Resends), func(id string) bool {
		return s.seen.messages[id] != nil && s.seen.messages[id].Routes != nil
	})
}
