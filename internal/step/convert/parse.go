package convert

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format"
	"github.com/debatch/debatch/internal/format/input"
	"github.com/debatch/debatch/internal/format/record"
	"github.com/debatch/debatch/internal/format/tree"
	"github.com/debatch/debatch/internal/step/mediatype"
)

// origin is the kind of document that a tree was made of, which decides how its places are spelled.
type origin uint8

const (
	fromXML origin = iota
	fromJSON
	fromTable // CSV, or lines with fields
	fromX12
	fromEDIFACT
)

// parse makes a tree of a document, by its media type. A list of records becomes a tree.Stream.
func parse(ctx context.Context, call outbound.Call, document []byte) (value any, from origin, err error) {
	mediaType := call.Body.ContentType
	syntax, charset := mediatype.SyntaxOf(mediaType), mediatype.Charset(mediaType)
	if syntax == mediatype.XML {
		value, err = tree.FromXML(interruptible{ctx: ctx, r: bytes.NewReader(document)}, charset, optionsOf(call.Step).Prefixes == "keep")
		return value, fromXML, err
	}
	text, decoded, err := decode(ctx, document, charset)
	if err != nil {
		return nil, 0, err
	}
	var records tree.Stream
	switch name, own := mediatype.Name(mediaType), call.Reading; {
	case syntax == mediatype.JSON:
		value, fault := tree.FromJSON(text)
		if fault != nil {
			return nil, 0, fault
		}
		return value, fromJSON, nil
	case tree.IsJSONLines(name):
		records, from = jsonLines(text), fromJSON
	case own != nil && mediatype.Name(format.MediaType(*own)) == name:
		reading := *own
		if decoded {
			reading.OutputEncoding = "utf-8" // whatever the text itself declares
		}
		records, from = recordsOf(ctx, text, reading), originOf(reading.Format)
	case name == "text/csv":
		return recordsOf(ctx, text, standardCSV(text)), fromTable, nil
	default:
		return nil, 0, fmt.Errorf("it is %s, which has no names for its values", name)
	}
	// The config decides the shape, so that a key with one record looks like a key with two.
	if call.Reading != nil && hasOneRecord(*call.Reading) {
		value, err = only(records)
		return value, from, err
	}
	return records, from, nil
}

func originOf(name flow.Format) origin {
	switch name {
	case "x12":
		return fromX12
	case "edifact":
		return fromEDIFACT
	}
	return fromTable
}

// decode returns a document as UTF-8, if a byte-order mark or a charset says that it is in another encoding.
func decode(ctx context.Context, document []byte, charset string) (text []byte, decoded bool, err error) {
	enc, marked := input.Marked(document)
	if !marked {
		if enc, err = input.Encoding(charset); err != nil {
			return nil, false, err
		}
	}
	if enc != nil {
		r, err := input.Open(sourceOf(ctx, document), enc, 0)
		if err == nil {
			document, err = io.ReadAll(r)
		}
		if err != nil {
			return nil, false, err
		}
	}
	return bytes.TrimPrefix(document, []byte(input.Mark)), enc != nil || marked, nil
}

// standardCSV reads a table that no flow describes. It has commas, as its media type says, unless its header has none.
func standardCSV(text []byte) flow.Reading {
	reading := flow.Reading{Format: flow.CSV}
	if end := bytes.IndexAny(text, "\r\n"); end >= 0 && bytes.ContainsRune(text[:end], ',') && !bytes.ContainsAny(text[:end], ";\t|") {
		reading.Delimiter = ","
	}
	return reading
}

// hasOneRecord reports whether each of a flow's messages is a single record.
func hasOneRecord(reading flow.Reading) bool {
	return reading.Limit.Records == 1 || !reading.Keyed() && reading.Limit == flow.Limit{}
}

var errSeveral = errors.New("there are several records")

// only returns the one record of a stream or, if a step has made none or several of it, the stream.
func only(records tree.Stream) (any, error) {
	var found []any
	err := records(func(value any) error {
		if found = append(found, value); len(found) > 1 {
			return errSeveral
		}
		return nil
	})
	switch {
	case err != nil && len(found) < 2:
		return nil, err
	case len(found) == 1:
		return found[0], nil
	}
	return records, nil
}

func sourceOf(ctx context.Context, text []byte) record.Source {
	return record.Source{Open: func(offset int64) (io.ReadCloser, error) {
		return io.NopCloser(interruptible{ctx: ctx, r: bytes.NewReader(text[offset:])}), nil
	}}
}

func recordsOf(ctx context.Context, text []byte, reading flow.Reading) tree.Stream {
	return func(visit func(any) error) error { return format.Records(sourceOf(ctx, text), reading, visit) }
}

func jsonLines(text []byte) tree.Stream {
	return func(visit func(any) error) error {
		for number, line := range tree.Lines(text) {
			value, fault := tree.FromJSON(line)
			if fault != nil {
				return fmt.Errorf("line %d: %s", number, fault.Cause)
			}
			if err := visit(value); err != nil {
				return err
			}
		}
		return nil
	}
}
