// Package repair reads an operator's correction of a message as its flow reads a file, so that
// the result is what an upload of the correction would have been.
package repair

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format"
	"github.com/debatch/debatch/internal/format/input"
	"github.com/debatch/debatch/internal/format/record"
	"github.com/debatch/debatch/internal/split"
)

// Message is the one that is corrected.
type Message struct {
	// Reading is how its file was read, and Source is that file's name.
	Reading   flow.Reading
	Source    string
	Key, Type string
	Records   int64
	Fields    map[string]string
	Spread    flow.Spread
	// Document is as it stands. Its Open is nil if it is lost.
	Document  record.Source
	MediaType string
}

// Result is a correction that makes one message.
type Result struct {
	Records int64
	Fields  map[string]string
	Spread  flow.Spread
	// Found is what reading it found out: see flow.Reading.
	Found json.RawMessage
	// Write writes the message's new document, which has this MediaType.
	Write     func(io.Writer) error
	MediaType string

	// encoding is the one that it was read in, and checksum is that of the text.
	encoding string
	checksum uint32
}

// Read takes a correction that is written as a file of the flow, or as one of its messages, and
// makes one message of the same key and type. A fault in it is a *record.Error.
func Read(ctx context.Context, corrected record.Source, m Message) (Result, error) {
	if format.Named(m.Reading.Format).Opaque {
		return m.readOpaque(corrected)
	}
	outside, err := m.outside()
	if err == nil {
		err = format.KeepControls(outside, m.Document, m.Reading, m.typ(), m.Key, m.Fields)
	}
	if err != nil {
		return Result{}, err
	}
	if corrected, err = asDeclared(corrected); err != nil {
		return Result{}, err
	}
	corrected.Name = m.Source
	ways, err := format.Ways(corrected, m.Document, m.Reading, m.Type)
	if err != nil {
		return Result{}, err
	}
	var read []Result
	var faults []string
	for _, way := range ways {
		if len(read) > 0 && read[len(read)-1].encoding == way.Encoding {
			continue
		}
		way.Reading.Outside = outside
		result, err := m.read(ctx, way)
		if fault, bad := errors.AsType[*record.Error](err); bad {
			if fault != errNoRecord && !slices.Contains(faults, fault.Error()) {
				faults = append(faults, fault.Error())
			}
			continue
		}
		if err != nil {
			return Result{}, err
		}
		read = append(read, result)
	}
	switch {
	case len(read) > 1 && read[0].checksum != read[1].checksum:
		return Result{}, refusal("it may be %s or %s, which give different text: save it as UTF-8", read[0].encoding, read[1].encoding)
	case len(read) > 0:
		return read[0], nil
	case len(faults) == 0:
		return Result{}, errNoRecord
	default:
		return Result{}, refusal("%s", strings.Join(faults[:min(len(faults), 2)], "; or, read another way: "))
	}
}

// readOpaque takes a correction as it is, as its flow does a file.
func (m Message) readOpaque(corrected record.Source) (Result, error) {
	if head, err := input.Head(corrected, 1); err != nil || len(head) == 0 {
		return Result{}, cmp.Or(err, error(errNoRecord))
	}
	return Result{Records: 1, MediaType: format.MediaType(m.Reading), Write: corrected.CopyTo}, nil
}

func (m Message) typ() flow.Type {
	return m.Reading.Types[max(slices.IndexFunc(m.Reading.Types, func(t flow.Type) bool { return t.Name == m.Type }), 0)]
}

const uploadInstead = "skip the message and upload a corrected file"

var errNoRecord = refusal("the document holds no record that the flow delivers: to deliver nothing, skip the message")

func refusal(cause string, args ...any) *record.Error {
	return &record.Error{Cause: fmt.Sprintf(cause, args...)}
}

const segmentBytes = 1 << 20

// gather splits a correction, and writes the text of its first message.
func gather(ctx context.Context, way format.Way, w io.Writer) (first split.Message, summary split.Summary, err error) {
	// Only a reading that sets records aside goes on past one with no key, which Outside may have.
	way.Reading.SetAside = true
	s, err := split.New(ctx, way.Source, way.Reading, split.Options{SegmentBytes: segmentBytes, Write: func(segment *split.Segment) error {
		if len(segment.Bad) > 0 {
			bad := segment.Bad[0]
			return &record.Error{Line: bad.Line, Offset: bad.Offset, Cause: bad.Cause}
		}
		for run := range segment.Runs() {
			if run.Ordinal == 0 {
				_, err := w.Write(run.AppendTo(nil))
				return err
			}
		}
		return nil
	}})
	if err != nil {
		return first, summary, err
	}
	defer s.Close()
	for err == nil {
		err = s.Next()
	}
	if err != io.EOF { //nolint:errorlint // a wrapped EOF is the source's failure
		return first, summary, err
	}
	if summary = s.Summary(); summary.Messages == 0 {
		return first, summary, errNoRecord
	}
	if summary.Messages > 1 {
		return first, summary, tooMany(s, way.Reading)
	}
	first, err = s.Message(0)
	return first, summary, err
}

// tooMany says why a correction makes more than one message.
func tooMany(s *split.Splitter, reading flow.Reading) error {
	const remedy = "a repair makes one message, so leave the others out, or skip the message and upload the corrected file"
	var keys []string
	for ordinal := range 2 {
		m, err := s.Message(ordinal)
		if err != nil {
			return err
		}
		keys = append(keys, string(m.Key))
	}
	switch {
	case keys[0] != keys[1]:
		return refusal("it holds a record of key %q, and one of key %q: %s", keys[0], keys[1], remedy)
	case !reading.Choices.IsZero():
		return refusal("its records make %d messages, as they go different ways or are more than a message holds: %s", s.Progress().Messages, remedy)
	default:
		return refusal("its records make %d messages: %s", s.Progress().Messages, remedy)
	}
}

func (m Message) read(ctx context.Context, way format.Way) (Result, error) {
	first, summary, err := gather(ctx, way, io.Discard)
	if err != nil {
		return Result{}, err
	}
	if key := string(first.Key); key != m.Key {
		return Result{}, refusal("it holds a record of key %q, and the message's key is %q: to change a key, %s", key, m.Key, uploadInstead)
	}
	if typ := way.Reading.Types[first.Type].Name; typ != m.Type {
		return Result{}, refusal("it is of type %s, and the message is of type %s: to change a type, %s", typ, m.Type, uploadInstead)
	}
	if !way.Reading.IsMessage {
		m.Reading.Found = summary.Found
	}
	m.Reading.Outside = way.Reading.Outside // for its control numbers
	text := record.Written(func(w io.Writer) error {
		_, _, err := gather(ctx, way, w)
		return err
	})
	return Result{
		Records: first.Records, Fields: first.Fields.Map(m.Reading.Fields), Spread: first.Spread.Named(m.Reading.Fields),
		Found: m.Reading.Found, MediaType: format.MediaType(m.Reading), encoding: way.Encoding, checksum: summary.Checksum,
		Write: func(w io.Writer) error { return format.Render(w, text, m.Reading, record.Controls{}) },
	}, nil
}

// outside finds the values that the message has and its document lacks, such as those of an
// envelope that was left out. If the document cannot be read, a correction may lack any field.
func (m Message) outside() (*flow.Outside, error) {
	lacking := &flow.Outside{Fields: m.Fields}
	if m.Document.Open == nil {
		return lacking, nil
	}
	way := format.AsMessage(m.Document, m.Reading, m.Type, m.Reading.OutputEncoding)
	way.Reading.SetAside, way.Reading.Where, way.Reading.Outside = true, "", &flow.Outside{}
	scanner, err := format.Open(way.Source, way.Reading, nil)
	found := errors.New("found")
	if err == nil {
		err = record.Each(scanner, func(first *record.Event) error {
			if first.Kind != record.Record && !first.Keyless {
				return nil
			}
			lacking = &flow.Outside{Fields: map[string]string{}}
			if first.Keyless {
				lacking.Key = m.Key
			}
			for i, value := range first.Fields {
				if name := m.Reading.Fields[i].Name; len(value) == 0 {
					lacking.Fields[name] = m.Fields[name]
				}
			}
			return found
		})
	}
	if _, unreadable := errors.AsType[*record.Error](err); unreadable || errors.Is(err, found) {
		err = nil
	}
	return lacking, err
}
