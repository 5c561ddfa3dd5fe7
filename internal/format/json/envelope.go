package json

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/debatch/debatch/internal/format/input"
	"github.com/debatch/debatch/internal/format/record"
)

// readEnvelope makes an event of all the text up to the next array's records, or the end of the file.
func (s *documentScanner) readEnvelope() error {
	s.event.Reset(record.Envelope, nil)
	s.envelope = s.envelope[:0]
	for s.Within == "" && !s.ended {
		if err := s.readToken(); err != nil {
			return err
		}
		if err := s.checkStray(); err != nil {
			return err
		}
		if s.EnvelopeBytes+len(s.envelope) > record.MaxEnvelopeBytes {
			return s.file.Faultf(s.file.At, "the text around the records, which every message repeats, is over the limit of %d MiB: "+
				"check the flow's record, or leave the big parts out with drop%s", record.MaxEnvelopeBytes>>20, s.otherArrays())
		}
	}
	s.event.Bytes = s.envelope
	s.EnvelopeBytes += len(s.envelope)
	return nil
}

// readToken adds the next token to the envelope.
func (s *documentScanner) readToken() error {
	token, err := s.tokens.ReadToken()
	text, err := s.take(err)
	if err != nil {
		return err
	}
	value := bytes.TrimLeft(text, space+",:")
	s.began = s.file.Past(text[:len(text)-len(value)])
	s.file.Pass(text)
	depth, pointer := s.tokens.StackDepth(), s.tokens.StackPointer()
	if depth > record.MaxDepth {
		return s.file.Faultf(s.began, "the document is nested deeper than the limit of %d", record.MaxDepth)
	}
	within, length := s.tokens.StackIndex(depth)
	isName := token.Kind() == '"' && within == '{' && length%2 == 1
	if isName && slices.Contains(s.drop, pointer) {
		return s.skipValue()
	}
	if isName && bytes.HasSuffix(s.envelope, []byte("{")) {
		// The members before it may have been dropped.
		text = text[bytes.IndexByte(text[:len(text)-len(value)], ',')+1:]
	}
	s.envelope = append(s.envelope, text...)
	if !isName && token.Kind() != '}' && token.Kind() != ']' {
		if err := s.noteValue(pointer, value); err != nil {
			return err
		}
	}
	if depth == 0 {
		return s.readEnd()
	}
	return nil
}

// skipValue leaves out a value of any size.
func (s *documentScanner) skipValue() error {
	for depth := s.tokens.StackDepth(); ; {
		_, err := s.tokens.ReadToken()
		text, err := s.take(err)
		if s.file.Pass(text); err != nil || s.tokens.StackDepth() == depth {
			return err
		}
	}
}

// noteValue takes in the first token of a value, which now ends the envelope.
func (s *documentScanner) noteValue(pointer jsontext.Pointer, token jsontext.Value) error {
	kind := token.Kind()
	wanted := slices.ContainsFunc(s.types, func(t recordType) bool { return t.array == pointer })
	switch {
	case kind == '[' && (wanted || s.everyArray):
		return s.enterArray(pointer)
	case s.everyArray:
	case wanted && pointer == "":
		return s.file.Faultf(s.began, "the document is no array: set record to the pointer of the one that holds the records, "+
			"which debatch inspect shows, or set format to jsonl if each line is a record")
	case wanted && kind != 'n':
		return s.file.Faultf(s.began, "the value at %q is no array, so it has no records: correct the file, or the flow's record", pointer)
	case kind == '{':
		s.noteObject(pointer)
	case kind != '[' && pointer != "":
		s.noteScalar(pointer, token)
	}
	return nil
}

func (s *documentScanner) enterArray(pointer jsontext.Pointer) error {
	if s.everyArray {
		s.Arrays = s.Arrays[:0]
	}
	if slices.Contains(s.Arrays, pointer) {
		return s.file.Faultf(s.began, "the document has %q twice, and a receiver would read only one: put the records in one array", pointer)
	}
	s.Arrays = append(s.Arrays, pointer)
	const element = `""`
	var within []byte
	for i, step := range slices.Collect(pointer.Tokens()) {
		if kind, length := s.tokens.StackIndex(i + 1); kind == '[' {
			within = append(append(within, '['), strings.Repeat(element+",", int(length-1))...)
		} else {
			within, _ = jsontext.AppendQuote(append(within, '{'), step) // it came from a name
			within = append(within, ':')
		}
	}
	s.Within = string(within) + "[" + element
	return nil
}

// noteObject remembers the first few arrays in the envelope whose elements could be records.
func (s *documentScanner) noteObject(pointer jsontext.Pointer) {
	const most = 5
	parent, elements := s.tokens.StackIndex(s.tokens.StackDepth() - 1)
	if parent != '[' || s.leadsToRecords(pointer) {
		return
	}
	s.noteElement(pointer.Parent(), elements)
	known := slices.ContainsFunc(s.Others, func(other jsontext.Pointer) bool { return other.Contains(pointer) })
	if !known && len(s.Others) < most {
		s.Others = append(s.Others, pointer.Parent())
	}
}

func (s *documentScanner) noteScalar(pointer jsontext.Pointer, token jsontext.Value) {
	s.noteKey(pointer)
	if pointer == s.count {
		s.StatedCount = &finding{s.began, string(s.identity(token))}
	}
	if pointer == s.number {
		s.StatedNumber = string(s.identity(token))
	}
	if total := slices.Index(s.totals, pointer); total >= 0 {
		stated := record.Stated{Total: total, Start: len(s.envelope) - len(token), End: len(s.envelope)}
		if token.Kind() == '"' {
			stated.Start, stated.End = stated.Start+1, stated.End-1
		}
		stated.Line, stated.Offset = s.file.Locate(s.began)
		s.event.Stated = append(s.event.Stated, stated)
	}
}

// readEnd adds the white space after the document's value to the envelope.
func (s *documentScanner) readEnd() error {
	s.ended = true
	if _, err := io.Copy(io.Discard, &s.tape); err != nil && !errors.Is(err, input.ErrTooLong) {
		return err
	}
	text := bytes.TrimRight(s.tape.held.Bytes(), eofMark)
	if rest := bytes.TrimLeft(text, space); len(rest) > 0 || s.tape.held.Len() > record.MaxRecordBytes {
		return s.file.Faultf(s.file.Past(text[:len(text)-len(rest)]), "the file goes on after its JSON value: if each value is a record, give each one line, as jq -c does, and set format to jsonl")
	}
	s.envelope = append(s.envelope, text...)
	return nil
}
