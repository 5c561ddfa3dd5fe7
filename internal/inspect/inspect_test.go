package inspect

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/debatch/debatch/internal/config"
	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format"
	"github.com/debatch/debatch/internal/format/record"
	"github.com/debatch/debatch/internal/terminal"
	"github.com/debatch/debatch/internal/testkit/inputtest"
)

// pasted returns the reading that the report's flow gives once it is in debatch.yaml.
func pasted(t *testing.T, report *Report) flow.Reading {
	t.Helper()
	config, err := config.Parse("debatch.yaml", []byte(report.Flow), format.Validate)
	if err != nil {
		t.Fatalf("%v in:\n%s", err, report.Flow)
	}
	return config.Flows[flowName(report.File)].Reading
}

const orders = `<Batch>
<ProductionOrder unit_id="1" product_id="5" weight="1.5" order_id="7"/>
<ProductionOrder unit_id="2" product_id="5" weight="1.5" order_id="8"/>
<ProductionOrder unit_id="3" product_id="6" weight="2.5" order_id="7" batch_id="1"/>
</Batch>`

func TestFile_ProposesAFlowThatReadsTheFile(t *testing.T) {
	cases := []struct {
		name, file, text string
		hint             flow.Reading
		flags            string
		flat             flow.Flat
		messages         int64
	}{
		{name: "XML, by the id that is named like the record", file: "a.xml", text: orders, flags: "--record ProductionOrder --key '@order_id'", messages: 2},
		{name: "XML in gzip under any name", file: "a", text: inputtest.Gzip("\ufeff" + orders), flags: "--record ProductionOrder --key '@order_id'", messages: 2},
		{name: "a given key stands", file: "a", text: orders, hint: flow.Reading{Types: []flow.Type{{Key: []string{"@unit_id"}}}}, flags: "--record ProductionOrder --key '@unit_id'", messages: 3},
		{
			name: "CSV, by the id that groups and is never missing", file: "a.txt", flags: "--format csv --key 'Order No'", messages: 2,
			text: "Week 3\nLine ID;Customer ID;Date;Order No\n1;c;2024-01-01;7\n2;;2024-01-01;8\n3;c;2024-01-02;7\n",
		},
		{name: "CSV columns of one name", file: "a.csv", text: "id,id\n1,7\n2,7\n3,8\n", flags: "--format csv --key '#2'", messages: 2},
		{name: "CSV with no column that is always there", file: "a.csv", text: "a,b\n1,\n,2\n", flags: "--format csv", messages: 2},
		{name: "a given encoding", file: "a.csv", text: "n\xba_id,a\n1,2\n", hint: flow.Reading{Encoding: "latin1"}, flags: "--format csv --encoding latin1 --key nº_id", messages: 1},
		{name: "rows with no header", file: "a.txt", text: "1\t7\n2\t7\n3\t8\n4\t8\n", flags: "--config debatch.yaml --flow a", messages: 2, flat: flow.Flat{Columns: []string{"column1", "column2"}}},
		{name: "tagged fields", file: "a", text: "H|x\nD|1|7\nD|2|8\nD|3|7\nT|3\n", flags: `--format lines --delimiter '|' --record '^D\|' --key 3`, messages: 2},
		{name: "fixed width", file: "a", text: "H2024\nD001  AB-7  x\nD002  AB-8  x\nD003  AB-7  x\nT3\n", flags: "--format lines --record '^D' --key 7-10", messages: 2},
		{
			name: "sections and addenda", file: "Bank 2024-03.ach", flags: "--config debatch.yaml --flow bank", messages: 2,
			text: "1h\n5a\n6x\n7n\n6y\n8a\n5b\n6x\n6y\n7n\n8b\n9t\n99\n99\n99\n99\n99\n",
			flat: flow.Flat{Addenda: "^7", Trailer: "^9", Sections: []flow.Section{{Start: "^5", End: "^8"}}},
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			src := inputtest.File(c.file, c.text)
			report, err := File(src, int64(len(c.text)), c.hint)
			if err != nil {
				t.Fatal(err)
			}
			if want := "debatch split " + terminal.ShellWord(c.file) + " " + c.flags + " --out out"; report.Command != want {
				t.Errorf("command = %s\nwant      %s", report.Command, want)
			}
			reading := pasted(t, report)
			if !reflect.DeepEqual(reading.Flat, c.flat) {
				t.Errorf("options = %+v, want %+v", reading.Flat, c.flat)
			}
			trial, err := try(src, reading)
			if err != nil || trial.Messages != c.messages || !reflect.DeepEqual(trial, report.Trial) {
				t.Errorf("the pasted flow gives %+v, %v; the report says %+v; want %d messages", trial, err, report.Trial, c.messages)
			}
		})
	}
}

func TestFile_RefusesWhatItCannotRead(t *testing.T) {
	for text, want := range map[string]string{"": "empty", "PK\x03\x04": "zip", "a,b\n\xe9,1\n": "set encoding", "a\n\xe9\n": "set encoding", "<a><b>": "line 1"} {
		_, err := File(inputtest.File("upload", text), int64(len(text)), flow.Reading{})
		if fault, ok := errors.AsType[*record.Error](err); !ok || !strings.Contains(fault.Error(), want) {
			t.Errorf("%q gave %v, want a fault with %q", text, err, want)
		}
	}
}

func written(t *testing.T, name, text string) (*Report, string) {
	t.Helper()
	report, err := File(inputtest.File(name, text), int64(len(text)), flow.Reading{})
	if err != nil {
		t.Fatal(err)
	}
	var b strings.Builder
	if err := report.Write(&b); err != nil {
		t.Fatal(err)
	}
	return report, b.String()
}

func TestWrite_ShowsKeysFlowAndCommand(t *testing.T) {
	report, got := written(t, "orders.csv", "item,order\n,7\nbolt,8\nnut,7\n")
	const want = `orders.csv: csv

COLUMN, LIKELIEST KEY FIRST  DISTINCT  IN RECORDS  EXAMPLES
order                        2         all         "7", "8"
item                         2         2 of 3      "bolt", "nut"

A flow for debatch.yaml:

flows:
  orders:
    format: csv
    key: order
    on_empty: reject

That flow makes 2 messages of 3 records.

To split the file by that flow:

debatch split orders.csv --format csv --key order --out out
`
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	encoded, _ := json.Marshal(report)
	if !strings.Contains(string(encoded), `"format":"csv"`) || !strings.Contains(string(encoded), `"key":["order"],"trial":{"records":3,"messages":2}`) {
		t.Errorf("JSON = %s", encoded)
	}
}

func TestWrite_SaysWhyTheFlowWouldRejectTheFile(t *testing.T) {
	if _, got := written(t, "a.csv", "order,a\n7,x\n8,y,z\n"); !strings.Contains(got, "rejects the file: line 3, byte 12: the row has 3 fields") {
		t.Errorf("got:\n%s", got)
	}
}

func TestWrite_KeepsTheFilesTextFromTheTerminal(t *testing.T) {
	_, got := written(t, "-a\x1b[2J.csv", "Title\x1b[1m\n\"id\x1b[31m\n\u202e\",b\n\x07\u009b,x\n")
	for line := range strings.SplitSeq(got, "\n") {
		if !terminal.Printable(line) {
			t.Errorf("line %q", line)
		}
	}
	if want := `debatch split $'./-a\033[2J.csv' --format csv --key $'id\033[31m\012\342\200\256' --out out`; !strings.Contains(got, want) {
		t.Errorf("got:\n%s", got)
	}
}

func TestFlowYAML_IsReadBackAsTheSameText(t *testing.T) {
	for _, key := range []string{"@id", "no", "NULL", "007", "1e3", "4-11", "a: b", "a #b", "#2", "it's", `"x"`, `^\d`, "[a]", "*", "~", "é", "a\tb", "a\nb", "\x1b", "a\u00a0b", "\U000e0001x"} {
		reading := flow.Reading{Format: flow.CSV, Types: []flow.Type{{Key: []string{key, "b"}}}}
		if got := pasted(t, &Report{File: "no.csv", Flow: flowYAML("no", reading)}).Types[0].Key; got[0] != key {
			t.Errorf("%q is read back as %q", key, got[0])
		}
	}
}

func TestShellWord(t *testing.T) {
	for text, want := range map[string]string{
		"a/b-1.xml": "a/b-1.xml", "": "''", "a b": "'a b'", "it's": `'it'\''s'`, "$(x)": "'$(x)'", "~": "'~'", "*": "'*'", "\xff'": `$'\377\047'`,
	} {
		if got := terminal.ShellWord(text); got != want {
			t.Errorf("terminal.ShellWord(%q) = %s, want %s", text, got, want)
		}
	}
}
