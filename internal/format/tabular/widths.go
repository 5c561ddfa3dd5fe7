package tabular

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

// widths gathers the signs that a file's columns count bytes, for a flow that does not say.
type widths struct {
	Last []width `json:"last,omitempty"` // the latest record of each type
	// Equal counts the records that match the one before in bytes but not in characters,
	// and Unequal those that differ from it in bytes.
	Equal   tally `json:"equal,omitzero"`
	Unequal int64 `json:"unequal,omitempty"`
	// Even counts those that match it in characters but not in bytes, which speaks for characters.
	Even int64 `json:"even,omitempty"`
	// Moved is the first record whose key depends on what columns count, and Shifted the first of which any value does.
	Moved   *finding `json:"moved,omitempty"`
	Shifted *finding `json:"shifted,omitempty"`
	// PlainKey is the length of the latest key that does not depend on it. Cut is the first
	// record whose key has that length only if columns count bytes.
	PlainKey int      `json:"plain_key,omitempty"`
	Cut      *finding `json:"cut,omitempty"`
	// Early is the first record, before any plain key, whose key fills its columns only if they count bytes.
	Early *finding `json:"early,omitempty"`
	// Grown is the first record that has another length in a message.
	Grown *finding `json:"grown,omitempty"`
}

type width struct {
	Bytes      int `json:"bytes"`
	Characters int `json:"characters"`
}

// measure notes the width of a record's first line.
func (s *lineScanner) measure(at place, text []byte) {
	if s.transcoded && (s.inBytes || s.length > 0) && s.rules.OutputEncoding == "" {
		s.noteGrowth(at, text)
	}
	if !s.measuring {
		return
	}
	w, characters := &s.state.Widths, utf8.RuneCount(text)
	if len(w.Last) != len(s.rules.types) {
		w.Last = make([]width, len(s.rules.types))
	}
	this, last := width{len(text), characters}, w.Last[s.event.Type]
	if s.ruler != nil && characters != len(text) {
		this.Bytes = s.ruler.Width(text)
	}
	w.Last[s.event.Type] = this
	switch {
	case last.Bytes == 0:
	case last.Bytes != this.Bytes:
		if w.Unequal++; last.Characters == this.Characters {
			w.Even++
		}
	case last.Characters != this.Characters:
		w.Equal.add(at, text)
	}
	key := s.rules.types[s.event.Type].key
	if this.Bytes == characters {
		w.PlainKey = len(s.event.Key)
		return
	}
	if w.Shifted == nil && slices.ContainsFunc(s.rules.types[s.event.Type].places, func(part selector) bool { return s.shifts(part, text) }) {
		w.Shifted = &finding{at, excerpt(text)}
	}
	for _, part := range key {
		if part.last == 0 {
			continue
		}
		inCharacters, _ := s.pick(part, text, nil, nil)
		inBytes, _ := s.pickBytes(part, text)
		if w.Moved == nil && !bytes.Equal(inCharacters, inBytes) {
			w.Moved = &finding{at, excerpt(text)}
		}
		switch {
		case len(key) > 1 || utf8.RuneCount(inCharacters) >= utf8.RuneCount(inBytes):
		case w.Cut == nil && len(inBytes) == w.PlainKey:
			w.Cut = &finding{at, excerpt(text)}
		case w.Early == nil && w.PlainKey == 0 && len(inBytes) == part.last-part.first+1:
			w.Early = &finding{at, excerpt(text)}
		}
	}
}

// shifts reports whether a line's value at a place depends on what columns count.
func (s *lineScanner) shifts(part selector, text []byte) bool {
	if part.countsCharacters() {
		span := part.pattern.FindIndex(text)
		return span == nil || s.ruler.Width(text[:span[1]]) != utf8.RuneCount(text[:span[1]])
	}
	if !part.isColumns() {
		return false
	}
	inCharacters, _ := s.pick(part, text, nil, nil)
	inBytes, _ := s.pickBytes(part, text)
	return !bytes.Equal(inCharacters, inBytes)
}

// noteGrowth notes a record that is padded in bytes, and takes more of them in a UTF-8 message than it did in the file.
func (s *lineScanner) noteGrowth(at place, text []byte) {
	if s.state.Widths.Grown == nil && s.ruler.Width(text) != len(text) {
		s.state.Widths.Grown = &finding{at, excerpt(text)}
	}
}

// checkWidths rejects a file that seems to count bytes, if that changes a value which the flow reads.
func (s *lineScanner) checkWidths() error {
	remedy := "set columns_in to bytes if that is what the file's columns count, and to characters if not"
	if s.rules.reads(selector.countsCharacters) {
		remedy = "a pattern counts characters, so give its place as columns, and " + remedy
	}
	if grown := s.state.Widths.Grown; grown != nil {
		s.warnf("messages are UTF-8, in which line %d (%q) has another length in bytes: set output_encoding if the receiver counts bytes too", grown.Line, grown.Text)
	}
	w := s.state.Widths
	padded := w.Equal.Count > w.Even && (w.Unequal <= w.Equal.Count || w.Unequal*10 < s.state.Records)
	var f *fault
	switch {
	case w.Equal.Count > 0 && w.Unequal == 0 && w.Moved != nil:
		return faultf(w.Moved.place, "the records are equal in bytes and not in characters, and the key of %q depends on which is counted: %s", w.Moved.Text, remedy)
	case w.Even > w.Equal.Count:
		return nil
	case padded && w.Shifted != nil:
		f = faultf(w.Shifted.place, "records are equal in bytes and not in characters, and a value of %q depends on which is counted: %s", w.Shifted.Text, remedy)
	case w.Cut != nil:
		f = faultf(w.Cut.place, "the key of %q is as long as the others only if columns count bytes: %s", w.Cut.Text, remedy)
	case w.Early != nil:
		f = faultf(w.Early.place, "the key of %q fills its columns only if they count bytes: %s", w.Early.Text, remedy)
	default:
		return nil
	}
	return s.refuse(f).asError()
}
