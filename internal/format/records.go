package format

import (
	"fmt"
	"slices"
	"strings"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/record"
	"github.com/debatch/debatch/internal/format/shape"
	"github.com/debatch/debatch/internal/format/tree"
)

// IsTree reports whether a flow's messages are XML or JSON documents, rather than lists of records.
func IsTree(reading flow.Reading) bool {
	mediaType := Named(reading.Format).MediaType
	return strings.HasSuffix(mediaType, "/xml") || strings.HasSuffix(mediaType, "/json")
}

// CheckRecords reports why Records cannot name the values of a flow's records.
func CheckRecords(reading flow.Reading) error {
	switch f := Named(reading.Format); {
	case f.Opaque:
		return fmt.Errorf("a file of format %s has no records to convert or merge", f.Name)
	case f.Records == nil && len(reading.Fields) == 0:
		return fmt.Errorf("records of format %s have no names for their values: add fields, such as fields: {order: 2-7}", f.Name)
	}
	return nil
}

// Records visits each record of one of a flow's messages, which is UTF-8, as a value of package tree.
// A fault in the message is a *record.Error.
func Records(message record.Source, reading flow.Reading, visit func(value any) error) error {
	if err := CheckRecords(reading); err != nil {
		return &record.Error{Line: 1, Cause: err.Error()}
	}
	f := Named(reading.Format)
	if f.Records != nil {
		return f.Records(message, reading, visit)
	}
	scanner, err := f.Open(message, fieldsOnly(reading), nil)
	if err != nil {
		return err
	}
	names := reading.FieldNames()
	return record.EachRecord(scanner, func(event *record.Event) error {
		values := make([]string, len(names))
		for i, value := range event.Fields {
			values[i] = string(value)
		}
		return visit(tree.Row(names, values))
	})
}

// fieldsOnly reads a message without its keys, since a record may have taken its key from one
// that is in another message.
func fieldsOnly(reading flow.Reading) flow.Reading {
	message := shape.OfMessage(reading)
	message.Types, message.Flat.BlankKey = slices.Clone(message.Types), ""
	for i, t := range message.Types {
		message.Types[i] = flow.Type{Name: t.Name, Record: t.Record}
	}
	if reading.NoEnvelope {
		message.Flat.Header, message.Flat.Trailer, message.Flat.Sections = "", "", nil
	}
	return message
}
