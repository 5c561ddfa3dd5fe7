// Package json finds the records of JSON Lines files, and of arrays in a JSON document.
// The syntax is jsontext's business; records are copied byte for byte.
package json

import (
	"io"

	"github.com/go-json-experiment/json/jsontext"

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
		Name: linesName, Extension: ".jsonl", MediaType: "application/x-ndjson",
		Validate: validate, Open: openLines, Records: records,
	}
	Document = record.Format{
		Name: documentName, Extension: ".json", MediaType: "application/json", Options: options{},
		Validate: validate, Open: openDocument, Records: records,
	}
)

const space = " \t\r\n"

// lenient leaves repeated names and bytes that are not UTF-8 to checks that can say more about them.
var lenient = jsontext.AllowInvalidUTF8(true)

func newLenientDecoder(r io.Reader) *jsontext.Decoder {
	return jsontext.NewDecoder(r, lenient, jsontext.AllowDuplicateNames(true))
}
