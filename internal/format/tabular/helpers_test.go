package tabular

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/record"
)

func source(text string) record.Source { return trickle(text, len(text)+1) }

// trickle is a file whose reads give at most size bytes. Like S3, it refuses a range past its end.
func trickle(text string, size int) record.Source {
	return record.Source{Name: "test", Open: func(offset int64) (io.ReadCloser, error) {
		if offset > 0 && offset >= int64(len(text)) {
			return nil, errors.New("range not satisfiable")
		}
		return io.NopCloser(smallReads{strings.NewReader(text[offset:]), size}), nil
	}}
}

type smallReads struct {
	r    io.Reader
	size int
}

func (s smallReads) Read(p []byte) (int, error) { return s.r.Read(p[:min(len(p), s.size)]) }

func csvBy(key ...string) flow.Reading {
	return flow.Reading{Format: flow.CSV, Types: []flow.Type{{Key: key}}}
}

func linesBy(pattern string, key ...string) flow.Reading {
	return flow.Reading{Format: flow.Lines, Types: []flow.Type{{Record: pattern, Key: key}}}
}

// with returns the reading with some of its options set.
func with(r, options flow.Reading) flow.Reading {
	options.Format, options.Types = r.Format, r.Types
	return options
}

type event struct {
	Kind       record.Kind
	Bytes, Key string
	Type       int
	Expect     int64
	Fault      string
	Values     string // fields, amounts and stated totals
}

type outcome struct {
	Events  []event
	Summary record.Summary
	Fault   *record.Error
}

type fataler interface {
	Helper()
	Fatalf(string, ...any)
}

// scan reads to the end or the first fault. It also returns the checkpoint after each event that may have one.
func scan(t fataler, src record.Source, reading flow.Reading, checkpoint []byte) (out outcome, checkpoints map[int][]byte) {
	t.Helper()
	s, err := New(src, reading, checkpoint)
	if err != nil {
		t.Fatalf("New: %v", err)
	}
	defer s.Close()
	checkpoints = map[int][]byte{}
	for {
		e, err := s.Next()
		if errors.Is(err, io.EOF) {
			out.Summary = s.Summary()
			return out, checkpoints
		}
		if errors.As(err, &out.Fault) {
			return out, checkpoints
		}
		if err != nil {
			t.Fatalf("Next: %v", err)
		}
		got := event{Kind: e.Kind, Bytes: string(e.Bytes), Key: string(e.Key), Type: e.Type, Expect: e.Expect}
		got.Values = fmt.Sprintf("%q %v %v", e.Fields, e.Amounts, e.Stated)
		if e.Fault != nil {
			got.Fault = e.Fault.Error()
		}
		out.Events = append(out.Events, got)
		if e.Kind >= record.Record {
			if checkpoints[len(out.Events)], err = s.Checkpoint(); err != nil {
				t.Fatalf("Checkpoint: %v", err)
			}
		}
	}
}

// scanEveryWay also checks that reads of the given size, and every checkpoint, give the same outcome.
func scanEveryWay(t fataler, text string, reading flow.Reading, size int) outcome {
	t.Helper()
	want, checkpoints := scan(t, source(text), reading, nil)
	checkpoints[0] = nil
	for done, checkpoint := range checkpoints {
		got, _ := scan(t, trickle(text, size), reading, checkpoint)
		got.Events = append(want.Events[:done:done], got.Events...)
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("after %d events, in reads of %d:\n got %+v\nwant %+v", done, size, got, want)
		}
	}
	return want
}

// messages builds each key's document as the contract describes. Records with no key are named #1, #2…
func (o outcome) messages() map[string]string {
	owners := make([]string, len(o.Events))
	documents := map[string]string{}
	for i, e := range o.Events {
		if e.Kind == record.Record {
			if owners[i] = e.Key; e.Key == "" {
				owners[i] = fmt.Sprintf("#%d", len(documents)+1)
			}
			documents[owners[i]] = ""
		}
	}
	for key := range documents {
		type scope struct {
			text string
			used bool
		}
		scopes := []scope{{}}
		for i, e := range o.Events {
			switch top := &scopes[len(scopes)-1]; {
			case e.Kind == record.Open:
				scopes = append(scopes, scope{text: e.Bytes})
			case e.Kind == record.Close:
				if scopes = scopes[:len(scopes)-1]; top.used {
					scopes[len(scopes)-1] = scope{scopes[len(scopes)-1].text + top.text + e.Bytes, true}
				}
			case e.Kind == record.Envelope || e.Kind == record.More:
				top.text += e.Bytes
			case owners[i] == key:
				*top = scope{top.text + e.Bytes, true}
			}
		}
		documents[key] = scopes[0].text
	}
	return documents
}

type docs = map[string]string

// readCase is a file and what must come of it. Faults and warnings are matched by a part of their text.
type readCase struct {
	name     string
	reading  flow.Reading
	text     string
	want     docs
	setAside []string // each bad record's bytes, then its fault
	warning  string
	number   string
	fault    string
	// doubt is a fault that is only a warning to an older reading, which gives want.
	doubt string
}

func runCases(t *testing.T, cases []readCase) {
	t.Helper()
	for _, c := range cases {
		if c.doubt != "" {
			older := readCase{name: c.name + " in an older batch", reading: c.reading, text: c.text, want: c.want, warning: c.doubt}
			older.reading.PinnedAt, c.fault = 2, c.doubt
			runCases(t, []readCase{older})
		}
		t.Run(c.name, func(t *testing.T) {
			got := scanEveryWay(t, c.text, c.reading, 1)
			if c.fault != "" || got.Fault != nil {
				if c.fault == "" || got.Fault == nil || !strings.Contains(got.Fault.Error(), c.fault) {
					t.Fatalf("fault = %v, want %q; messages: %q", got.Fault, c.fault, got.messages())
				}
				return
			}
			if messages := got.messages(); len(messages)+len(c.want) > 0 && !reflect.DeepEqual(messages, c.want) {
				t.Errorf("messages = %q\nwant %q", messages, c.want)
			}
			if warnings := strings.Join(got.Summary.Warnings, "\n"); (warnings == "") != (c.warning == "") || !strings.Contains(warnings, c.warning) {
				t.Errorf("warnings = %q, want %q", warnings, c.warning)
			}
			if got.Summary.Number != c.number {
				t.Errorf("number = %q, want %q", got.Summary.Number, c.number)
			}
			checkSetAside(t, got.Events, c.setAside)
		})
	}
}

func checkSetAside(t *testing.T, events []event, want []string) {
	t.Helper()
	for _, e := range events {
		if e.Kind != record.Bad {
			continue
		}
		if len(want) == 0 || e.Bytes != want[0] || !strings.Contains(e.Fault, want[1]) {
			t.Fatalf("set aside %q (%s), want %q", e.Bytes, e.Fault, want)
		}
		want = want[2:]
	}
	if len(want) > 0 {
		t.Errorf("not set aside: %q", want)
	}
}

func utf16le(text string) string {
	var b []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		b = append(b, byte(unit), byte(unit>>8))
	}
	return string(b)
}
