package xml

import (
	"slices"

	"github.com/debatch/debatch/internal/format/record"
)

// envelope holds what is outside records until it is known which scope it belongs to:
// an element is only a scope once a record shows up in it.
//
// White space waits in the lexer's window instead, so that it can travel with what follows it.
// So do comments and instructions after a scope's first record: they are about their neighbours,
// and would otherwise pile up in every message.
type envelope struct {
	pending []byte
	// opened is how many of the open elements are known to be scopes.
	opened int
	// tags holds, by depth, the start tags of the others.
	tags     [record.MaxDepth + 1]pendingTag
	siblings []sibling
	// given is how much of pending is in events already.
	given int
	// stated are the totals in pending. stating is one whose element is open, at statingDepth.
	stated       []record.Stated
	stating      record.Stated
	statingDepth int
	// dropping is the depth of the element that is being left out, or 0.
	dropping int
	dropPath *path
	// overflow says where pending passed its limit. That is only a fault in a file with records.
	overflow *record.Error
}

type pendingTag struct {
	name        string
	start, end  int // in pending
	dropIfEmpty bool
	copied      bool // the flow names it in copy
	filled      bool // it has attributes, text or children
	traits
}

// take empties pending. The result is valid until more is added.
func (e *envelope) take() []byte {
	pending := e.pending
	e.pending, e.siblings, e.stated, e.given, e.statingDepth = pending[:0], e.siblings[:0], e.stated[:0], 0, 0
	return pending
}

// give makes an event of pending, from where the last one ended up to end.
func (s *scanner) give(kind record.Kind, end int) {
	e := &s.envelope
	if end == e.given {
		return
	}
	event := record.Event{Kind: kind, Bytes: e.pending[e.given:end]}
	for ; len(e.stated) > 0 && e.stated[0].End <= end; e.stated = e.stated[1:] {
		at := e.stated[0]
		at.Start, at.End = at.Start-e.given, at.End-e.given
		event.Stated = append(event.Stated, at)
	}
	s.events, e.given = append(s.events, event), end
}

// skip leaves pending[start:end] out, after giving what is before it.
func (s *scanner) skip(start, end int) {
	e := &s.envelope
	s.give(record.Envelope, start)
	for len(e.stated) > 0 && e.stated[0].End <= end {
		e.stated = e.stated[1:]
	}
	e.given = end
}

// giveRest makes envelope of the rest of pending, and empties it.
func (s *scanner) giveRest() {
	s.give(record.Envelope, len(s.envelope.pending))
	s.envelope.take()
}

// addEnvelope deals with a token that is outside any record.
func (s *scanner) addEnvelope(tok token) error {
	l, e := s.lex, &s.envelope
	if tok == startTag {
		s.noteElement()
	}
	switch {
	case e.dropping > 0:
		if l.consume(); l.depth < e.dropping {
			e.dropping = 0
		}
		return nil
	case tok == startTag:
		s.noteStartTag()
		s.watchTotals(tok)
	case tok == endTag && l.depth < e.opened:
		if e.overflow != nil {
			return e.overflow
		}
		e.opened--
		if err := s.placeAtEnd(l.depth + 2); err != nil {
			return err
		}
		s.giveRest()
		s.emit(record.Close, l.consume())
		return nil
	case tok == endTag:
		s.watchTotals(tok)
		err := s.keepHeld()
		s.noteSibling()
		return err
	case tok == text && isBlank(l.buf[l.start:l.pos]), tok == remark && l.depth == e.opened && l.depth > 0:
		if len(l.held()) <= record.MaxEnvelopeBytes {
			return nil
		}
	case tok == text || tok == cdata:
		e.tags[l.depth].filled = true
	}
	return s.keepHeld()
}

// noteStartTag remembers the held start tag, which is about to be added to pending.
func (s *scanner) noteStartTag() {
	l, e := s.lex, &s.envelope
	tag := &e.tags[l.depth]
	if name := l.local(l.depth); tag.name != string(name) {
		tag.name = string(name)
	}
	tag.start, tag.end = len(e.pending), len(e.pending)+len(l.held())
	matches := func(p path) bool { return p.matches(&l.elements) }
	tag.dropIfEmpty, tag.copied = l.depth > 1 && slices.ContainsFunc(s.dropEmpty, matches), slices.ContainsFunc(s.copied, matches)
	tag.filled = slices.ContainsFunc(l.attributes, func(a attribute) bool { return !l.declares(&a) })
	tag.traits, e.tags[l.depth-1].structured = traits{at: e.tags[l.depth-1].at, structured: tag.filled}, true
	// Finding a line takes time, so within a later parent of records the parent's must do.
	if l.depth == e.opened+1 || s.Records == 0 {
		tag.at = l.locate(l.start)
	}
	s.Standard = s.Standard || slices.Contains(standardHeaders, tag.name)
	s.noteKey()
	if (!l.empty || len(l.attributes) > 0) && !tag.dropIfEmpty {
		s.countOf(l.depth, tag.name).Seen++
	}
	if s.seesDefaults {
		s.noteDefaultNamespace()
	}
}

// noteElement looks at an element that has just started outside any record.
func (s *scanner) noteElement() {
	if s.Records == 0 {
		s.contents.add(s.lex.local(s.lex.depth))
	}
	for i := range s.drop {
		if s.drop[i].matches(&s.lex.elements) {
			if s.Dropped[i] = true; s.envelope.dropping == 0 {
				s.envelope.dropping, s.envelope.dropPath = s.lex.depth, &s.drop[i]
			}
		}
	}
}

// keepHeld moves the held bytes to pending.
func (s *scanner) keepHeld() error {
	l, e := s.lex, &s.envelope
	if e.overflow == nil && len(e.pending)+len(l.held()) > record.MaxEnvelopeBytes {
		e.take()
		e.pending = nil
		e.overflow = l.locate(l.start).fault(
			"what is outside the records is larger than the envelope's limit of %d MiB, here in %q: every message would carry it, so name the part to leave out in drop",
			record.MaxEnvelopeBytes>>20, l.path(min(l.depth, e.opened+maxHintDepth)))
	}
	if held := l.consume(); e.overflow == nil {
		e.pending = append(e.pending, held...)
	} else if s.Records > 0 {
		return e.overflow
	}
	return nil
}

// maxHintDepth keeps the path in a message near the part that is to be dropped.
const maxHintDepth = 3

// checkPlace refuses a record that has just started where it cannot be delivered.
func (s *scanner) checkPlace() error {
	if s.envelope.overflow != nil {
		return s.envelope.overflow
	}
	drop := s.envelope.dropPath
	if s.envelope.dropping == 0 {
		drop = nil
		for i := range s.drop {
			if s.drop[i].matches(&s.lex.elements) {
				drop = &s.drop[i]
			}
		}
	}
	if drop != nil {
		return s.lex.faultAt(s.lex.start, "drop %q would lose the record at %q: drop less, or give the record as a path that leaves this element out",
			drop.text, s.lex.path(s.lex.depth))
	}
	return nil
}

// openScopes gives out what is pending, now that the open elements are known to hold a record.
// likeLast says that the record has the type of the one before it.
func (s *scanner) openScopes(likeLast bool) error {
	e := &s.envelope
	s.openDocument()
	if len(e.pending) == 0 {
		return nil
	}
	known, siblings := e.opened, e.siblings
	for depth := known + 1; ; depth++ {
		n := 0
		for n < len(siblings) && siblings[n].depth == depth {
			n++
		}
		tag, next := &e.tags[depth], ""
		if depth <= s.lex.depth {
			next = tag.name
		}
		at := afterRecords
		if depth > known+1 {
			at = beforeRecords
		} else if likeLast && (next == "" || s.countOf(depth, next).Holds > 0) {
			at = betweenRecords
		}
		if err := s.placeBeforeRecord(siblings[:n], at, next); err != nil {
			return err
		}
		if siblings = siblings[n:]; next == "" {
			break
		}
		e.opened++
		s.Deepest = max(s.Deepest, depth)
		s.countOf(depth, tag.name).Holds++
		s.give(record.Envelope, tag.start)
		s.give(record.Open, tag.end)
	}
	s.giveRest()
	for i := range s.Groups {
		s.Groups[i].Holds = true
	}
	return nil
}
