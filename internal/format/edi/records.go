package edi

import (
	"fmt"
	"slices"
	"strings"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/record"
	"github.com/debatch/debatch/internal/format/tree"
)

// segmentsName is the member of a record that lists its segments.
const segmentsName = "Segment"

// records visits each set of a message as an object: the headers around it, and then its own
// segments in a list, since only their order says which belong together.
func (d *dialect) records(src record.Source, reading flow.Reading, visit func(value any) error) error {
	// A message is in the character set that it declares, unless the caller has decoded it.
	sets := d.everySet("")
	sets.SetAside, sets.IsMessage, sets.Found, sets.PinnedAt = false, true, reading.Found, reading.PinnedAt
	if reading.OutputEncoding != "" {
		sets.Encoding = utf8Name
	}
	s, err := d.open(src, sets, nil)
	if err != nil {
		return err
	}
	var segments []any
	s.visit = func(_, segment []byte) { segments = append(segments, tree.Object{s.member(segment)}) }
	return record.EachRecord(s, func(event *record.Event) error {
		if c := disputed(event.Bytes, s.choices); c != nil {
			return s.file.Faultf(s.began, "%q is a separator in only some of the file's interchanges, and this message has no envelope to say which it is from: "+
				"remove envelope: none, or send those interchanges in files of their own", c)
		}
		var set tree.Object
		for _, outer := range s.Scopes {
			set = append(set, s.member(outer.Header))
		}
		set, segments = append(set, tree.Member{Name: segmentsName, Value: segments}), nil
		return visit(set)
	})
}

// member names a segment's values that are not empty. A first component has its element's name,
// so that no name depends on whether a second one follows.
func (s *scanner) member(segment []byte) tree.Member {
	x, values := &s.Separators, tree.Object{}
	tag := string(x.tag(segment))
	for i, element := range x.split(segment, x.Element) {
		if i == 0 {
			continue
		}
		for j, repeats := range s.components(element) {
			member := tree.Member{Name: fmt.Sprintf("%s%02d", tag, i), Value: repeats}
			if j > 0 {
				member.Name += fmt.Sprintf(".%d", j+1)
			}
			if len(repeats) == 1 {
				member.Value = repeats[0]
			}
			if slices.ContainsFunc(repeats, func(value any) bool { return value != "" }) {
				values = append(values, member)
			}
		}
	}
	return tree.Member{Name: tag, Value: values}
}

// components gives, for each component of an element, its value in each repeat up to the last that has it.
func (s *scanner) components(element []byte) (components [][]any) {
	x := &s.Separators
	for r, repeat := range x.split(element, x.Repeat) {
		for j, component := range x.split(repeat, x.Component) {
			if j == len(components) {
				components = append(components, nil)
			}
			for len(components[j]) < r {
				components[j] = append(components[j], "")
			}
			components[j] = append(components[j], strings.TrimRight(string(s.text(x.unrelease(component))), " "))
		}
	}
	return components
}
