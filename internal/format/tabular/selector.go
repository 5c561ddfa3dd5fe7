package tabular

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

// selector picks a value out of a record: a delimited field or a range of columns of its first
// line, both counted from 1, or the group of a pattern in the first of its lines to match.
type selector struct {
	field, first, last int
	pattern            *pattern
}

func (s selector) String() string {
	switch {
	case s.pattern != nil:
		return fmt.Sprintf("the group of %#q", s.pattern)
	case s.field > 0:
		return fmt.Sprintf("field %d", s.field)
	}
	return fmt.Sprintf("columns %d-%d", s.first, s.last)
}

func (s selector) isColumns() bool { return s.last > 0 }

// countsCharacters reports whether a pattern stands in for columns, as ^.{13}(.{6}) does.
func (s selector) countsCharacters() bool {
	return s.pattern != nil && strings.Contains(s.pattern.String(), ".{")
}

// pick returns a line's value, trimmed, and whether the line has it at all. It may use scratch.
func (x *syntax) pick(s selector, line, delimiter []byte, scratch *[]byte) (value []byte, ok bool) {
	switch {
	case s.pattern != nil:
		if match := s.pattern.FindSubmatch(line); match != nil {
			return bytes.TrimSpace(match[1]), true
		}
		return nil, false
	case s.field == 0 && x.inBytes:
		return x.pickBytes(s, line)
	case s.field == 0:
		line = line[characters(line, s.first-1):]
		return bytes.TrimSpace(line[:characters(line, s.last-s.first+1)]), len(line) > 0
	}
	var quoted bool
	for n, more := 0, true; n < s.field; n++ {
		if !more {
			return nil, false
		}
		value, line, quoted, more = x.cutField(line, delimiter)
	}
	return bytes.TrimSpace(x.unescape(value, quoted, scratch)), true
}

// pickBytes picks columns that count bytes. A character is in the columns if its first byte is.
func (x *syntax) pickBytes(s selector, line []byte) (value []byte, ok bool) {
	start, _ := x.ruler.Advance(line, s.first-1)
	end, _ := x.ruler.Advance(line, s.last)
	return bytes.TrimSpace(line[start:end]), start < len(line)
}

// eachLine yields the lines of an event's bytes, without their line ends, and where each starts.
func (x *syntax) eachLine(lines []byte) func(yield func(int, []byte) bool) {
	return func(yield func(int, []byte) bool) {
		c := cursor{syntax: *x, text: lines, err: io.EOF}
		for from := 0; from < len(lines); {
			end, next, err := c.line(from) // the scanner has read these lines once without a fault
			if err != nil || !yield(from, lines[from:end]) {
				return
			}
			from = next
		}
	}
}

// characters returns the length in bytes of the first n characters of text.
func characters(text []byte, n int) int {
	at := 0
	for ; n > 0 && at < len(text); n-- {
		if text[at] < utf8.RuneSelf {
			at++
			continue
		}
		_, size := utf8.DecodeRune(text[at:])
		at += size
	}
	return at
}
