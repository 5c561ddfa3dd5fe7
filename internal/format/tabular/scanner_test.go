package tabular

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/record"
)

func TestValidate_NamesTheOption(t *testing.T) {
	cases := map[string]struct {
		reading flow.Reading
		want    string
	}{
		"record in CSV":           {flow.Reading{Format: flow.CSV, Types: []flow.Type{{Record: "Row"}}}, "record: in a CSV file"},
		"types in CSV":            {flow.Reading{Format: flow.CSV, Types: make([]flow.Type, 2)}, "types: "},
		"addenda in CSV":          {with(csvBy("a"), flow.Reading{Flat: flow.Flat{Addenda: "^7"}}), "are for format: lines"},
		"long CSV delimiter":      {with(csvBy("a"), flow.Reading{Delimiter: "::"}), "delimiter: "},
		"quote as delimiter":      {with(linesBy(".", "1"), flow.Reading{Delimiter: `"`}), "delimiter: "},
		"key not among columns":   {with(csvBy("a"), flow.Reading{Flat: flow.Flat{Columns: []string{"b"}}}), `columns: there is no column "a"`},
		"columns in lines":        {with(linesBy("."), flow.Reading{Flat: flow.Flat{Columns: []string{"b"}}}), "columns is for format: csv"},
		"line_end in CSV":         {using(csvBy("a"), flow.Flat{LineEnd: "~"}), "are for format: lines"},
		"line_end and a length":   {using(linesBy("."), flow.Flat{LineEnd: "~", RecordLength: 9}), "set only one"},
		"long quote":              {using(csvBy("a"), flow.Flat{Quote: "double"}), "quote: "},
		"escape that is a letter": {using(csvBy("a"), flow.Flat{Escape: "n"}), "escape: "},
		"blank_key with no key":   {using(csvBy(), flow.Flat{BlankKey: "previous"}), "blank_key: the flow has no key"},
		"columns in no such unit": {using(linesBy(".", "1-2"), flow.Flat{ColumnsIn: "bits"}), "columns_in: "},
		"bad pattern":             {linesBy("(", "1"), `record: "(" is not a regular expression`},
		"key that is a name":      {linesBy(".", "order"), "key: in format: lines"},
		"columns from zero":       {linesBy(".", "0-3"), "key: "},
		"columns backwards":       {linesBy(".", "5-3"), "key: "},
		"key with no record":      {linesBy("", "1"), "record: without it"},
		"count that is a path":    {with(linesBy("."), flow.Reading{Count: "/Root/Count"}), "count: in a flat file"},
		"section with no start":   {with(linesBy("."), flow.Reading{Flat: flow.Flat{Sections: []flow.Section{{End: "^8"}}}}), "sections: start"},
		"encoding of no such id":  {with(linesBy("."), flow.Reading{Encoding: "klingon"}), "encoding: unknown"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			if err := Validate(c.reading); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("Validate = %v, want %q", err, c.want)
			}
		})
	}
}

// endless repeats some text for ever.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

func followedBy(start string, rest func() io.Reader) record.Source {
	return record.Source{Open: func(int64) (io.ReadCloser, error) {
		return io.NopCloser(io.MultiReader(strings.NewReader(start), rest())), nil
	}}
}

func TestScanner_StopsAtTheLimits(t *testing.T) {
	long := strings.Repeat("x", 1<<16)
	cases := []struct {
		name          string
		reading       flow.Reading
		start, repeat string
		want          string
	}{
		{"line with no end", linesBy("^D"), "D\n", long, "line 2, byte 2: the line is longer than the limit of 32 MiB"},
		{"quote with no end", csvBy("a"), "a\n\"", long + "\n", "line 2, byte 2: the quote that opens here is not closed within the limit of 32 MiB"},
		{"addenda with no end", with(linesBy("^D"), flow.Reading{Flat: flow.Flat{Addenda: "^x"}}), "D\n", long + "\n", "line 1, byte 0: this line and its addenda pass the limit of 32 MiB"},
		{"header with no end", linesBy("^D"), "H\n", long + "\n", "limit of 16 MiB for the envelope"},
		{"trailer with no end", linesBy("^D"), "D\n", long + "\n", "line 2, byte 2: the lines that are not records pass the limit of 16 MiB"},
		{"header row with no end", csvBy("a"), "a,", long, "limit of 256 KiB for a header"},
		{"too many columns", csvBy("a"), "a" + strings.Repeat(",b", maxColumns) + "\n", long, "10001 columns, more than the limit of 10000"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			got, _ := scan(t, followedBy(c.start, func() io.Reader { return &endless{text: c.repeat} }), c.reading, nil)
			if got.Fault == nil || !strings.Contains(got.Fault.Error(), c.want) {
				t.Errorf("fault = %v, want %q", got.Fault, c.want)
			}
		})
	}
}

func TestScanner_DoesNotBlameTheFileForTheSource(t *testing.T) {
	text := "a,b\n" + strings.Repeat(strings.Repeat("1", 500)+",2\n", 1000) + "1,\"2"
	for _, reading := range []flow.Reading{csvBy("a"), linesBy(".", "1"), linesBy("")} {
		s, err := New(followedBy(text, func() io.Reader { return iotest.ErrReader(io.ErrUnexpectedEOF) }), reading, nil)
		for err == nil {
			_, err = s.Next()
		}
		if !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("%+v: err = %v, want the source's", reading.Types, err)
		}
	}
}

func TestNew_GoesOnFromAStoredCheckpoint(t *testing.T) {
	const text = "order;a\n7;x\n8;y"
	stored := `{"v":1,"offset":12,"line":3,"line_end":"\n","delimiter":";","records":1,"envelope":8,"columns":["order","a"]}`
	if got, _ := scan(t, source(text), csvBy("order"), []byte(stored)); len(got.Events) != 1 || got.messages()["8"] != "8;y\n" {
		t.Errorf("outcome = %+v", got)
	}
	if _, err := New(source(text), csvBy("order"), []byte(`{"v":2}`)); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("a later release's checkpoint gave %v", err)
	}
}
