package json_test

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/debatch/debatch/internal/format"
	"github.com/debatch/debatch/internal/format/record"
	"github.com/debatch/debatch/internal/testkit/formattest"
	"github.com/debatch/debatch/internal/testkit/inputtest"
)

type files = formattest.Files

func TestLines(t *testing.T) {
	const by, aside = "format: jsonl, key: k", "format: jsonl, key: k, on_bad_record: set_aside"
	const a, b = `{"k":"A"}`, `{"k":"B"}`
	both := files{"A.jsonl": a + "\n", "B.jsonl": b + "\n"}
	formattest.Run(t, []formattest.Case{
		{
			Name: "a number and a string are one key", Flow: "format: jsonl, key: o/id",
			File: `{"o":{"id":12345678901234567890}}` + "\n" + `{"n":1.50,"\u006f":{"id":" 1234567890123456789\u0030"}}` + "\n",
			Want: files{"12345678901234567890.jsonl": `{"o":{"id":12345678901234567890}}` + "\n" + `{"n":1.50,"\u006f":{"id":" 1234567890123456789\u0030"}}` + "\n"},
		},
		{Name: "as Windows saves it", Flow: by, File: "\ufeff" + a + "\r\n\r\n \r\n" + b + "\x1a", Want: files{"A.jsonl": a + "\r\n", "B.jsonl": b + "\r\n"}},
		{Name: "a pointer to several arrays", Flow: "format: json, record: /customers/*/orders", Fault: "names several arrays"},
		{Name: "carriage returns", Flow: by, File: a + "\r" + b + "\r", Want: files{"A.jsonl": a + "\r", "B.jsonl": b + "\r"}},
		{Name: "UTF-16", Flow: by, File: inputtest.UTF16(a + "\n" + b), Want: both},
		{Name: "joined files", Flow: by, File: "\ufeff" + a + "\n\ufeff" + b + "\n", Want: both},
		{Name: "gzip", Flow: by, File: inputtest.Gzip(a + "\n" + b), Want: both},
		{Name: "an index and an escaped name", Flow: "format: jsonl, key: a~1b/1", File: `{"a/b":["X","Y"]}`, Want: files{"Y.jsonl": `{"a/b":["X","Y"]}` + "\n"}},
		{
			Name: "types", Flow: "format: jsonl, types: {order: {record: kind=order, key: k}, note: {record: text, key: on}}",
			File: `{"kind":"order","k":1}` + "\n" + `{"text":"x","on":1}` + "\n",
			Want: files{"1.order.jsonl": `{"kind":"order","k":1}` + "\n", "1.note.jsonl": `{"text":"x","on":1}` + "\n"},
		},
		{Name: "where", Flow: by + `, fields: {s: s}, where: 's != "draft"'`, File: a + "\n" + `{"k":"A","s":"draft"}` + "\n" + b, Want: both},
		{Name: "a repeated name", Flow: aside, File: a + "\n" + `{"k":"A","x":{"y":1,"y":2}}` + "\n" + b, Want: both, SetAside: `"line":2,"offset":30,"cause":"an object has the name \"y\" twice`},
		{Name: "a broken line", Flow: aside, File: a + "\n{\"k\":\n" + b, Want: both, SetAside: "stops short"},
		{Name: "empty", Flow: by, File: "\n", Want: files{}, Warning: "no records"},
		{Name: "two values on a line", Flow: by, File: a + b, Fault: "line 1, byte 9: "},
		{Name: "no key", Flow: "format: jsonl, key: o.id", File: `{"o":{"id":1}}`, Fault: `its members are ["o"], and letter case counts; a slash`},
		{Name: "a null key", Flow: by, File: `{"k":null}`, Fault: "null or empty"},
		{Name: "an object as key", Flow: by, File: `{"k":{}}`, Fault: "name a value within it"},
		{Name: "a long key", Flow: by, File: `{"k":"` + strings.Repeat("x", 513) + `"}`, Fault: "limit of 512 bytes"},
		{Name: "no type", Flow: "format: jsonl, record: k=A", File: a + "\n" + b, Fault: "line 2, byte 10: the record that starts"},
		{Name: "a document", Flow: by, File: "[\n" + a + "\n]", Fault: "set format to json"},
		{Name: "another encoding", Flow: by, File: "{\"k\":\"\xe9\"}", Fault: "line 1, byte 6: byte 0xE9"},
		{Name: "JSONPath", Flow: "format: jsonl, key: $.k", Fault: "write the names with slashes"},
		{Name: "no envelope to count in", Flow: "format: jsonl, count: n", Fault: "nothing but records"},
	})
}

func TestDocument(t *testing.T) {
	const by = "format: json, record: /orders, key: k"
	const a, b = `{"k":"A"}`, `{"k":"B"}`
	formattest.Run(t, []formattest.Case{
		{
			Name: "keeps the layout", Flow: by, File: "\ufeff{\r\n \"from\": 1,\r\n \"orders\": [\r\n  " + b + ",\r\n  " + a + " ,\r\n  " + a + "\r\n ],\r\n \"end\": \"]\"\r\n}\r\n\x1a",
			Want: files{
				"A.json": "{\r\n \"from\": 1,\r\n \"orders\": [\r\n  " + a + " ,\r\n  " + a + "\r\n ],\r\n \"end\": \"]\"\r\n}\r\n",
				"B.json": "{\r\n \"from\": 1,\r\n \"orders\": [\r\n  " + b + "\r\n ],\r\n \"end\": \"]\"\r\n}\r\n",
			},
		},
		{Name: "the top-level array", Flow: "format: json, key: .", File: inputtest.UTF16(`[1,2,"1"]`), Want: files{"1.json": `[1,"1"]`, "2.json": "[2]"}},
		{
			Name: "through an array", Flow: "format: json, record: d/1/a~1b, key: k", File: `{"d":[0,{"a/b":[` + a + "," + b + `]},2]}`,
			Want: files{"A.json": `{"d":[0,{"a/b":[` + a + `]},2]}`, "B.json": `{"d":[0,{"a/b":[` + b + `]},2]}`},
		},
		{
			Name: "types", Flow: "format: json, types: {o: {record: /o, key: k}, x: {record: '/e[t=x]', key: k}, y: {record: /e, key: k}}",
			File: `{"o":[` + a + `],"e":[{"t":"y","k":1},{"t":"x","k":1}]}`,
			Want: files{"A.o.json": `{"o":[` + a + `],"e":[]}`, "1.x.json": `{"o":[],"e":[{"t":"x","k":1}]}`, "1.y.json": `{"o":[],"e":[{"t":"y","k":1}]}`},
		},
		{Name: "no envelope", Flow: by + ", message: record, envelope: none", File: `{"orders":[ ` + a + ",\n " + a + "]}", Want: files{"A-1.json": a, "A-2.json": a}},
		{Name: "so many records", Flow: "format: json, message: {records: 2}", File: "[1,2,3,4,5]", Want: files{"1.json": "[1,2]", "2.json": "[3,4]", "3.json": "[5]"}},
		{
			Name: "the first record is set aside", Flow: by + ", on_bad_record: set_aside", File: `{"orders":[{"k":1,"k":2},` + a + ",{}," + a + "]}",
			Want: files{"A.json": `{"orders":[` + a + "," + a + "]}"}, SetAside: `"text":"{}"`,
		},
		{
			Name: "totals", Flow: by + ", totals: [{at: /n}, {at: /sum, sum: l/*/v}]", File: `{"n":2,"orders":[{"k":1,"l":[{"v":0.1},{"v":"0.2"}]},{"k":2,"l":[{"v":7}]}],"sum":"7.30"}`,
			Want: files{"1.json": `{"n":1,"orders":[{"k":1,"l":[{"v":0.1},{"v":"0.2"}]}],"sum":"0.30"}`, "2.json": `{"n":1,"orders":[{"k":2,"l":[{"v":7}]}],"sum":"7.00"}`},
		},
		{Name: "drop", Flow: by + ", drop: [x, 'y', z]", File: `{"x":[{}],"y":1,"orders":[` + a + `],"z":{"a":[]}}`, Want: files{"A.json": `{"orders":[` + a + `]}`}},
		{
			Name: "another encoding", Flow: "format: json, encoding: windows-1252, output_encoding: iso-8859-15", File: "[\"\x80\"]", Want: files{"1.json": "[\"\xa4\"]"},
		},
		{Name: "the wrong pointer", Flow: by, File: `{"Orders":[` + a + "]}", Want: files{}, Warning: `no records at "/orders"; there are arrays of objects at "/Orders"`},
		{Name: "a wrong count", Flow: by + ", count: n", File: `{"orders":[` + a + "],\n\"n\":2}", Fault: `line 2, byte 27: the count at "/n" says "2"`},
		{Name: "cut short", Flow: by, File: "{\"orders\":[\n" + a + ",\n{\"k", Fault: "line 3, byte 26: the JSON stops short"},
		{Name: "a comma too many", Flow: "format: json", File: "[1,\n]", Fault: "this is not JSON"},
		{Name: "the array twice", Flow: by, File: `{"orders":[` + a + `],"orders":[]}`, Fault: `"/orders" twice`},
		{Name: "no array", Flow: by, File: `{"orders":` + a + "}", Fault: "is no array"},
		{Name: "no record", Flow: "format: json", File: a, Fault: "set record"},
		{Name: "lines", Flow: "format: json", File: "[1]\n[2]\n", Fault: "line 2, byte 4: the file goes on"},
		{Name: "empty", Flow: by, File: " ", Fault: "the file is empty"},
		{Name: "too deep", Flow: by, File: strings.Repeat(`{"a":`, 300), Fault: "limit of 256"},
		{Name: "several records with no envelope", Flow: by + ", envelope: none", Fault: "set message: record"},
		{Name: "a total among the records", Flow: by + ", totals: [{at: orders/0/n}]", Fault: "not outside the records"},
	})
}

func TestDocument_GivesFieldsAndTheFilesNumber(t *testing.T) {
	reading := formattest.Reading(t, "format: json, record: r, number: {from: h/no}, fields: {s: s, b: b, o: o, z: z, missing: m}")
	got := formattest.Scan(t, `{"r":[{"s":" é\n","b":true,"o":[1, 2],"z":null}],"h":{"no":"007"}}`, reading)
	if want := []string{"é", "true", "[1, 2]", "", ""}; !slices.Equal(got.Events[1].Fields, want) || got.Summary.Number != "007" {
		t.Errorf("fields = %q, number = %q", got.Events[1].Fields, got.Summary.Number)
	}
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func TestScanners_StopAtTheLimitAndPassOnTheSourcesFailure(t *testing.T) {
	read := func(name string, rest io.Reader) error {
		src := record.Source{Open: func(int64) (io.ReadCloser, error) {
			return io.NopCloser(io.MultiReader(strings.NewReader(`["`+strings.Repeat("x", 1<<17)), rest)), nil
		}}
		scanner, err := format.Open(src, formattest.Reading(t, "format: "+name), nil)
		if err != nil {
			return err
		}
		return record.Each(scanner, func(*record.Event) error { return nil })
	}
	for _, name := range []string{"json", "jsonl"} {
		if fault, ok := errors.AsType[*record.Error](read(name, endless('x'))); !ok || !strings.Contains(fault.Cause, "limit of 32 MiB") {
			t.Errorf("%s: an endless record gave %v", name, fault)
		}
		if err := read(name, iotest.ErrReader(io.ErrUnexpectedEOF)); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("%s: a broken read gave %v", name, err)
		}
	}
}
