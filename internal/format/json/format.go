// Package json finds the records of JSON Lines files, and of arrays in a JSON document.
// The syntax is jsontext's business; records are copied byte for byte.
package json

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/input"
	"github.com/debatch/debatch/internal/format/record"
)

// The names of the formats.
const (
	linesName    = "jsonl"
	documentName = "json"
)

// Lines and Document describe the two formats to the registry.
var (
	Lines = record.Format{
		Name: linesName, Extension: ".jsonl", MediaType: "application/x-ndjson", Part: "line",
		Validate: validate, Open: openLines, Recognize: recognizeLines, Survey: surveyLines, Records: records,
	}
	Document = record.Format{
		Name: documentName, Extension: ".json", MediaType: "application/json", Part: "array", Options: options{},
		Validate: validate, Open: openDocument, Recognize: recognizeDocument, Survey: surveyDocument, Records: records,
	}
)

const space = " \t\r\n"

// lenient leaves repeated names and bytes that are not UTF-8 to checks that can say more about them.
var lenient = jsontext.AllowInvalidUTF8(true)

func newLenientDecoder(r io.Reader) *jsontext.Decoder {
	return jsontext.NewDecoder(r, lenient, jsontext.AllowDuplicateNames(true))
}

// sample returns the start of a file's text, if that is how a JSON object or array starts.
func sample(src record.Source, hint flow.Reading) ([]byte, error) {
	const size, enoughTokens = 1 << 20, 8
	text, err := input.Sample(src, hint.Encoding, size)
	text = bytes.TrimLeft(text, space)
	if err != nil || len(text) == 0 || text[0] != '{' && text[0] != '[' {
		return nil, err
	}
	decoder := newLenientDecoder(bytes.NewReader(text))
	for range enoughTokens {
		if _, err := decoder.ReadToken(); err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, nil
		}
		if decoder.StackDepth() == 0 {
			// A log's line may start with [1234], but goes on.
			rest := bytes.TrimLeft(text[decoder.InputOffset():], " \t")
			if len(rest) > 0 && bytes.IndexByte([]byte("\r\n\x1a"), rest[0]) < 0 {
				return nil, nil
			}
			break
		}
	}
	return text, nil
}

func recognizeLines(src record.Source, hint flow.Reading) (bool, error) {
	named := src.Extension() == ".jsonl" || src.Extension() == ".ndjson"
	text, err := sample(src, hint)
	end := bytes.IndexAny(text, "\r\n")
	if end < 0 || len(bytes.Trim(text[end:], space+eofMark)) == 0 {
		return named, err
	}
	// Whatever its name, an array over several lines is a document.
	return named && text[0] != '[' || jsontext.Value(text[:end]).IsValid(lenient, jsontext.AllowDuplicateNames(true)), err
}

func recognizeDocument(src record.Source, hint flow.Reading) (bool, error) {
	text, err := sample(src, hint)
	return text != nil || src.Extension() == ".json", err
}
