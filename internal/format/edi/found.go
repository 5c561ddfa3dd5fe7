package edi

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/debatch/debatch/internal/flow"
)

// maxSeparators bounds found.Separators.
const maxSeparators = 32

// found is what reading a file tells about its messages. Its JSON is a stored format.
type found struct {
	// Checksum is of the flow's choices and the file's text, where control numbers are new.
	Checksum uint32 `json:"checksum,omitempty"`
	// Groups is the most groups that one interchange has with several sets, which can thus be cut.
	Groups int64 `json:"groups,omitempty"`
	// Separators are all that its interchanges have, if its messages have no envelope to state them.
	Separators []separators `json:"separators,omitempty"`
}

func foundIn(reading flow.Reading) (f found) {
	_ = json.Unmarshal(reading.Found, &f) // an earlier release stored none
	return f
}

// noteSeparators keeps the interchange's separators for messages that will not state them.
func (s *scanner) noteSeparators() error {
	known := &s.Learned.Separators
	if !s.NoEnvelope || s.Predates(3) || slices.ContainsFunc(*known, func(x separators) bool { return x.equal(&s.Separators) }) {
		return nil
	}
	if len(*known) == maxSeparators {
		return s.faultf("the file's interchanges have more than the limit of %d choices of separators for envelope: none: send it as several files", maxSeparators)
	}
	*known = append(*known, s.Separators)
	return nil
}

func (x *separators) equal(other *separators) bool {
	return slices.EqualFunc(x.all(), other.all(), bytes.Equal)
}

// separatorsOf returns those of a file's separators that fit the start of a set with no envelope.
// Several may, as a set shows only its element separator and its terminator.
func (d *dialect) separatorsOf(head []byte, file []separators) (fitting []separators) {
	afterTag, earliest := unwrap(head)[len(d.set.header):], len(head)
	for _, x := range file {
		end := bytes.Index(head, x.Terminator)
		if end < 0 || end > earliest || !bytes.HasPrefix(afterTag, x.Element) {
			continue
		}
		if end < earliest {
			fitting, earliest = nil, end
		}
		fitting = append(fitting, x)
	}
	return fitting
}

// disputed returns a character in some text that the choices of separators would not read alike, or nil.
func disputed(text []byte, choices []separators) []byte {
	for i := 1; i < len(choices); i++ {
		first := choices[0].all()
		for role, character := range choices[i].all() {
			for _, c := range [][]byte{character, first[role]} {
				if len(c) > 0 && !bytes.Equal(character, first[role]) && bytes.Contains(text, c) {
					return c
				}
			}
		}
	}
	return nil
}
