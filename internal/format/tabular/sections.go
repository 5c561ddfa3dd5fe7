package tabular

import (
	"github.com/debatch/debatch/internal/format/record"
)

// section is a section that has started and not ended.
type section struct {
	Level int   `json:"level"` // index in the flow's sections
	Line  int64 `json:"line"`
	// Scope is false for a section with no record. Its lines are envelope of the scope around it.
	Scope bool `json:"scope,omitempty"`
	// Envelope is the size of the envelope before the section.
	Envelope int `json:"envelope"`
}

func (s *lineScanner) innermost() (section, bool) {
	if open := s.state.Sections; len(open) > 0 {
		return open[len(open)-1], true
	}
	return section{}, false
}

// endsSection reports whether l can only stand outside the innermost section.
func (s *lineScanner) endsSection(l line) bool {
	if l.kind == recordLine {
		return false
	}
	inner, ok := s.innermost()
	return ok && leaves(l, inner.Level)
}

func leaves(l line, level int) bool {
	switch l.kind {
	case endOfFile, trailerLine:
		return true
	case sectionStart:
		return l.index <= level
	case sectionEnd:
		return l.index < level
	default:
		return false
	}
}

// holdsRecord looks for a record in the section that l starts.
func (s *lineScanner) holdsRecord(l line) (bool, error) {
	found, err := s.lookPast(l, func(ahead line) bool {
		return ahead.kind == recordLine || ahead.kind == sectionEnd && ahead.index == l.index || leaves(ahead, l.index)
	})
	return found.kind == recordLine, err
}

func (s *lineScanner) openSection(level int, holdsRecord bool, at place, raw []byte) error {
	s.state.Sections = append(s.state.Sections, section{Level: level, Line: at.Line, Scope: holdsRecord, Envelope: s.state.Envelope})
	s.inEmptySection = !holdsRecord
	if holdsRecord {
		return s.emitEnvelope(record.Open, at, raw)
	}
	return s.emitEnvelope(record.Envelope, at, raw)
}

// closeSection ends the innermost section with its own last line.
func (s *lineScanner) closeSection(level int, at place, raw []byte) error {
	inner, ok := s.innermost()
	if !ok || inner.Level != level {
		return faultf(at, "this line ends a section, but no line that matches %#q has started one", s.rules.sections[level].start)
	}
	kind := record.Envelope
	s.inEmptySection = !inner.Scope
	if inner.Scope {
		kind = record.Close
	}
	err := s.emitEnvelope(kind, at, raw)
	s.pop(inner)
	return err
}

// leaveSection ends the innermost section before the current line, and reports whether that is an event.
func (s *lineScanner) leaveSection() (emitted bool, err error) {
	inner, _ := s.innermost()
	if end := s.rules.sections[inner.Level].end; end != nil {
		return false, faultf(s.at, "the section that starts on line %d has not ended with a line that matches %#q: the file may be cut short", inner.Line, end)
	}
	s.pop(inner)
	s.setEvent(record.Close, nil)
	return inner.Scope, nil
}

func (s *lineScanner) pop(inner section) {
	s.state.Sections = s.state.Sections[:len(s.state.Sections)-1]
	if inner.Scope {
		s.state.Envelope = inner.Envelope
	}
}
