package tabular

import (
	"bytes"
	"cmp"
	"unicode/utf8"

	"github.com/debatch/debatch/internal/format/lengths"
)

func cutShort(at place, line []byte) *fault {
	return faultf(at, "the last line, %q, is shorter than the others and has no line end: "+
		"the file is probably cut short, so send it again; if it is whole, end that line", excerpt(line))
}

// lengthOf measures a line in fields, or else as its columns are counted.
func (s *lineScanner) lengthOf(text []byte) int {
	switch {
	case len(s.delimiter) > 0:
		return 1 + bytes.Count(text, s.delimiter)
	case s.inBytes && s.strict:
		return s.ruler.Width(text)
	}
	return utf8.RuneCount(text)
}

// checkLength looks for a file that stops within its last record's first line.
func (s *lineScanner) checkLength(at place, text []byte, ended bool) *fault {
	length := s.lengthOf(text)
	if len(s.state.Shortest) != len(s.rules.types) {
		s.state.Shortest = make([]int, len(s.rules.types))
	}
	shortest := s.state.Shortest[s.event.Type]
	s.state.Shortest[s.event.Type] = min(cmp.Or(shortest, length), length)
	// However lines vary, one that stops at its key would go to the wrong convoy.
	if !ended && length < shortest {
		for _, part := range s.rules.types[s.event.Type].key {
			if length == part.field || length < part.last {
				return cutShort(at, text)
			}
		}
	}
	// Lines that are read by their columns or fields are expected to be alike. Others must show it.
	few := int64(fewLines)
	if s.rules.positional || len(s.delimiter) > 0 {
		few = 1
	}
	return s.doubtLength(s.event.Type, length, few, at, text, ended)
}

const fewLines = 3

// doubtLength compares a line with the others of its kind: a type of record or, after those, addenda.
func (s *lineScanner) doubtLength(kind, length int, few int64, at place, text []byte, ended bool) *fault {
	if s.state.Lengths == nil {
		s.state.Lengths = make([]lengths.Range, len(s.rules.types)+1)
	}
	seen := &s.state.Lengths[kind]
	if !ended && seen.Excludes(length, few) {
		return s.doubt(text, cutShort(at, text))
	}
	seen.Add(length)
	return nil
}
