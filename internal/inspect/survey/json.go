package survey

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/input"
	"github.com/debatch/debatch/internal/format/json"
	"github.com/debatch/debatch/internal/format/record"
)

// The names of the JSON formats.
const (
	jsonLines    = "jsonl"
	jsonDocument = "json"
)

const space = " \t\r\n"

// lenient leaves repeated names and bytes that are not UTF-8 to the trial, which can say more about them.
var lenient = []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}

// sampleJSON returns the start of a file's text, if that is how a JSON object or array starts.
func sampleJSON(src record.Source, hint flow.Reading) ([]byte, error) {
	const size, enoughTokens = 1 << 20, 8
	text, err := input.Sample(src, hint.Encoding, size)
	text = bytes.TrimLeft(text, space)
	if err != nil || len(text) == 0 || text[0] != '{' && text[0] != '[' {
		return nil, err
	}
	decoder := jsontext.NewDecoder(bytes.NewReader(text), lenient...)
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

func recognizeJSONLines(src record.Source, hint flow.Reading) (bool, error) {
	named := src.Extension() == ".jsonl" || src.Extension() == ".ndjson"
	text, err := sampleJSON(src, hint)
	end := bytes.IndexAny(text, "\r\n")
	if end < 0 || len(bytes.Trim(text[end:], space+"\x1a")) == 0 {
		return named, err
	}
	// Whatever its name, an array over several lines is a document.
	return named && text[0] != '[' || jsontext.Value(text[:end]).IsValid(lenient...), err
}

func recognizeJSON(src record.Source, hint flow.Reading) (bool, error) {
	text, err := sampleJSON(src, hint)
	return text != nil || src.Extension() == ".json", err
}

const maxArrays = 100

// jsonCensus counts the values of one array's or file's records.
type jsonCensus struct {
	tallies
	name         string
	count, bytes int64
}

// add counts a record's strings and numbers, but not those within its arrays: a key has one value.
func (c *jsonCensus) add(value []byte) {
	c.count, c.bytes = c.count+1, c.bytes+int64(len(value))
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value), lenient...)
	for {
		within, length := decoder.StackIndex(decoder.StackDepth())
		kind := decoder.PeekKind()
		var err error
		if kind == '{' || kind == '}' || within == '{' && length%2 == 0 {
			_, err = decoder.ReadToken()
		} else if value, err = decoder.ReadValue(); err == nil && kind != '[' && within == '{' {
			c.Add(strings.TrimPrefix(string(decoder.StackPointer()), "/"), json.KeyOf(value))
		}
		if err != nil {
			return
		}
	}
}

func (c *jsonCensus) candidate() Candidate {
	return Candidate{Record: c.name, Count: c.count, Keys: c.Results()}
}

func surveyJSONLines(src record.Source, hint *flow.Reading) (*Result, error) {
	scanner, err := json.Lines.Open(src, flow.Reading{Format: jsonLines, Types: []flow.Type{{}}, Encoding: hint.Encoding, SetAside: true}, nil)
	if err != nil {
		return nil, err
	}
	var lines jsonCensus
	err = record.EachRecord(scanner, func(event *record.Event) error {
		lines.add(event.Bytes)
		return nil
	})
	return &Result{Format: jsonLines, Encoding: hint.Encoding, Candidates: []Candidate{lines.candidate()}}, err
}

// surveyJSON takes the array with the most text for the records.
func surveyJSON(src record.Source, hint *flow.Reading) (*Result, error) {
	var arrays []*jsonCensus
	err := json.EachElement(src, hint.Encoding, func(array string, element []byte) {
		if len(arrays) == 0 || arrays[len(arrays)-1].name != array && len(arrays) < maxArrays {
			arrays = append(arrays, &jsonCensus{name: array})
		}
		if last := arrays[len(arrays)-1]; last.name == array {
			last.add(element)
		}
	})
	survey := &Result{Format: jsonDocument, Encoding: hint.Encoding}
	slices.SortStableFunc(arrays, func(a, b *jsonCensus) int { return cmp.Compare(b.bytes, a.bytes) })
	for _, array := range arrays {
		survey.Candidates = append(survey.Candidates, array.candidate())
	}
	if len(arrays) == 0 {
		survey.Unknown = "it is JSON, but has no array with elements"
	}
	return survey, err
}
