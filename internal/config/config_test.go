package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/debatch/debatch/internal/flow"
)

const everyKey = `flows:
  orders:
    record: Order   # a comment
    key: ["@id", ../Header/Plant]
    format: xml
    encoding: windows-1252
    drop: [/Root/Customers]
    count: /Root/Header/Count
    on_bad_record: set_aside
    duplicates: 7d
    steps:
      - https://erp.example/check
      - map: lambda:to-erp
      - [lambda:reserve, {map: "lambda:price:live"}]
    to: s3://orders/in/
    headers: {Authorization: "secret:erp", X-Plant: 007}
    timeout: 1m30s
    retry: {for: 1d12h, backoff: 2s, max_backoff: 1m, attempts: 9}
    on_failure: continue
    concurrency: {batches: 1, steps: 4}
    notify: dir:events
    keep: forever
    convoy: flow
    number: {name: 'orders-(\d+)', first: 0}

  shipments:
    end: {types: [order, payment], count: Lines, idle: 5m, lifespan: 24h}
    types:
      payment: {record: Payment, key: OrderId}
      order:   {record: Order, key: Id}
    start: order
    merge: Shipment
    concurrency: {to: 10}
    number: {from: /Root/@seq}
`

func mustParse(t *testing.T, text string) *flow.Config {
	t.Helper()
	config, err := Parse("debatch.yaml", []byte(text), nil)
	if err != nil {
		t.Fatal(err)
	}
	return config
}

// oneFlow is a file whose flow f has these lines, the first of them on line 3.
func oneFlow(lines string) string {
	return "flows:\n  f:\n    " + strings.ReplaceAll(lines, "\n", "\n    ") + "\n"
}

func checkEqual(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func checkError(t *testing.T, err error, where, want string) {
	t.Helper()
	if err == nil || !strings.HasPrefix(err.Error(), where) || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error at %q with %q", err, where, want)
	}
}

func TestParse_ReadsEveryKey(t *testing.T) {
	config := mustParse(t, everyKey)
	checkEqual(t, config.Flows["orders"], &flow.Flow{
		Name: "orders",
		Rules: flow.Rules{
			Reading: flow.Reading{
				Format: flow.XML, Types: []flow.Type{{Record: "Order", Key: []string{"@id", "../Header/Plant"}}},
				Encoding: "windows-1252", Drop: []string{"/Root/Customers"}, Count: "/Root/Header/Count",
				SetAside: true, Duplicates: 7 * day,
			},
			Ordering: flow.Ordering{OneConvoy: true, Number: &flow.Number{Name: `orders-(\d+)`}},
		},
		Steps: []flow.Step{
			{{Endpoint: flow.Endpoint{Scheme: flow.HTTP, Target: "https://erp.example/check"}}},
			{{Endpoint: flow.Endpoint{Scheme: flow.Lambda, Target: "to-erp"}, Map: true}},
			{{Endpoint: flow.Endpoint{Scheme: flow.Lambda, Target: "reserve"}}, {Endpoint: flow.Endpoint{Scheme: flow.Lambda, Target: "price:live"}, Map: true}},
		},
		Routes:      flow.OneRoute(flow.Endpoint{Scheme: flow.S3, Target: "orders/in"}),
		Headers:     map[string]string{"Authorization": "secret:erp", "X-Plant": "007"},
		Timeout:     90 * time.Second,
		Retry:       flow.Retry{For: 36 * time.Hour, Backoff: 2 * time.Second, MaxBackoff: time.Minute, Attempts: 9},
		Continue:    true,
		Concurrency: flow.Concurrency{Batches: 1, Steps: 4},
		Notify:      flow.Endpoint{Scheme: "dir", Target: "events"},
	})
	checkEqual(t, config.Flows["shipments"].Rules, flow.Rules{
		Reading: flow.Reading{Format: flow.XML, NumberAt: "/Root/@seq", Types: []flow.Type{
			{Name: "payment", Record: "Payment", Key: []string{"OrderId"}},
			{Name: "order", Record: "Order", Key: []string{"Id"}, ExpectAt: "Lines"},
		}},
		Ordering: flow.Ordering{
			Number: &flow.Number{First: 1}, Start: "order", Merge: "Shipment",
			End: flow.End{Types: []string{"order", "payment"}, CountInStart: true, Idle: 5 * time.Minute, Lifespan: day},
		},
	})
	checkEqual(t, config.Flows["shipments"].Concurrency, flow.Concurrency{To: 10})
	checkEqual(t, len(config.Flows["orders"].Endpoints()), 6)
}

func TestDefault(t *testing.T) {
	checkEqual(t, Default().Flows["production-orders"], &flow.Flow{
		Name:    "production-orders",
		Rules:   flow.Rules{Reading: flow.Reading{Format: flow.XML, Types: []flow.Type{{Record: "ProductionOrder", Key: []string{"@sch_prod_order_id"}}}}},
		Routes:  flow.OneRoute(flow.Endpoint{Scheme: flow.Outbox}),
		Timeout: 30 * time.Second,
		Retry:   flow.Retry{For: 24 * time.Hour, Backoff: time.Second, MaxBackoff: 5 * time.Minute},
		Keep:    90 * day,
	})
	checkEqual(t, mustParse(t, `flows: {production-orders: {record: ProductionOrder, key: "@sch_prod_order_id"}}`), Default())
}

func TestParse_GivesTheSameHoweverTheFileIsSaved(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(everyKey)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"byte-order mark":       "\ufeff" + everyKey,
		"CRLF":                  strings.ReplaceAll(everyKey, "\n", "\r\n"),
		"UTF-16":                utf16,
		"document marker":       "# orders\n---\n" + everyKey,
		"no last line break":    strings.TrimSpace(everyKey),
		"tabs after colons":     strings.ReplaceAll(everyKey, "record: Order ", "record:\tOrder\t"),
		"tabs on an empty line": strings.ReplaceAll(everyKey, "\n\n", "\n\t\n"),
		"tabs before a comment": strings.ReplaceAll(everyKey, "\n\n", "\n\t# next\n"),
		"trailing white space":  strings.ReplaceAll(everyKey, "\n", " \t\n"),
		"capitals in a choice":  strings.ReplaceAll(everyKey, "xml", "XML"),
	} {
		t.Run(name, func(t *testing.T) {
			checkEqual(t, mustParse(t, text), mustParse(t, everyKey))
		})
	}
}

func TestParse_Accepts(t *testing.T) {
	for _, c := range []struct {
		name, lines string
		want        func(*flow.Flow)
	}{
		{"no keys passes files through in one convoy", "", func(*flow.Flow) {}},
		{"a field number as the key", "format: lines\nkey: 03\ndelimiter: '|'", func(f *flow.Flow) {
			f.Reading = flow.Reading{Format: flow.Lines, Delimiter: "|", Types: []flow.Type{{Key: []string{"03"}}}}
			f.Ordering.OneConvoy = false
		}},
		{"the options of flat files", "format: lines\ncolumns: [A, 01]\nheader: ^1\ntrailer: ^9\naddenda: ^7\nsections:\n  - {start: 5, end: 8}\n  - start: ^S", func(f *flow.Flow) {
			f.Reading.Format = flow.Lines
			f.Reading.Flat = flow.Flat{
				Columns: []string{"A", "01"}, Header: "^1", Trailer: "^9", Addenda: "^7",
				Sections: []flow.Section{{Start: "5", End: "8"}, {Start: "^S"}},
			}
		}},
		{"tab by name", "format: csv\ndelimiter: tab", func(f *flow.Flow) { f.Reading.Format, f.Reading.Delimiter = flow.CSV, "\t" }},
		{"a fixed count", "end: {count: 3}", func(f *flow.Flow) { f.Ordering.End.Count = 3 }},
		{"part of a day", "keep: 1.5d", func(f *flow.Flow) { f.Keep = 36 * time.Hour }},
		{"the defaults spelled out", "duplicates: off\nto: outbox\non_failure: stop\nsteps: []", func(*flow.Flow) {}},
		{"a long backoff raises its cap", "retry: {backoff: 1h}", func(f *flow.Flow) { f.Retry.Backoff, f.Retry.MaxBackoff = time.Hour, time.Hour }},
		{"the longest timeout", "timeout: 10m", func(f *flow.Flow) { f.Timeout = 10 * time.Minute }},
	} {
		t.Run(c.name, func(t *testing.T) {
			want := newFlow("f")
			want.Ordering.OneConvoy = true
			c.want(want)
			checkEqual(t, mustParse(t, oneFlow(c.lines)).Flows["f"], want)
		})
	}
}

func TestParse_SharesSettingsThroughAnchors(t *testing.T) {
	config := mustParse(t, "flows:\n  a: &a\n    record: A\n    timeout: &t 5s\n  b:\n    record: B\n    <<: *a\n    keep: *t\n")
	b := config.Flows["b"]
	checkEqual(t, []any{b.Name, b.Reading.Types[0].Record, b.Timeout, b.Keep}, []any{"b", "B", 5 * time.Second, 5 * time.Second})
}

func TestParse_RefusesAFlow(t *testing.T) {
	const two = "types: {a: {record: A, key: K}, b: {record: B, key: K}}\n"
	for _, c := range []struct{ name, lines, line, want string }{
		{"mistyped key", "recod: A", "3", `did you mean "record"?`},
		{"dash for underscore", "on-failure: stop", "3", `did you mean "on_failure"?`},
		{"unknown key", "destination: x", "3", "columns_in, concurrency"},
		{"unknown inner key", "retry:\n  atempts: 3", "4", `"atempts" in retry: did you mean "attempts"?`},
		{"key set twice", "record: A\nrecord: B", "4", "already set at debatch.yaml:3"},
		{"bare attribute", "record: A\nkey: @id", "4", `as in key: "@id"`},
		{"bare bar", "format: csv\ndelimiter: |", "4", "in quotes"},
		{"no value", "record:", "3", "has no value"},
		{"list for one value", "record: [A, B]", "3", "single value"},
		{"unknown format", "format: parquet", "3", "xml, x12, edifact"},
		{"duration without a unit", "timeout: 30", "3", "with its unit"},
		{"negative duration", "timeout: -5s", "3", "with its unit"},
		{"huge duration", "keep: 999999999d", "3", "or the word forever"},
		{"keeping for no time", "keep: 0s", "3", "or the word forever"},
		{"long timeout", "timeout: 11m", "3", "10m or less"},
		{"long scope", "steps: [[lambda:a, lambda:b, lambda:c]]\ntimeout: 4m", "4", "lower timeout to 3m20s"},
		{"cap of zero", "concurrency: {to: 0}", "3", "whole number from 1"},
		{"cap without its kind", "concurrency: 4", "3", "batches, steps, to"},
		{"backoff above its cap", "retry: {backoff: 1m, max_backoff: 1s}", "3", "less than backoff"},
		{"delimiter in XML", "delimiter: ';'", "3", "set format to csv or lines"},
		{"header in XML", "header: ^H", "3", "set format to csv or lines"},
		{"mistyped key of a section", "format: lines\nsections:\n  - sart: ^5", "5", `did you mean "start"?`},
		{"record beside types", two + "record: A", "4", "set it on each type"},
		{"type without a record", "types: {a: {key: K}}", "3", "has no record"},
		{"one type without a key", "types:\n  a: {record: A, key: K}\n  b: {record: B}", "5", "same number"},
		{"types with one record", "types: {a: {record: A}, b: {record: A}}", "3", "same record"},
		{"bad type name", "types: {a b: {record: A}}", "3", "cannot name a type"},
		{"start without types", "start: a", "3", "has no types"},
		{"unknown start", two + "start: zzzz", "4", "use one of a, b"},
		{"unknown end type", two + "end:\n  types:\n    - a\n    - c", "7", `type "c"`},
		{"count path without start", two + "end: {count: Lines}", "4", "set start"},
		{"fractional count", "end: {count: 2.5}", "3", "whole number"},
		{"end without a condition", "end: {types: []}", "3", "no condition"},
		{"blank_fields with no choice", "blank_fields: empty", "3", "has no effect"},
		{"merge without end", "merge: All", "3", "add end"},
		{"merge of lines with no names", "format: lines\nend: {count: 2}\nmerge: All", "5", "add fields"},
		{"merge under an unknown prefix", "end: {count: 2}\nmerge: s:Envelope/s:Body", "4", "namespaces: {s: URI}"},
		{"merge in another encoding", "end: {count: 2}\noutput_encoding: latin1\nmerge: All", "5", "merge makes UTF-8"},
		{"merge under a bad name", "end: {count: 2}\nmerge: a<b", "4", "element's name"},
		{"convoy by key without one", "convoy: key", "3", "needs a key"},
		{"number from nowhere", "number: {first: 2}", "3", "exactly one"},
		{"number from two places", "number: {name: '(1)', from: A}", "3", "exactly one"},
		{"number without a group", `number: {name: '\d+'}`, "3", "0 groups"},
		{"number with a bad pattern", "number: {name: '('}", "3", "regular expression"},
		{"map without a reply", "steps:\n  - lambda:a\n  - map: dir:x", "5", "dir gives none"},
		{"space in an endpoint", "steps:\n  - lambda: a", "4", "no space after its colon"},
		{"nested scope", "steps: [[[lambda:a]]]", "3", "cannot hold another"},
		{"empty scope", "steps: [[]]", "3", "is empty"},
		{"notify to the outbox", "notify: outbox", "3", "only to"},
		{"bad URL", "to: https://u:hunter2@:80/x", "3", "not a valid URL"},
		{"own header", "headers: {debatch-key: hunter2}", "3", "debatch's own"},
		{"bad header name", "headers: {Bearer hunter2: x}", "3", "not a header's name"},
		{"header set twice", "headers: {A: hunter2, a: b}", "3", "set twice"},
		{"line break in a header", `headers: {A: "hunter2\nB: c"}`, "3", "line break"},
		{"variable without a name", `headers: {A: "env: hunter2"}`, "3", "straight after env:"},
		{"bad YAML near a password", "headers: {A: hunter2, B: @}", "3", "not valid YAML"},
		{"tag", "to: !Ref x", "3", "tags"},
		{"alias without an anchor", "to: *x", "3", "no &x"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := Parse("debatch.yaml", []byte(oneFlow(c.lines)), nil)
			checkError(t, err, "debatch.yaml:"+c.line+": ", c.want)
			if err != nil && strings.Contains(err.Error(), "hunter2") {
				t.Errorf("the error shows a password: %v", err)
			}
		})
	}
}

func TestParse_RefusesAFile(t *testing.T) {
	for _, c := range []struct{ name, text, line, want string }{
		{"empty", "# nothing\n", "1", "is empty"},
		{"no flows", "flows:\n", "1", "names of flows"},
		{"mistyped flows", "flow: {a: }", "1", `did you mean "flows"?`},
		{"flow without a name", "flows:\n  record: A", "2", "put a name under flows"},
		{"keys level with the name", "flows:\n  a:\n  record: A", "3", "indent record"},
		{"path as a name", "flows:\n  ../a:", "2", "cannot name a flow"},
		{"long name", "flows:\n  " + strings.Repeat("a", 65) + ":", "2", "1 to 64"},
		{"names that differ in case", "flows:\n  a:\n  A:", "3", "letter case"},
		{"tabs", "flows:\n\ta:\n", "2", "with a tab"},
		{"no-break spaces", "flows:\n\u00a0\u00a0a:\n", "2", "no-break"},
		{"Latin-1", "flows:\n  a: {record: Gr\xf6\xdfe}", "2", "as UTF-8"},
		{"CRLF keeps line numbers", "flows:\r\n\r\n  a:\r\n    # c\r\n    x: 1\r\n", "5", "unknown key"},
		{"two documents", "flows: {a: }\n---\nflows: {b: }", "3", "second YAML document"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := Parse("debatch.yaml", []byte(c.text), nil)
			checkError(t, err, "debatch.yaml:"+c.line+": ", c.want)
		})
	}
}

func TestParse_ReportsTheFormatsFaultAtTheFlow(t *testing.T) {
	fault := errors.New("bad path")
	_, err := Parse("debatch.yaml", []byte(everyKey), func(r flow.Reading) error {
		if r.NumberAt != "" {
			return fault
		}
		return nil
	})
	checkError(t, err, "debatch.yaml:26: ", "flow shipments: bad path")
	checkEqual(t, errors.Is(err, fault), true)
}

func TestLoad(t *testing.T) {
	path := filepath.Join(t.TempDir(), "debatch.yaml")
	_, err := Load(path, nil)
	checkEqual(t, errors.Is(err, fs.ErrNotExist), true)

	config, err := Load(configFile(t, everyKey), nil)
	checkEqual(t, err, nil)
	checkEqual(t, config, mustParse(t, everyKey))
}

func configFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "debatch.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(everyKey))
	f.Add([]byte("flows:\n  a: &a {record: |\n  A}\n  b: {<<: [*a], steps: [- , ? x]}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		config, err := Parse("x", data, nil)
		if err != nil {
			checkError(t, err, "x:", "")
			return
		}
		for _, flow := range config.Flows {
			if !flow.Reading.Keyed() && !flow.Ordering.OneConvoy || flow.Timeout <= 0 {
				t.Errorf("accepted %+v", flow)
			}
		}
	})
}
