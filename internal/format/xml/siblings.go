package xml

import (
	"iter"
	"slices"

	"github.com/debatch/debatch/internal/format/record"
)

// sibling is an element in the pending envelope that has ended with no record in it, and whose
// parent is still open.
type sibling struct {
	name       string
	depth      int
	start, end int // in pending
	traits
	// harmless means that it is empty, or that the flow copies it.
	harmless bool
	// listed is the longest run of its children, as <Invoices> has one of <Invoice>.
	listed run
}

// traits are what tells a record of another kind from a header.
type traits struct {
	at         location
	key        keySign
	structured bool // it has attributes or children
}

// run is so many siblings of one name in a row, with the traits of the first.
type run struct {
	name        string
	depth, size int
	traits
}

// runs yields the runs that siblings make up, but for the harmless ones.
func runs(siblings []sibling) iter.Seq[run] {
	return func(yield func(run) bool) {
		var r run
		for i := range siblings {
			switch sib := &siblings[i]; {
			case sib.harmless:
			case sib.name == r.name:
				r.size++
			case r.size > 0 && !yield(r):
				return
			default:
				r = run{name: sib.name, depth: sib.depth, size: 1, traits: sib.traits}
			}
		}
		if r.size > 0 {
			yield(r)
		}
	}
}

// group is a scope that has no element of its own. It starts at a sibling that the key comes
// from, its head, and holds what follows up to the next of that name.
type group struct {
	Head  string `json:"head"`
	Depth int    `json:"depth"`
	Holds bool   `json:"holds,omitempty"` // a record
	Later bool   `json:"later,omitempty"` // it is not its parent's first
}

// maxSiblings bounds those between two records.
const maxSiblings = 100_000

// noteSibling remembers the element that has just ended in pending.
func (s *scanner) noteSibling() {
	l, e := s.lex, &s.envelope
	depth := l.depth + 1
	first := len(e.siblings)
	for first > 0 && e.siblings[first-1].depth > depth {
		first--
	}
	var listed run
	for r := range runs(e.siblings[first:]) {
		if r.size > listed.size {
			listed = r
		}
	}
	e.siblings = e.siblings[:first]
	tag := &e.tags[depth]
	sib := sibling{name: tag.name, depth: depth, start: tag.start, end: len(e.pending), traits: tag.traits, harmless: tag.copied || !tag.filled, listed: listed}
	switch {
	case e.overflow != nil:
	case tag.dropIfEmpty || depth == e.opened+1 && s.leavesOut(sib, ""):
		e.pending = e.pending[:tag.start]
		e.stated = slices.DeleteFunc(e.stated, func(at record.Stated) bool { return at.Start >= tag.start })
	case len(e.siblings) < maxSiblings:
		e.siblings = append(e.siblings, sib)
		e.tags[l.depth].filled = e.tags[l.depth].filled || !tag.copied
	case len(s.outer) > 0 && !s.legacy || !s.copiesAll:
		e.overflow = l.locate(l.pos).fault("more than the limit of %d elements in a row hold no record: name those to leave out in drop", maxSiblings)
	}
}

// leavesOut reports whether a sibling is a parent with no records, such as a statement with no
// entries, that other keys must not see. If so, it counts it. next names the parent that follows, if known.
func (s *scanner) leavesOut(sib sibling, next string) bool {
	if s.copiesAll || sib.harmless || sib.depth == 1 || sib.depth > s.Deepest && sib.name != next {
		return false
	}
	count := s.countOf(sib.depth, sib.name)
	if count.Holds == 0 && sib.name != next || s.isOneKeys(sib.depth, betweenRecords) {
		return false
	}
	count.LeftOut++
	return true
}

// isHead reports whether the record that has just ended, or one of another type in its place,
// takes its key from a sibling.
func (s *scanner) isHead(sib sibling) bool {
	l := s.lex
	if s.legacy || sib.depth <= l.depth && string(l.local(sib.depth)) == sib.name {
		return false
	}
	for _, t := range s.types {
		for i := range t.keys {
			key, step := &t.lookups[i], 0
			anchor := l.depth + 1 - key.up
			if key.absolute {
				step = key.common(&l.elements, 0)
				anchor = step
			}
			if key.isOuter() && sib.depth == anchor+1 && step < len(key.steps) && key.steps[step] == sib.name {
				return true
			}
		}
	}
	return false
}

// groupOf returns the index of the open group that an element like sib heads, or -1.
func (s *scanner) groupOf(sib sibling) int {
	return slices.IndexFunc(s.Groups, func(g group) bool { return g.Depth == sib.depth && g.Head == sib.name })
}

func (s *scanner) inGroup(depth int) bool {
	return len(s.Groups) > 0 && s.Groups[len(s.Groups)-1].Depth == depth
}

// openGroup starts a group at its head, and ends the one that the last such head started.
func (s *scanner) openGroup(head sibling) {
	s.give(record.Envelope, head.start)
	i := s.groupOf(head)
	for i >= 0 && len(s.Groups) > i {
		s.closeGroup()
	}
	s.Groups = append(s.Groups, group{Head: head.name, Depth: head.depth, Later: i >= 0 || s.inGroup(head.depth) && s.Groups[len(s.Groups)-1].Later})
	s.events = append(s.events, record.Event{Kind: record.Open})
}

func (s *scanner) closeGroup() {
	last := s.Groups[len(s.Groups)-1]
	if s.Groups = s.Groups[:len(s.Groups)-1]; !last.Holds {
		s.countOf(last.Depth, last.Head).Alone++
	}
	s.events = append(s.events, record.Event{Kind: record.Close})
}

// placeBeforeRecord sorts into groups the siblings of one depth that a record follows.
// next names the element after them, unless that is the record.
func (s *scanner) placeBeforeRecord(siblings []sibling, at standing, next string) error {
	kept, grouped := siblings[:0], false
	for _, sib := range siblings {
		switch {
		case s.isHead(sib) || s.groupOf(sib) >= 0:
			if !grouped {
				if err := s.checkLead(kept, sib); err != nil {
					return err
				}
			}
			s.openGroup(sib)
			grouped = true
		case s.leavesOut(sib, next):
			s.skip(sib.start, sib.end)
			continue
		case s.inGroup(sib.depth):
			s.countOf(sib.depth, sib.name).Grouped = true
		}
		kept = append(kept, sib)
	}
	if grouped {
		return nil
	}
	return s.checkStrays(kept, at)
}

// checkLead looks at the siblings just before a head. Those before the first are the parent's own.
// If their like stand before a later head too, each group starts before its head, and would lose them to the last.
func (s *scanner) checkLead(lead []sibling, head sibling) error {
	for _, sib := range lead {
		switch count := s.countOf(sib.depth, sib.name); {
		case !s.inGroup(head.depth):
			count.Precedes = head.name
		case count.Precedes == head.name && s.groupOf(head) >= 0 && !sib.harmless && !s.copiesAll && !s.alone:
			return sib.at.fault("a <%s> stands before each <%s> that the key comes from, so it would go with another key's records: "+
				"take the key, or one more part of it, from it, as in ../%[1]s/Id; to leave it out, set drop: %[1]s", sib.name, head.name)
		}
	}
	return nil
}

// placeAtEnd sorts the siblings after a parent's last record, at their depth. The last group takes
// those that are like an earlier group's. The rest, such as a trailer, are the parent's own.
func (s *scanner) placeAtEnd(depth int) error {
	siblings, taken := s.envelope.siblings, 0
	if s.inGroup(depth) {
		for i, sib := range siblings {
			if s.groupOf(sib) >= 0 {
				s.openGroup(sib)
				taken = i + 1
			} else if s.countOf(depth, sib.name).Grouped {
				taken = i + 1
			}
		}
		if taken < len(siblings) {
			s.give(record.Envelope, siblings[taken].start)
		} else {
			s.give(record.Envelope, len(s.envelope.pending))
		}
		if last := s.Groups[len(s.Groups)-1]; !last.Holds && last.Later && s.Headless && !s.copiesAll {
			return s.lex.faultAt(s.lex.start, "a record comes before the first <%s> that the key comes from, and none after the last, "+
				"so each may belong to the records before it: a key outside a record must come before it", last.Head)
		}
	}
	err := s.checkStrays(siblings[taken:], afterRecords)
	for s.inGroup(depth) {
		s.closeGroup()
	}
	return err
}
