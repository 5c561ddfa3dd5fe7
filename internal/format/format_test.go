package format

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/record"
	"github.com/debatch/debatch/internal/testkit/inputtest"
)

var (
	asXML   = flow.Reading{Format: flow.XML, Types: []flow.Type{{Record: "r", Key: []string{"@k"}}}}
	asCSV   = flow.Reading{Format: flow.CSV, Types: []flow.Type{{Key: []string{"k"}}}, Encoding: "latin1"}
	asLines = flow.Reading{Format: flow.Lines, Types: []flow.Type{{Record: "^D", Key: []string{"2-2"}}}, Count: `^T(\d)`, SetAside: true}
)

// keys reads each record with a new scanner, from the checkpoint of the one before.
func keys(text string, reading flow.Reading) (found []string, err error) {
	for checkpoint := []byte(nil); ; {
		scanner, err := Open(inputtest.File("test", text), reading, checkpoint)
		if err != nil {
			return found, err
		}
		event, err := scanner.Next()
		for err == nil && event.Kind != record.Record {
			event, err = scanner.Next()
		}
		if err == nil {
			found = append(found, string(event.Key))
			checkpoint, err = scanner.Checkpoint()
		}
		if err = errors.Join(err, scanner.Close()); err != nil {
			return found, err
		}
	}
}

func TestOpen_ReadsEveryFormatPlainOrInGzip(t *testing.T) {
	for text, reading := range map[string]flow.Reading{
		`<a><r k="é"/><r k="2"/></a>`: asXML,
		"k\n\xe9\n2\n":                asCSV,
		"H\nDé\nD2\nT2\n":             asLines,
	} {
		t.Run(string(reading.Format), func(t *testing.T) {
			for _, file := range []string{text, inputtest.Gzip(text), inputtest.Gzip(text[:3]) + inputtest.Gzip(text[3:])} {
				if got, err := keys(file, reading); !errors.Is(err, io.EOF) || !slices.Equal(got, []string{"é", "2"}) {
					t.Errorf("keys of %q = %q, %v", file, got, err)
				}
			}
			// Long enough that the scanner, not Open, meets the cut.
			archive := inputtest.Gzip(text + strings.Repeat(strings.Repeat(" ", 1023)+"\n", 512))
			_, err := keys(archive[:len(archive)-4], reading)
			if fault, ok := errors.AsType[*record.Error](err); !ok || !strings.Contains(fault.Cause, "gzip archive is cut short") {
				t.Errorf("a cut-short archive gave %v", err)
			}
		})
	}
}

func TestValidate_UsesTheFormatsOwnSyntax(t *testing.T) {
	for _, reading := range []flow.Reading{asXML, asCSV, asLines} {
		if err := Validate(reading); err != nil {
			t.Errorf("%s: %v", reading.Format, err)
		}
	}
	if Validate(flow.Reading{Format: flow.Lines, Types: asXML.Types}) == nil || Validate(flow.Reading{Format: flow.XML, Types: asLines.Types}) == nil {
		t.Error("one format took another's record and key")
	}
}
