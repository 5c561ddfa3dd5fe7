package json

import (
	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/record"
)

// EachElement visits the elements of every array that is not within another.
func EachElement(src record.Source, encoding string, visit func(array string, element []byte)) error {
	scanner, err := openDocument(src, flow.Reading{Format: documentName, Types: []flow.Type{{}}, Encoding: encoding}, nil)
	if err != nil {
		return err
	}
	s := scanner.(*documentScanner)
	s.everyArray = true
	return record.EachRecord(s, func(event *record.Event) error {
		visit(string(s.Arrays[0]), event.Bytes[event.Joint:])
		return nil
	})
}
