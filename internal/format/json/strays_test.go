package json_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/debatch/debatch/internal/testkit/formattest"
)

func TestDocument_OtherRecordsReachNoMessage(t *testing.T) {
	const by, orders = "format: json, record: /orders, key: customer", `"orders":[{"customer":"A"}]`
	const header = `{"meta":{"systems":[{"id":1},{"id":2}]},"parties":[{"id":"X"},{"id":"Y"}],"tags":["a"],"bills":[],` + orders + `,"currencies":[{},{}]}`
	formattest.Run(t, []formattest.Case{
		{Name: "after the records", Flow: by, File: `{` + orders + `,"bills":[{}]}`, Fault: `line 1, byte 38: the array "/bills" holds objects`},
		{Name: "before them", Flow: by + ", on_bad_record: set_aside", File: `{"bills":[{}],` + orders + `}`, Fault: "set copy: /bills"},
		{Name: "with no envelope", Flow: by + ", message: record, envelope: none", File: `{"bills":[{}],` + orders + `}`, Fault: "would be in no message"},
		{Name: "a total for each key", Flow: by, File: `{"totals":[{"customer":"A"},{"customer":"B"}],` + orders + `}`, Fault: `"/totals"`},
		{Name: "very many", Flow: by, File: `{"stock":[{}` + strings.Repeat(",{}", 99) + `],` + orders + `}`, Fault: `"/stock"`},
		{Name: "one with the key", Flow: by, File: `{"claims":[{"customer":"B"}],` + orders + `}`, Fault: `"/claims"`},
		{Name: "under a name that the records share", Flow: "format: json, record: /summary/orders", File: `{"summary":{"bills":[{}],` + orders + `}}`, Fault: `"/summary/bills"`},
		{Name: "another batch", Flow: "format: json, record: /b/0/orders", File: `{"b":[{` + orders + `},{` + orders + `}]}`, Fault: `one element of "/b"`},
		{Name: "copied", Flow: by + ", copy: /plants", File: `{"plants":[{}],` + orders + `}`, Want: files{"A.json": `{"plants":[{}],` + orders + `}`}},
		{Name: "a true header", Flow: by, File: header, Want: files{"A.json": header}},
	})
}

func TestDocument_CopiesWhatNothingShowsToBeRecords(t *testing.T) {
	reading := formattest.Reading(t, "format: json, record: /data, key: id")
	for _, member := range []string{`"errors":[{"id":1},{"id":2}]`, `"pageable":{"sort":{"orders":[{"property":"id"}]}}`, `"balances":[{"n":1}]`} {
		file := `{"data":[{"id":"A"}],` + member + `}`
		if got := formattest.Split(t, file, reading); !reflect.DeepEqual(got, files{"A.json": file}) {
			t.Errorf("messages = %q", got)
		}
		if got := formattest.Scan(t, file, reading).Summary.Warnings; len(got) != 1 {
			t.Errorf("%s: warnings = %q", member, got)
		}
	}
}

func TestDocument_CopiesWhatTheFlowNamesOrAnEarlierReleaseCopied(t *testing.T) {
	const file = `{"orders":[{"k":"A"}],"plants":[{"k":"N"},{"k":"S","halls":[{}]}]}`
	named := formattest.Reading(t, "format: json, record: /orders, key: k")
	begun := named
	named.Options, begun.PinnedAt = []byte(`{"copy": ["plants"]}`), 2
	for _, got := range []files{formattest.Split(t, file, named), formattest.Split(t, file, begun)} {
		if !reflect.DeepEqual(got, files{"A.json": file}) {
			t.Errorf("messages = %q", got)
		}
	}
}

func TestANumberIsOneKeyHoweverItIsWritten(t *testing.T) {
	reading := formattest.Reading(t, "format: jsonl, key: k")
	begun := reading
	begun.PinnedAt = 2
	for written, want := range map[string]string{
		"7.0": "7", "70": "70", "0.7e1": "7", "7E+2": "700", "-0.0": "0", "-7.50": "-7.5", "15e-3": "0.015", `"7.0"`: "7.0",
		"12345678901234567891.0": "12345678901234567891", "1e999999999": "1e999999999",
	} {
		line := `{"k":` + written + "}\n"
		if got := formattest.Scan(t, line, reading).Events[0]; got.Key != want || got.Bytes != line {
			t.Errorf("%s has the key %q, want %q", got.Bytes, got.Key, want)
		}
		if got := formattest.Scan(t, line, begun).Events[0].Key; got != strings.Trim(written, `"`) {
			t.Errorf("in a file that an earlier release began, %s has the key %q", written, got)
		}
	}
}
