// Package formattest has the checks that any format must pass, for its tests to run on their files.
package formattest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/debatch/debatch/internal/config"
	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format"
	"github.com/debatch/debatch/internal/format/record"
	"github.com/debatch/debatch/internal/split"
	"github.com/debatch/debatch/internal/testkit/inputtest"
)

// T is a test or a property.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Parse reads a flow's keys, written as they stand between braces in YAML.
func Parse(keys string) (flow.Reading, error) {
	parsed, err := config.Parse("debatch.yaml", []byte("flows: {f: {"+keys+"}}"), format.Validate)
	if err != nil {
		return flow.Reading{}, err
	}
	return parsed.Flows["f"].Reading, nil
}

// Reading is Parse for keys that must be right.
func Reading(t T, keys string) flow.Reading {
	t.Helper()
	reading, err := Parse(keys)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return reading
}

// Event is a copy of a record.Event.
type Event struct {
	Kind       record.Kind
	Bytes, Key string
	Fields     []string
	Original   string
	Line       int64 // of its fault
	Rest       string
}

// Outcome is all that comes of reading a file.
type Outcome struct {
	Events  []Event
	Summary record.Summary
	Fault   *record.Error
}

// Text joins the bytes of the events.
func (o Outcome) Text() string {
	var text strings.Builder
	for _, e := range o.Events {
		text.WriteString(e.Bytes)
	}
	return text.String()
}

// Scan reads a file, and checks that the outcome is the same from each checkpoint and a byte at a time.
func Scan(t T, content string, reading flow.Reading) Outcome {
	t.Helper()
	want, checkpoints := scan(t, inputtest.File("file", content), reading, nil)
	checkpoints[0] = nil
	trickle := record.Source{Name: "file", Open: func(offset int64) (io.ReadCloser, error) {
		if offset > 0 && offset >= int64(len(content)) {
			return nil, errors.New("the range is past the end, which S3 refuses")
		}
		return io.NopCloser(iotest.OneByteReader(strings.NewReader(content[offset:]))), nil
	}}
	for done, checkpoint := range checkpoints {
		got, _ := scan(t, trickle, reading, checkpoint)
		got.Events = append(want.Events[:done:done], got.Events...)
		if got.Fault != nil && want.Fault != nil {
			got.Fault.Cause = want.Fault.Cause // a library may quote only the part of a character that it has read
		}
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("after %d events:\n got %+v\nwant %+v", done, got, want)
		}
	}
	return want
}

func scan(t T, src record.Source, reading flow.Reading, checkpoint []byte) (out Outcome, checkpoints map[int][]byte) {
	t.Helper()
	checkpoints = map[int][]byte{}
	s, err := format.Open(src, reading, checkpoint)
	if err == nil {
		err = record.Each(s, func(e *record.Event) (err error) {
			event := Event{Kind: e.Kind, Bytes: string(e.Bytes), Key: string(e.Key), Rest: fmt.Sprint(e.Type, e.Joint, e.Expect, e.Fault, e.Amounts, e.Stated)}
			if event.Original = string(e.Original); e.Fault != nil {
				event.Line = e.Fault.Line
			}
			for _, field := range e.Fields {
				event.Fields = append(event.Fields, string(field))
			}
			if out.Events = append(out.Events, event); e.Kind >= record.Record {
				checkpoints[len(out.Events)], err = s.Checkpoint()
			}
			return err
		})
	}
	if err == nil {
		out.Summary = s.Summary()
	} else if !errors.As(err, &out.Fault) {
		t.Fatalf("the error is no fault in the file: %v", err)
	}
	return out, checkpoints
}

// Files are the content of files, by name.
type Files map[string]string

// Split returns what debatch split makes of a file.
func Split(t T, content string, reading flow.Reading) Files {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("%v", err)
		}
	}
	dir, err := os.MkdirTemp("", "formattest-")
	must(err)
	defer os.RemoveAll(dir)
	_, err = split.ToDir(context.Background(), inputtest.File("file", content), reading, dir, split.DirOptions{})
	must(err)
	entries, err := os.ReadDir(dir)
	must(err)
	files := Files{}
	for _, entry := range entries {
		text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		must(err)
		files[entry.Name()] = string(text)
	}
	return files
}

// Case is a file and what must come of it. Texts are matched by a part.
type Case struct {
	Name, Flow, File string
	Want             Files
	// Fault is why the flow or the file is refused.
	Fault, Warning, SetAside string
}

// Run checks cases, and that each message would be taken as a correction of itself.
func Run(t *testing.T, cases []Case) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			reading, err := Parse(c.Flow)
			var outcome Outcome
			if err == nil {
				outcome = Scan(t, c.File, reading)
			}
			if outcome.Fault != nil {
				err = outcome.Fault
			}
			if err != nil || c.Fault != "" {
				contains(t, "fault", fmt.Sprint(err), c.Fault)
				return
			}
			contains(t, "warnings", strings.Join(outcome.Summary.Warnings, "\n"), c.Warning)
			got := Split(t, c.File, reading)
			contains(t, "set aside", got[split.SetAsideFile], c.SetAside)
			if delete(got, split.SetAsideFile); !maps.Equal(got, c.Want) {
				t.Errorf("messages = %q\nwant %q", got, c.Want)
			}
			CheckRepairs(t, c.File, reading)
		})
	}
}

func contains(t *testing.T, what, got, want string) {
	t.Helper()
	if (got == "") != (want == "") || !strings.Contains(got, want) {
		t.Errorf("%s = %s\nwant %q", what, got, want)
	}
}
