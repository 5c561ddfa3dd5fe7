package json_test

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/debatch/debatch/internal/format/record"
	"github.com/debatch/debatch/internal/testkit/formattest"
)

// TestMain makes the properties repeatable. -rapid.seed and -rapid.checks explore further.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func value(depth int) *rapid.Generator[any] {
	scalar := rapid.SampledFrom([]any{nil, true, 1.5, -7.0, "", "k", `"],{\`, "é\n😀"})
	if depth == 0 {
		return scalar
	}
	return rapid.OneOf(scalar, rapid.SliceOfN(value(depth-1), 0, 3).AsAny(),
		rapid.MapOfN(rapid.SampledFrom([]string{"k", "r", "a/b", ""}), value(depth-1), 0, 3).AsAny())
}

func TestDocument_EachMessageIsTheDocumentWithItsKeysRecords(t *testing.T) {
	reading := formattest.Reading(t, "format: json, record: /r, key: k")
	reading.Options = []byte(`{"copy": ["a", "z"]}`)
	rapid.Check(t, func(t *rapid.T) {
		envelope := map[string]any{"a": value(2).Draw(t, "before"), "z": value(2).Draw(t, "after")}
		records, byKey := []any{}, map[string][]any{}
		for _, key := range rapid.SliceOfN(rapid.SampledFrom([]string{"A", "B", "C"}), 0, 6).Draw(t, "keys") {
			r := map[string]any{"j": value(2).Draw(t, "value"), "k": key}
			records, byKey[key] = append(records, r), append(byKey[key], r)
		}
		indent := rapid.SampledFrom([]string{"", "\t"}).Draw(t, "indent")
		write := func(records []any) string {
			document := maps.Clone(envelope)
			document["r"] = records
			text, _ := json.Marshal(document)
			if indent != "" {
				text, _ = json.MarshalIndent(document, "", indent)
			}
			return string(text)
		}
		want := formattest.Files{}
		for key, own := range byKey {
			want[key+".json"] = write(own)
		}
		formattest.Scan(t, write(records), reading)
		if got := formattest.Split(t, write(records), reading); !reflect.DeepEqual(got, want) {
			t.Fatalf("messages = %q\nwant %q", got, want)
		}
	})
}

// agreesWithEncodingJSON checks both formats on any text: what they take is JSON, and none of it is lost.
func agreesWithEncodingJSON(t formattest.T, text string) {
	t.Helper()
	plain := utf8.ValidString(text) && !strings.ContainsAny(text, "\ufeff\x1a\x1f")
	for _, keys := range []string{"format: json", "format: json, record: r, key: k/0", "format: jsonl, key: k"} {
		got := formattest.Scan(t, text, formattest.Reading(t, keys+", on_bad_record: set_aside"))
		isDocument := !strings.Contains(keys, "jsonl")
		switch {
		case !plain:
		case got.Fault != nil:
			if keys == "format: json" && strings.HasPrefix(text, "[") && json.Valid([]byte(text)) {
				t.Fatalf("an array was refused: %v", got.Fault)
			}
		case isDocument && (got.Text() != text || !json.Valid([]byte(text))):
			t.Fatalf("%s took %q as %q", keys, text, got.Text())
		case !isDocument && strings.Join(strings.Fields(got.Text()), "") != strings.Join(strings.Fields(text), ""):
			t.Fatalf("the lines of %q are %q", text, got.Text())
		}
		for _, e := range got.Events {
			if e.Kind == record.Record && !isDocument && !json.Valid([]byte(e.Bytes)) {
				t.Fatalf("%q was taken for a record", e.Bytes)
			}
		}
	}
}

func TestScanners_ReadAnyTextTheSameEveryWay(t *testing.T) {
	pieces := rapid.SampledFrom([]string{`{"r":[`, `{"k":[1]},`, `{"k":1}`, `"k":`, "[", "]", "]}", "{", "}", ",", ",", "1", `"é"`, `"`, `\`, " ", "\n", "\r", "\ufeff", "\x1a", "\xff"})
	rapid.Check(t, func(t *rapid.T) {
		start := rapid.SampledFrom([]string{"", "[1,", `{"r":[{"k":[1]},`}).Draw(t, "start")
		agreesWithEncodingJSON(t, start+strings.Join(rapid.SliceOfN(pieces, 0, 10).Draw(t, "text"), ""))
	})
}

func FuzzScanners(f *testing.F) {
	for _, seed := range []string{`{"a":[{}],"r":[{"k":["\u0041"]} , {"k":1,"k":2}],"z":1e9}`, "{\"k\":1}\r\n\n[2]", `[1,"\ud83d",[]]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) { agreesWithEncodingJSON(t, text) })
}
