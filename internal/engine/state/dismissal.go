package state

import "time"

// Dismissible reports whether the batch has something that was never delivered, and that nobody
// has given up: its file was rejected or has no records, or some of them were set aside.
func (b *Batch) Dismissible() bool {
	switch b.State {
	case BatchRejected:
		return true
	case BatchFinished:
		return b.Progress.Records == 0 || b.Progress.SetAside > 0
	case BatchSkipped:
		// A skip before its turn gives up the whole file. A later one gives up only messages.
		return b.SkippedBy != nil && b.Progress.SetAside > 0
	default:
		return (b.State == BatchSealed || b.HasHadTurn()) && b.Progress.SetAside > 0
	}
}

// Undismissed reports whether the batch waits for an operator to dismiss it. It does not expire
// until then, since it may have the only copy.
func (b *Batch) Undismissed() bool { return b.Dismissed.IsZero() && b.Dismissible() }

// Dismiss records that what the batch did not deliver has been dealt with.
func (b *Batch) Dismiss(event Event) {
	b.Dismissed = event.Time
	b.Log(event)
}

// KeptSince is when the flow's keep starts for a batch that is closed, and is not Undismissed.
func (b *Batch) KeptSince() time.Time {
	if b.Dismissed.After(b.Closed) { // rule: keep starts at the dismissal
		return b.Dismissed
	}
	return b.Closed
}
