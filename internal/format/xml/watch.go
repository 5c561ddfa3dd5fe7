package xml

import (
	"math"

	"github.com/debatch/debatch/internal/format/record"
)

// watch takes from a token outside records the values that are needed later.
func (s *scanner) watch(tok token) error {
	if len(s.outer) > 0 {
		s.watchOuter(tok)
	}
	if err := s.watchNumber(tok); err != nil {
		return err
	}
	return s.watchCount(tok)
}

// outerValue is what the i'th outer path has found from the open element at depth anchor.
func (s *scanner) outerValue(anchor, i int) *value { return &s.Outer[anchor*len(s.outer)+i] }

// watchOuter keeps, for each outer path and open element, the first value in the latest child
// that the path goes through. So a record finds the nearest header before it, and never an older one.
func (s *scanner) watchOuter(tok token) {
	l := s.lex
	depth := l.depth
	switch tok {
	case startTag:
		s.Outer = s.Outer[:(depth+1)*len(s.outer)]
	case endTag:
		depth++
	}
	for i := range s.outer {
		p := &s.outer[i]
		if tok == startTag {
			s.outerValue(depth, i).reset()
			if p.common(&l.elements, depth-1) == 1 {
				s.outerValue(depth-1, i).reset()
			}
		}
		switch anchor := depth - len(p.steps); {
		case anchor < 0:
		case tok != startTag:
			s.outerValue(anchor, i).see(l, tok)
		case p.reaches(&l.elements, anchor):
			s.outerValue(anchor, i).begin(l, p)
		}
	}
	s.Outer = s.Outer[:(l.depth+1)*len(s.outer)]
}

// onOuterPath reports whether an outer path goes through the element that has just started.
func (s *scanner) onOuterPath() bool {
	e := &s.lex.elements
	for i := range s.outer {
		for anchor := max(e.depth-len(s.outer[i].steps), 0); anchor < e.depth; anchor++ {
			if s.outer[i].leads(e, anchor) {
				return true
			}
		}
	}
	return false
}

func (s *scanner) seeksNumber() bool { return s.number != nil && !s.Number.complete() }

// watchNumber looks for the sender's number, which may be inside a record too.
func (s *scanner) watchNumber(tok token) error {
	if !s.seeksNumber() {
		return nil
	}
	if tok != startTag {
		s.Number.see(s.lex, tok)
	} else if s.number.matches(&s.lex.elements) {
		s.Number.begin(s.lex, s.number)
	}
	if s.Number.Long {
		return s.lex.faultAt(s.lex.start, "the number at %q is longer than the limit of %d bytes: check number.from", s.number.text, record.MaxKeyBytes)
	}
	return nil
}

// statedCount is what a file says about how many records it has. Where each group states its own, they add up.
type statedCount struct {
	Total int64    `json:"total"`
	Times int      `json:"times"`
	At    location `json:"at"` // of the last
	Value value    `json:"value"`
}

func (s *scanner) watchCount(tok token) error {
	if s.count == nil {
		return nil
	}
	l, c := s.lex, &s.Stated
	if tok != startTag {
		c.Value.see(l, tok)
	} else if !c.Value.Found && s.count.matches(&l.elements) {
		if c.Value.begin(l, s.count); c.Value.Found {
			c.At = l.locate(l.start)
		}
	}
	if !c.Value.complete() {
		return nil
	}
	n, ok := c.Value.wholeNumber()
	if !ok || n > math.MaxInt64-c.Total {
		return c.At.fault("the count at %q is %s, which is no number of records: correct the file, or the flow's count", s.count.text, quote(c.Value.trimmed()))
	}
	c.Total += n
	c.Times++
	c.Value.reset()
	return nil
}

func (s *scanner) checkCount() error {
	const remedy = "ask the sender for the right file, or check the flow's record and count"
	switch c := &s.Stated; {
	case s.count == nil:
		return nil
	case c.Times == 0:
		return s.lex.faultAt(s.lex.pos, "the file states no count at %q outside its records: %s", s.count.text, remedy)
	case c.Total == s.Records:
		return nil
	case c.Times == 1:
		return c.At.fault("the count at %q says %d records, but the file has %d: %s", s.count.text, c.Total, s.Records, remedy)
	default:
		return c.At.fault("the %d counts at %q add up to %d records, but the file has %d: %s", c.Times, s.count.text, c.Total, s.Records, remedy)
	}
}
