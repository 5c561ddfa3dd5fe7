package json

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/record"
)

const maxArrays = 100

// census counts the values of one array's or file's records.
type census struct {
	record.Tallies
	name         string
	count, bytes int64
}

// add counts a record's strings and numbers, but not those within its arrays: a key has one value.
func (c *census) add(value []byte) {
	c.count, c.bytes = c.count+1, c.bytes+int64(len(value))
	decoder := newLenientDecoder(bytes.NewBuffer(value))
	for {
		within, length := decoder.StackIndex(decoder.StackDepth())
		kind := decoder.PeekKind()
		var err error
		if kind == '{' || kind == '}' || within == '{' && length%2 == 0 {
			_, err = decoder.ReadToken()
		} else if value, err = decoder.ReadValue(); err == nil && kind != '[' && within == '{' {
			c.Add(strings.TrimPrefix(string(decoder.StackPointer()), "/"), identity(value))
		}
		if err != nil {
			return
		}
	}
}

func (c *census) candidate() record.Candidate {
	return record.Candidate{Record: c.name, Count: c.count, Keys: c.Results()}
}

func surveyLines(src record.Source, hint *flow.Reading) (*record.Survey, error) {
	scanner, err := openLines(src, flow.Reading{Format: linesName, Types: []flow.Type{{}}, Encoding: hint.Encoding, SetAside: true}, nil)
	if err != nil {
		return nil, err
	}
	var lines census
	err = record.Each(scanner, func(event *record.Event) error {
		if event.Kind == record.Record {
			lines.add(event.Bytes)
		}
		return nil
	})
	return &record.Survey{Format: linesName, Encoding: hint.Encoding, Candidates: []record.Candidate{lines.candidate()}}, err
}

// surveyDocument takes the array with the most text for the records.
func surveyDocument(src record.Source, hint *flow.Reading) (*record.Survey, error) {
	var arrays []*census
	err := eachElement(src, hint.Encoding, func(array string, element []byte) {
		if len(arrays) == 0 || arrays[len(arrays)-1].name != array && len(arrays) < maxArrays {
			arrays = append(arrays, &census{name: array})
		}
		if last := arrays[len(arrays)-1]; last.name == array {
			last.add(element)
		}
	})
	survey := &record.Survey{Format: documentName, Encoding: hint.Encoding}
	slices.SortStableFunc(arrays, func(a, b *census) int { return cmp.Compare(b.bytes, a.bytes) })
	for _, array := range arrays {
		survey.Candidates = append(survey.Candidates, array.candidate())
	}
	if len(arrays) == 0 {
		survey.Unknown = "it is JSON, but has no array with elements"
	}
	return survey, err
}

// eachElement visits the elements of every array that is not within another.
func eachElement(src record.Source, encoding string, visit func(array string, element []byte)) error {
	scanner, err := openDocument(src, flow.Reading{Format: documentName, Types: []flow.Type{{}}, Encoding: encoding}, nil)
	if err != nil {
		return err
	}
	s := scanner.(*documentScanner)
	s.everyArray = true
	return record.Each(s, func(event *record.Event) error {
		if event.Kind == record.Record {
			visit(string(s.Arrays[0]), event.Bytes[event.Joint:])
		}
		return nil
	})
}
