package tabular_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/debatch/debatch/internal/format"
	"github.com/debatch/debatch/internal/format/tree"
	"github.com/debatch/debatch/internal/testkit/formattest"
	"github.com/debatch/debatch/internal/testkit/inputtest"
)

// converted splits a file, checks each message as a correction is checked, and returns their records as JSON.
func converted(t *testing.T, keys, file string) (records string, foundBytes int) {
	t.Helper()
	reading := formattest.Reading(t, keys)
	outcome := formattest.Scan(t, file, reading)
	if outcome.Fault != nil {
		t.Fatal(outcome.Fault)
	}
	messages := formattest.Split(t, file, reading)
	formattest.CheckRepairs(t, file, reading)
	reading.Found = outcome.Summary.Found
	var got []string
	for _, name := range slices.Sorted(maps.Keys(messages)) {
		message := inputtest.File(name, messages[name])
		err := format.Records(message, reading, func(value any) error {
			got = append(got, strings.TrimSpace(string(tree.JSON(value))))
			return nil
		})
		if err != nil {
			t.Fatalf("%q: %v", messages[name], err)
		}
	}
	return strings.Join(got, " "), len(reading.Found)
}

func TestRecords_AreWhatTheReaderSaw(t *testing.T) {
	for _, c := range []struct{ name, flow, file, want string }{
		{"commas in a semicolon file", "format: csv, key: k, columns: [k, v]", "a;1\nb,c;x\nd;2\n", `{"k":"a","v":"1"} {"k":"b,c","v":"x"} {"k":"d","v":"2"}`},
		{"commas in the header too", "format: csv", "k;v, net\na;1,5\nb;2\n", `{"k":"a","v, net":"1,5"} {"k":"b","v, net":"2"}`},
		{"a sep line", "format: csv, key: k", "sep=:\nk:v\na:1,2\n", `{"k":"a","v":"1,2"}`},
		{"no envelope", "format: csv, key: k, envelope: none, header: '^#', trailer: '^T'", "#1\nk;v\na;1,5\nT\n", `{"k":"a","v":"1,5"}`},
		{"kept titles", "format: csv, key: k, header: '^Plant', trailer: '^End'", "Plant,N,1\nk;v\na;1\nEnd\n", `{"k":"a","v":"1"}`},
		{"a header that has gaps", "format: csv, key: k", "k,,\na,x,y\nb,1,2\n", `{"k":"a","":["x","y"]} {"k":"b","":["1","2"]}`},
		{"a trailing delimiter that one row lacks", "format: csv, key: k", "k,v\na,1,\nb,2,\na,3,\na,4\n", `{"k":"a","v":"1"} {"k":"a","v":"3"} {"k":"a","v":"4"} {"k":"b","v":"2"}`},
		{"a delimiter at the end of each line", "format: csv, key: k", "k,v,\na,,\n", `{"k":"a","v":""}`},
		{"a row that is a total only if it is last", "format: csv, key: k, blank_key: previous", "n,k,v,w\nTotal,1,,\nx,2,y,z\n", `{"n":"Total","k":"1","v":"","w":""} {"n":"x","k":"2","v":"y","w":"z"}`},
		{"blank keys", "format: csv, key: k, blank_key: previous, message: record, envelope: none", "k|v\na|1\n|2,3\n", `{"k":"a","v":"1"} {"k":"","v":"2,3"}`},
		{"quotes and escapes", `format: csv, key: k, quote: "'", escape: '\', envelope: none`, "k;v\na;'1;2'\nb;3\\;4\n", `{"k":"a","v":"1;2"} {"k":"b","v":"3;4"}`},
		{"mixed line ends", "format: csv, key: k, envelope: none", "k,v\ra,1\na,2\ra,3\r", `{"k":"a","v":"1"} {"k":"a","v":"2"} {"k":"a","v":"3"}`},
		{"restated totals", `format: csv, key: k, columns: [k, v], totals: [{at: '^T (\d+)'}]`, "a;1\nb,c;x\nd;2\nT 3\n", `{"k":"a","v":"1"} {"k":"b,c","v":"x"} {"k":"d","v":"2"}`},
		{"lines with commas", "format: lines, record: ^D, key: '2', fields: {v: '3'}", "D;a;1\nD;b;1,2,3\n", `{"v":"1"} {"v":"1,2,3"}`},
		{"lines with no envelope", "format: lines, record: ^D, key: '2', fields: {v: '3'}, header: ^H, trailer: ^T, line_end: '~', envelope: none", "H~D;a;1~D;b;1,2,3~T", `{"v":"1"} {"v":"1,2,3"}`},
		{"a mark that outranks the encoding", "format: lines, record: ., key: 1-1, fields: {v: 4-4}, encoding: latin1, record_length: 4, columns_in: bytes", "\ufeffaé1bé2", `{"v":"1"} {"v":"2"}`},
		{"UTF-16 in bytes", "format: lines, record: ., key: 1-2, fields: {v: 3-4}, record_length: 4, columns_in: bytes", "\xff\xfea\x001\x00b\x002\x00", `{"v":"1"} {"v":"2"}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got, _ := converted(t, c.flow, c.file); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestFound_IsSmallForTheWidestTable(t *testing.T) {
	names := make([]string, 10000)
	for i := range names {
		names[i] = fmt.Sprint("Reading of meter ", i)
	}
	file := strings.Join(names, ",") + "\n" + strings.Repeat("1,", len(names)-1) + "2\n"
	for keys, most := range map[string]int{"format: csv": 100, "format: csv, envelope: none": 40 << 10} {
		if got, size := converted(t, keys, file); size > most || !strings.HasSuffix(got, `"Reading of meter 9999":"2"}`) {
			t.Errorf("%s: %d bytes were found, and the record ends %s", keys, size, got[len(got)-40:])
		}
	}
}
