package json

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/input"
	"github.com/debatch/debatch/internal/format/record"
)

// documentState is the part of the checkpoint that only format json has.
type documentState struct {
	// Within is JSON that leaves a new decoder after an element of the current array of records.
	// It is empty outside one.
	Within string             `json:"within,omitempty"`
	Arrays []jsontext.Pointer `json:"arrays,omitempty"` // of records, so far; the last is the current one
	Others []jsontext.Pointer `json:"others,omitempty"` // arrays of objects in the envelope
	Stray  *finding           `json:"stray,omitempty"`  // the first of those that is no header

	EnvelopeBytes int      `json:"envelope_bytes,omitempty"`
	StatedCount   *finding `json:"count,omitempty"`
	StatedNumber  string   `json:"number,omitempty"`
}

type finding struct {
	At   input.Location `json:"at"`
	Text string         `json:"text"`
}

// documentScanner reads format json. The elements of the flow's arrays are records, and all
// else is envelope of the file's own scope.
type documentScanner struct {
	scanner
	tape   tape
	tokens *jsontext.Decoder
	// everyArray makes records of the elements of any array that is not within one, and does not read them.
	everyArray bool
	ended      bool
	envelope   []byte
}

func openDocument(src record.Source, reading flow.Reading, checkpoint []byte) (record.Scanner, error) {
	s := new(documentScanner)
	if err := s.open(src, reading, checkpoint); err != nil {
		return nil, err
	}
	s.tape.source = io.MultiReader(strings.NewReader(s.Within), s.file)
	s.tokens = newLenientDecoder(&s.tape)
	for s.tokens.InputOffset() < int64(len(s.Within)) {
		if _, err := s.tokens.ReadToken(); err != nil {
			return nil, errors.Join(err, s.Close())
		}
		s.tape.take(s.tokens.InputOffset())
	}
	return s, nil
}

func (s *documentScanner) Next() (*record.Event, error) {
	switch {
	case s.ended:
		return nil, s.finish()
	case s.Within != "" && s.tokens.PeekKind() != ']':
		return &s.event, s.readRecord()
	}
	s.Within = ""
	return &s.event, s.readEnvelope()
}

// take returns the text up to the end of what the decoder has just read, given its error.
func (s *documentScanner) take(err error) ([]byte, error) {
	if err != nil {
		return nil, s.locate(err)
	}
	text := s.tape.take(s.tokens.InputOffset())
	if len(text) > record.MaxRecordBytes {
		return nil, s.locate(input.ErrTooLong)
	}
	return text, s.file.CheckUTF8(text)
}

// locate turns a decoder's error into a fault in the file, unless it is the source's.
func (s *documentScanner) locate(err error) error {
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is the source's failure
		return s.file.Faultf(s.file.At, "the file is empty")
	}
	if errors.Is(err, input.ErrTooLong) {
		return s.file.Faultf(s.file.At, "the next value cannot be read, as %v: check the flow's record", input.ErrTooLong)
	}
	if _, isSyntax := errors.AsType[*jsontext.SyntacticError](err); !isSyntax {
		return s.tape.err
	}
	cause, offset := explain(err)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		cause += ": the file is cut short, so send it again"
	}
	before := s.tape.held.Bytes()[:offset-int(s.tape.offset)]
	return s.file.Faultf(s.file.Past(before), "%s", cause)
}

func (s *documentScanner) readRecord() error {
	value, err := s.tokens.ReadValue()
	text, err := s.take(err)
	if err != nil {
		return err
	}
	start := len(text) - len(value)
	s.Records++
	if err := s.checkStray(); err != nil {
		return err
	}
	s.event.Reset(record.Record, text)
	s.event.Joint = bytes.IndexByte(text[:start], ',') + 1
	if s.NoEnvelope || s.everyArray {
		s.event.Joint = start
	}
	s.file.Pass(text[:start])
	s.began = s.file.At
	defer s.file.Pass(value)
	if s.everyArray {
		return nil
	}
	if cause, offset := s.read(&s.event, s.Arrays[len(s.Arrays)-1], text[start:]); cause != "" {
		return s.event.Refuse(s.file.Faultf(s.file.Past(value[:offset]), "%s", cause), &s.Reading)
	}
	return nil
}

// finish checks what only the whole file can show, and returns io.EOF if all is well.
func (s *documentScanner) finish() error {
	stated := s.StatedCount
	if s.count == "" {
		return io.EOF
	}
	if stated == nil {
		return s.file.Faultf(input.Location{}, "the document has no count at %q: correct the file, or the flow's count", s.count)
	}
	if n, err := strconv.ParseInt(stated.Text, 10, 64); err != nil || n != s.Records {
		return s.file.Faultf(stated.At, "the count at %q says %.40q, but the number of records is %d: ask the sender for the right file", s.count, stated.Text, s.Records)
	}
	return io.EOF
}

func (s *documentScanner) Summary() record.Summary {
	summary := record.Summary{Number: s.StatedNumber}
	switch {
	case s.Records == 0:
		summary.Warnings = []string{"the file has no records at " + strconv.Quote(string(cmp.Or(s.types[0].array, "/"))) + s.otherArrays()}
	case !s.NoEnvelope && s.warnsOfOthers():
		summary.Warnings = []string{"every message has all that is outside the records" + s.otherArrays() +
			": if those are records too, give them a type under types, or leave them out with drop; if they belong there, name them in copy"}
	}
	return summary
}

func (s *documentScanner) otherArrays() string {
	if len(s.Others) == 0 {
		return ""
	}
	var quoted []string
	for _, other := range s.Others {
		quoted = append(quoted, strconv.Quote(string(cmp.Or(other, "/"))))
	}
	return "; there are arrays of objects at " + strings.Join(quoted, ", ")
}
