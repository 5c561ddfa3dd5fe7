package split

import (
	"bytes"
	"path/filepath"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/flow/condition"
	"github.com/debatch/debatch/internal/format/record"
)

// judge compares a record with the first of the message that it would join.
type judge struct {
	*condition.Chooser
	// used has a bit for each field that a choice depends on.
	used          uint32
	first, latest condition.Facts
}

func (s *Splitter) newJudge() (j judge, err error) {
	if j.Chooser, err = condition.NewChooser(s.reading.Choices, s.reading.FieldNames()); err != nil {
		return j, err
	}
	for i, field := range s.reading.Fields {
		if j.Uses(field.Name) {
			j.used |= 1 << i
		}
	}
	j.first = condition.Facts{Source: filepath.Base(s.source.file.Name), Fields: map[string]string{}}
	j.latest = condition.Facts{Source: j.first.Source, Fields: map[string]string{}}
	return j, nil
}

// inherit fills a record's empty fields from its key's latest message, under blank_fields: previous.
func (s *Splitter) inherit(ordinal int, event *record.Event) {
	if s.reading.BlankFields != flow.BlankPrevious {
		return
	}
	for i, value := range s.table.message(ordinal).Fields.all {
		if s.judge.used&(1<<i) != 0 && len(event.Fields[i]) == 0 {
			event.Fields[i] = bytes.Clone(value)
		}
	}
}

// agrees reports whether a record may join a message, as far as its fields go. If so, it notes how they differ.
func (s *Splitter) agrees(ordinal int, event *record.Event) bool {
	if len(event.Fields) == 0 || s.reading.Predates(3) {
		return true
	}
	first := s.table.message(ordinal).Fields
	var mixed, blank uint32
	for i, value := range first.all {
		if !bytes.Equal(value, event.Fields[i]) {
			mixed |= 1 << i
		}
		if s.reading.BlankFields != flow.BlankEmpty && (len(value) == 0 || len(event.Fields[i]) == 0) {
			blank |= 1 << i
		}
	}
	disagrees := mixed&s.judge.used != 0 && s.disagree(first, event, 0)
	// An empty value may be a detail's, whose header has the field, so it disputes and does not divide.
	if disagrees && !s.reading.Undivided && (mixed&blank == 0 || s.disagree(first, event, blank)) {
		return false
	}
	r := s.table.row(ordinal)
	r.spread.Mixed, r.spread.Disputed = r.spread.Mixed|mixed, r.spread.Disputed || disagrees
	return true
}

// disagree leaves out the fields that have a bit in ignored.
func (s *Splitter) disagree(first Fields, event *record.Event, ignored uint32) bool {
	j := &s.judge
	j.first.Key, j.first.Type = string(event.Key), s.reading.Types[event.Type].Name
	j.latest.Key, j.latest.Type = j.first.Key, j.first.Type
	for i, value := range first.all {
		if name := s.reading.Fields[i].Name; j.used&(1<<i) != 0 {
			j.first.Fields[name], j.latest.Fields[name] = string(value), string(event.Fields[i])
			if ignored&(1<<i) != 0 {
				j.latest.Fields[name] = j.first.Fields[name]
			}
		}
	}
	return j.Disagreement(j.first, j.latest) != ""
}
