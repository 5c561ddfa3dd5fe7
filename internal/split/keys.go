package split

import (
	"bytes"
	"fmt"
	"regexp"
	"unicode"

	"github.com/debatch/debatch/internal/format/record"
)

// roundedNumber is what a spreadsheet saves in place of a long number, 1.23457E+17, as any part of a key.
var roundedNumber = regexp.MustCompile(`(^|\|)\d([.,]\d+)?E\+\d\d(\||$)`)

// isInvisible knows the zero-width space and the byte-order mark, which come with pasted text and joined files.
func isInvisible(r rune) bool { return r == '\u200b' || r == '\ufeff' }

// checkNewKey takes what cannot be seen out of a key that no message has yet, and reports whether
// there was any. A key that has lost digits is a fault, since several may have become one.
func (s *Splitter) checkNewKey(event *record.Event) (changed bool, fault *record.Error) {
	if s.reading.Predates(3) {
		return false, nil
	}
	if bytes.IndexByte(event.Key, '+') > 0 && roundedNumber.Match(event.Key) {
		fault = &record.Error{Cause: fmt.Sprintf("the key %q is a long number that a spreadsheet has rounded, so several keys may have become one: "+
			"export the file again, with that column as text", event.Key)}
		fault.Line, fault.Offset = s.scanner.Position()
		return false, fault
	}
	if !bytes.ContainsFunc(event.Key, isInvisible) {
		return false, nil
	}
	visible := bytes.TrimSpace(bytes.Join(bytes.FieldsFunc(event.Key, isInvisible), nil))
	if len(visible) > 0 {
		event.Key = visible
	}
	return len(visible) > 0, nil
}

// oddKeys warns of the first key that has a control character, or the stand-in for a character that was lost.
func (s *Splitter) oddKeys() (warnings []string) {
	if !s.reading.Keyed() {
		return nil
	}
	isOdd := func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) || r == unicode.ReplacementChar }
	for ordinal := range s.table.count {
		if key := s.table.message(ordinal).Key; bytes.ContainsFunc(key, isOdd) {
			return []string{fmt.Sprintf("the key %+.60q has a character that cannot be seen or was lost, so it is not the key that it looks like: correct the file", key)}
		}
	}
	return nil
}
