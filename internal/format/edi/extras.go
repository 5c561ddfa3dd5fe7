package edi

import (
	"slices"

	"github.com/debatch/debatch/internal/format/record"
)

// ta1 acknowledges an earlier interchange. The other extras extend ISA, so every message has them.
const ta1 = "TA1"

// acknowledgement is what has become of an interchange's TA1. It must be delivered once, so it
// goes with the first set that the flow takes. The splitter copies it into every message: the
// scanner marks it and that set, and finish drops a marked TA1 from a message with no marked set.
type acknowledgement struct {
	Seen bool `json:"seen,omitempty"`
	// SetTaken means that a set of the interchange is in a message.
	SetTaken bool `json:"set_taken,omitempty"`
}

// awaitsSet reports whether a TA1 is to go with the next set that the flow takes.
func (s *scanner) awaitsSet() bool {
	return s.Ack.Seen && !s.Ack.SetTaken && !s.NoEnvelope && !s.IsMessage && !s.restating && !s.Predates(3)
}

// noteTaken looks at the latest event again, as the flow's rules may have left its set out since.
func (s *scanner) noteTaken() {
	s.Ack.SetTaken = s.Ack.SetTaken || s.event.Kind == record.Record
}

func (s *scanner) emitExtra(tag string) error {
	if err := s.emit(record.Envelope, s.raw); err != nil || tag != ta1 {
		return err
	}
	if s.Ack.Seen = true; s.awaitsSet() {
		s.event.Bytes = slices.Concat(s.event.Bytes, []byte(mark))
	} else if !s.NoEnvelope {
		s.warnf("extra", "TA1 is in every message of its interchange: to have it delivered once, ask the sender to put it before the groups")
	}
	return nil
}

// endAcknowledgement is called at the end of an interchange.
func (s *scanner) endAcknowledgement() {
	if s.Ack.Seen && (!s.Ack.SetTaken || s.NoEnvelope) {
		s.warnf("ta1", "the TA1 of the interchange that ends here is in no message, so it is not delivered: read it in the file, as it may say that one of your own interchanges was refused")
	}
	s.Ack = acknowledgement{}
}
