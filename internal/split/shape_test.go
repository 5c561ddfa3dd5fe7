package split

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/debatch/debatch/internal/config"
	"github.com/debatch/debatch/internal/format"
	"github.com/debatch/debatch/internal/testkit/inputtest"
)

const declared = `<?xml version="1.0" encoding="UTF-8"?>` + "\n"

// splitBy returns the files that a flow's keys make of a text, without their usual XML declaration.
func splitBy(t *testing.T, keys, text string) (map[string]string, error) {
	t.Helper()
	dir := t.TempDir()
	path, out := filepath.Join(dir, "debatch.yaml"), filepath.Join(dir, "out")
	if err := os.WriteFile(path, []byte("flows: {f: {"+keys+"}}"), 0o600); err != nil {
		t.Fatal(err)
	}
	flows, err := config.Flags{Config: path}.Load(format.Validate)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := ToDir(t.Context(), inputtest.File("in.xml", text), flows.Flows["f"].Reading, out, DirOptions{}); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(out)
	files := map[string]string{}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(out, entry.Name()))
		if err != nil {
			return nil, err
		}
		files[entry.Name()] = strings.TrimPrefix(string(content), declared)
	}
	return files, err
}

const (
	keyed         = `record: r, key: "@k", `
	a1, b2, a3    = `<r k="A" n="1"/>`, `<r k="B" n="2"/>`, `<r k="A" n="3"/>`
	threeRecords  = `<b>` + a1 + b2 + a3 + `</b>`
	payments      = `<p><h n="3"><sum> 010.30 </sum></h><g><n>2</n><r k="A"><v>0.1</v></r><r k="B"><v>10</v></r></g><g><n>1</n><r k="A"><v>0.15</v><v>0.05</v></r></g></p>`
	paymentTotals = `totals: [{at: h/@n}, {at: h/sum, sum: v}, {at: g/n}]`
)

func TestToDir_ShapesMessages(t *testing.T) {
	type files = map[string]string
	for _, c := range []struct {
		name, keys, text string
		want             files
	}{
		{"a message for each record", keyed + "message: record", threeRecords, files{"A-1.xml": "<b>" + a1 + "</b>", "B-1.xml": "<b>" + b2 + "</b>", "A-2.xml": "<b>" + a3 + "</b>"}},
		{"so many records", "record: r, message: {records: 2}", threeRecords, files{"1.xml": "<b>" + a1 + b2 + "</b>", "2.xml": "<b>" + a3 + "</b>"}},
		{"so many bytes, the envelope included", "record: r, message: {bytes: 78}", threeRecords, files{"1.xml": "<b>" + a1 + b2 + "</b>", "2.xml": "<b>" + a3 + "</b>"}},
		{"one byte fewer", "record: r, message: {bytes: 77}", threeRecords, files{"1.xml": "<b>" + a1 + "</b>", "2.xml": "<b>" + b2 + "</b>", "3.xml": "<b>" + a3 + "</b>"}},
		{
			"no envelope, but its namespaces", "record: r, envelope: none",
			`<b xmlns="d" xmlns:p="1&amp;" xmlns:q="old"><h/><g xmlns:q="2"> <p:r a='1'><q:c/></p:r></g><r xmlns="own" xmlns:p="3"/></b>`,
			files{"1.xml": `<p:r xmlns="d" xmlns:p="1&amp;" xmlns:q="2" a='1'><q:c/></p:r>`, "2.xml": `<r xmlns:q="old" xmlns="own" xmlns:p="3"/>`},
		},
		{"where", keyed + `fields: {n: "@n", none: x}, where: 'int(n) > 1 && none == "" && source == "in.xml"'`, threeRecords, files{"A.xml": "<b>" + a3 + "</b>", "B.xml": "<b>" + b2 + "</b>"}},
		{"part of a key", `record: r, key: [{from: ., match: 'PO-(\d+)'}]`, `<b><r>PO-7/1</r><r>PO-7/2</r></b>`, files{"7.xml": `<b><r>PO-7/1</r><r>PO-7/2</r></b>`}},
		{"totals of the file and of each parent", keyed + paymentTotals, payments, files{
			"A.xml": `<p><h n="2"><sum> 000.30 </sum></h><g><n>1</n><r k="A"><v>0.1</v></r></g><g><n>1</n><r k="A"><v>0.15</v><v>0.05</v></r></g></p>`,
			"B.xml": `<p><h n="1"><sum> 010.00 </sum></h><g><n>1</n><r k="B"><v>10</v></r></g></p>`,
		}},
		{"a count of what is inside records", "record: g, totals: {at: n, count: r}", `<p><g><r/><r/></g><g><r/></g><n>3</n></p>`, files{
			"1.xml": `<p><g><r/><r/></g><n>2</n></p>`, "2.xml": `<p><g><r/></g><n>1</n></p>`,
		}},
		{"totals leave out what is filtered", keyed + `where: key == "B", totals: {at: n}`, `<b><n>3</n>` + a1 + b2 + a3 + `</b>`, files{"B.xml": `<b><n>1</n>` + b2 + `</b>`}},
		{"totals of a header beside its lines", "record: r, key: ../h/@k, message: record, totals: {at: h/@n}", `<b><h k="A" n="2"/><r/><r/><h k="B" n="1"/><r/></b>`, files{
			"A-1.xml": `<b><h k="A" n="1"/><r/></b>`, "A-2.xml": `<b><h k="A" n="1"/><r/></b>`, "B-1.xml": `<b><h k="B" n="1"/><r/></b>`,
		}},
		{"documents in a row", keyed + "roots: many", declared + "<b>" + a1 + "</b>\r\n<!-- -->\uFEFF" + declared + "<c>" + b2 + a3 + "</c><d/>", files{
			"A-1.xml": "<b>" + a1 + "</b>\n", "B-1.xml": "<c>" + b2 + "</c>\n", "A-2.xml": "<c>" + a3 + "</c>\n",
		}},
		{"another encoding", "record: r, output_encoding: windows-1252", `<b><r>é€</r></b>`, files{"1.xml": `<?xml version="1.0" encoding="windows-1252"?>` + "\n<b><r>\xe9\x80</r></b>"}},
		{"a binary file", "format: binary", "\x1f\x8b\x00\xff\r\x1a", files{"1.bin": "\x1f\x8b\x00\xff\r\x1a"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got, err := splitBy(t, c.keys, c.text); err != nil || !maps.Equal(got, c.want) {
				t.Errorf("got %q, %v\nwant %q", got, err, c.want)
			}
		})
	}
}

func TestToDir_RejectsWhatCannotBeShaped(t *testing.T) {
	for _, c := range []struct{ name, keys, text, cause string }{
		{"a wrong sum", keyed + paymentTotals, strings.Replace(payments, "010.30", "010.31", 1), "says 010.31, but the amounts at \"v\" add up to 010.30"},
		{"a parent's wrong count", keyed + paymentTotals, strings.Replace(payments, "<n>1", "<n>2", 1), `the count at "g/n" says 2, but there are 1`},
		{"an amount that is no number", keyed + paymentTotals, strings.Replace(payments, "0.15", "n/a", 1), `"n/a"`},
		{"no total", keyed + "totals: {at: n}", threeRecords, "states no total"},
		{"the wrong kind of file", keyed + "on_empty: reject", `<b><Invoice/></b>`, `"Invoice"`},
		{"a key that does not match", `record: r, key: {from: "@k", match: '(A)'}`, threeRecords, `is "B"`},
		{"a character that the encoding lacks", "record: r, output_encoding: iso-8859-1", `<b><r>€</r></b>`, "U+20AC"},
		{"a where that cannot be worked out", keyed + "where: int(key) > 1", threeRecords, "where cannot be worked out"},
		{"text between documents", keyed + "roots: many", threeRecords + "x" + threeRecords, "where another document should start"},
		{"a last document that is cut short", keyed + "roots: many", threeRecords + "<b>" + a1, "cut short"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if _, err := splitBy(t, c.keys, c.text); err == nil || !strings.Contains(err.Error(), c.cause) {
				t.Errorf("got %v, want %q", err, c.cause)
			}
		})
	}
}
