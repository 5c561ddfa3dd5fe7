package edi

import (
	"bytes"
	"fmt"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/input"
	"github.com/debatch/debatch/internal/format/record"
)

var dialects = map[flow.Format]*dialect{x12.name: x12, edifact.name: edifact}

// DialectOf returns the format of the interchange that a file starts with, or "".
func DialectOf(src record.Source, encoding string) (flow.Format, error) {
	text, err := input.Sample(src, encoding, headBytes)
	return dialectAt(bytes.TrimLeft(text, filler)), err
}

func dialectAt(head []byte) flow.Format {
	for name, d := range dialects {
		if d.start.Match(head) {
			return name
		}
	}
	return ""
}

// Segment is one within a set. It is valid while it is being visited.
type Segment struct {
	Tag     string
	text    []byte
	scanner *scanner
}

// EachSegment visits the segments between each set's header and trailer, and then calls end with
// the set's kind. It takes any set, whatever its trailers count.
func EachSegment(src record.Source, name flow.Format, encoding string, visit func(Segment), end func(kind string)) error {
	d := dialects[name]
	s, err := d.open(src, d.everySet(encoding), nil)
	if err != nil {
		return err
	}
	s.restating = true
	s.visit = func(tag, text []byte) {
		if tag != nil && string(tag) != d.set.header && string(tag) != d.set.trailer {
			visit(Segment{string(tag), text, s})
		}
	}
	return record.Each(s, func(event *record.Event) error {
		if event.Kind == record.Record || event.Kind == record.Bad {
			end(string(s.values[kindPlace]))
		}
		return nil
	})
}

// Qualifier is the start of the segment's first element.
func (g Segment) Qualifier() []byte { return g.scanner.Separators.qualifier(g.text) }

// EachValue visits the values, each with what follows the tag in its place: 03, or 02.1. In EDIFACT
// any element may gain components, so a place always names one.
func (g Segment) EachValue(visit func(position string, value []byte)) {
	x := &g.scanner.Separators
	for i, element := range x.split(g.text, x.Element) {
		_, _, composite := x.cut(element, x.Component)
		for j, component := range x.split(x.nth(element, x.Repeat, 0), x.Component) {
			if i == 0 || i > 99 || j >= 99 || len(component) == 0 {
				continue
			}
			position := fmt.Sprintf("%02d", i)
			if composite || g.scanner.dialect == edifact {
				position += fmt.Sprintf(".%d", j+1)
			}
			visit(position, bytes.TrimSpace(g.scanner.text(x.unrelease(component))))
		}
	}
}
