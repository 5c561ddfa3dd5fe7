package json

import (
	"bytes"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/input"
	"github.com/debatch/debatch/internal/format/record"
	"github.com/debatch/debatch/internal/format/tree"
)

// records visits each record of a message as the value that it is.
func records(src record.Source, reading flow.Reading, visit func(value any) error) error {
	// With no envelope, a document is its one record, which may run over several lines.
	if reading.NoEnvelope && reading.Format == documentName {
		text, err := input.Head(src, record.MaxRecordBytes)
		if err != nil {
			return err
		}
		return visitValue(bytes.TrimPrefix(text, []byte(input.Mark)), visit)
	}
	keyless, open := flow.Reading{Format: reading.Format, IsMessage: true, Found: reading.Found, PinnedAt: reading.PinnedAt}, openLines
	for _, t := range reading.Types {
		keyless.Types = append(keyless.Types, flow.Type{Record: t.Record})
	}
	if reading.Format == documentName {
		open = openDocument
	}
	scanner, err := open(src, keyless, nil)
	if err != nil {
		return err
	}
	return record.EachRecord(scanner, func(event *record.Event) error {
		return visitValue(event.Bytes[event.Joint:], visit)
	})
}

func visitValue(text []byte, visit func(value any) error) error {
	value, fault := tree.FromJSON(text)
	if fault != nil {
		return fault
	}
	return visit(value)
}
