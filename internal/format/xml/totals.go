package xml

import (
	"slices"

	"github.com/debatch/debatch/internal/format/record"
)

// watchTotals notes where the envelope states the flow's totals. It is given a tag that is still
// held, and is about to be added to pending.
func (s *scanner) watchTotals(tok token) {
	l, e := s.lex, &s.envelope
	inPending := func(i int) int { return len(e.pending) + i - l.mark }
	if tok == endTag && e.statingDepth == l.depth+1 {
		e.stating.End, e.statingDepth = inPending(l.start), 0
		e.state(e.stating)
	}
	if tok != startTag {
		return
	}
	for i, p := range s.totals {
		if !p.matches(&l.elements) {
			continue
		}
		start := l.locate(l.start)
		at := record.Stated{Total: i, Start: inPending(l.pos), Path: l.path(l.depth) + "/" + p.attribute, Line: start.Line, Offset: start.Offset}
		if p.attribute == "" {
			e.stating, e.statingDepth = at, l.depth
		} else if a := p.findAttribute(l); a != nil {
			at.Start, at.End = inPending(int(a.value)), inPending(int(a.valueEnd))
			e.state(at)
		}
	}
}

// state adds a stated total, in order. Of two at one place, the first is kept.
func (e *envelope) state(at record.Stated) {
	i, known := slices.BinarySearchFunc(e.stated, at, func(a, b record.Stated) int { return a.Start - b.Start })
	if !known && e.overflow == nil {
		e.stated = slices.Insert(e.stated, i, at)
	}
}
