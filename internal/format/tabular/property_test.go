package tabular

import (
	"encoding/csv"
	"flag"
	"os"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"pgregory.net/rapid"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/record"
)

// TestMain makes the properties repeatable. -rapid.seed and -rapid.checks explore further.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func joined(pieces []string, most int) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, most), func(parts []string) string { return strings.Join(parts, "") })
}

func TestCSV_AgreesWithEncodingCSV(t *testing.T) {
	value := joined([]string{"x", "7", "é", "😀", " ", ",", ";", "\t", "|", `"`, "\n"}, 5)
	rapid.Check(t, func(t *rapid.T) {
		width := rapid.IntRange(2, 4).Draw(t, "width")
		at := rapid.IntRange(0, width-1).Draw(t, "key column")
		table := [][]string{[]string{"c0", "c1", "c2", "c3"}[:width]}
		for _, row := range rapid.SliceOfN(rapid.SliceOfN(value, width, width), 1, 8).Draw(t, "rows") {
			row[at] += "k"
			table = append(table, row)
		}
		var file strings.Builder
		w := csv.NewWriter(&file)
		w.Comma, w.UseCRLF = rapid.SampledFrom([]rune(delimiters)).Draw(t, "delimiter"), rapid.Bool().Draw(t, "CRLF")
		if err := w.WriteAll(table); err != nil {
			t.Fatal(err)
		}
		text := file.String()
		if rapid.Bool().Draw(t, "no final line end") {
			text = strings.TrimRight(text, "\r\n")
		}
		if rapid.Bool().Draw(t, "UTF-16") {
			text = utf16le(bom + text)
		}

		got := scanEveryWay(t, text, using(csvBy(table[0][at]), flow.Flat{Quote: `"`}), rapid.IntRange(1, 20).Draw(t, "read size"))
		if got.Fault != nil || len(got.Events) != len(table) {
			t.Fatalf("outcome = %+v, want %d rows", got, len(table))
		}
		for i, e := range got.Events {
			r := csv.NewReader(strings.NewReader(e.Bytes))
			r.Comma = w.Comma
			if rows, err := r.ReadAll(); err != nil || !reflect.DeepEqual(rows, table[i:i+1]) {
				t.Fatalf("event %d holds %q (%v), want %q", i, rows, err, table[i])
			}
			if key := strings.TrimSpace(table[i][at]); i > 0 && strings.ReplaceAll(e.Key, "\r\n", "\n") != key {
				t.Fatalf("event %d has key %q, want %q", i, e.Key, key)
			}
		}
	})
}

func TestCSV_ReadsAnyTextTheSameEveryWay(t *testing.T) {
	soup := joined([]string{"k", "k,v\n", "1,2\n", "a", "é", " ", ",", ",", ";", `"`, `""`, "\n", "\n", "\r\n", "\r", bom, "sep=;\n", "\x1a", "#", "\xff", `\`, "1,2,\n", ",2\n", nel, "Total"}, 30)
	rapid.Check(t, func(t *rapid.T) {
		reading := rapid.SampledFrom([]flow.Reading{
			csvBy("k"), csvBy(), csvBy("v", "#1"),
			with(csvBy("k"), flow.Reading{Drop: []string{"^#"}, Flat: flow.Flat{Columns: []string{"k", "v"}}}),
			with(csvBy("k"), flow.Reading{Encoding: "latin1", Flat: flow.Flat{Trailer: "^#"}}),
		}).Draw(t, "reading")
		reading.Flat.Quote = rapid.SampledFrom([]string{"", "none"}).Draw(t, "quote")
		reading.Flat.Escape = rapid.SampledFrom([]string{"", `\`}).Draw(t, "escape")
		if reading.Keyed() {
			reading.Flat.BlankKey = rapid.SampledFrom([]string{"", "previous"}).Draw(t, "blank key")
		}
		reading.SetAside = rapid.Bool().Draw(t, "set aside")
		text := rapid.SampledFrom([]string{"", "k,v\n"}).Draw(t, "start") + soup.Draw(t, "text")
		scanEveryWay(t, text, reading, rapid.IntRange(1, 9).Draw(t, "read size"))
	})
}

func TestLines_LosesNoLineAndReadsTheSameEveryWay(t *testing.T) {
	soup := joined([]string{"6,a\n", "6,b\r\n", "6,a\n", "6\n", "7\n", "5\n", "8\n", "5\n6,c\n8\n", "4\n", "X\n", "9\n", "\n"}, 14)
	rapid.Check(t, func(t *rapid.T) {
		reading := with(linesBy("^6", "2"), flow.Reading{SetAside: true, Flat: flow.Flat{
			Addenda:  rapid.SampledFrom([]string{"", "^7", "*"}).Draw(t, "addenda"),
			Trailer:  rapid.SampledFrom([]string{"", "", "^9"}).Draw(t, "trailer"),
			Sections: rapid.SampledFrom([][]flow.Section{nil, {{Start: "^5"}}, {{Start: "^4"}, {Start: "^5", End: "^8"}}, {{Start: "^5", End: "^8"}, {Start: "^4"}}}).Draw(t, "sections"),
		}})
		text := soup.Draw(t, "text")
		got := scanEveryWay(t, text, reading, rapid.IntRange(1, 9).Draw(t, "read size"))
		if got.Fault != nil {
			return
		}
		var all string
		var held []bool // for each open scope, whether it has had a record
		for _, e := range got.Events {
			switch all += e.Bytes; e.Kind {
			case record.Open:
				held = append(held, false)
			case record.Close:
				if !held[len(held)-1] {
					t.Fatalf("a scope holds no record: %+v", got.Events)
				}
				held = held[:len(held)-1]
			case record.Record, record.Bad:
				for i := range held {
					held[i] = true
				}
			}
		}
		if len(held) > 0 || !reflect.DeepEqual(strings.Fields(all), strings.Fields(text)) {
			t.Fatalf("%d scopes are open, and the events hold %q", len(held), all)
		}
	})
}

func TestLines_ReadsAnyTextTheSameEveryWay(t *testing.T) {
	soup := joined([]string{"D1|a", "D |é", "Dé|b ", "D", "x", "|", "~", "~\n", "\n", "\r\n", nel, `\`, `"`, "\x1a", bom}, 20)
	rapid.Check(t, func(t *rapid.T) {
		options := rapid.SampledFrom([]flow.Flat{{}, {LineEnd: "~"}, {LineEnd: "~\n"}, {RecordLength: 4}, {RecordLength: 1}}).Draw(t, "ends")
		options.ColumnsIn = rapid.SampledFrom([]string{"", "bytes"}).Draw(t, "columns in")
		options.Escape = rapid.SampledFrom([]string{"", `\`}).Draw(t, "escape")
		options.Quote = rapid.SampledFrom([]string{"", "none"}).Draw(t, "quote")
		options.BlankKey = rapid.SampledFrom([]string{"", "previous"}).Draw(t, "blank key")
		options.Addenda = rapid.SampledFrom([]string{"", "x", "*"}).Draw(t, "addenda")
		reading := using(linesBy("^D", rapid.SampledFrom([]string{"2-2", "3-4", "2", "x(.)"}).Draw(t, "key")), options)
		reading.Delimiter, reading.SetAside = "|", true
		reading.Fields = []flow.Field{{Name: "a", At: "2"}}
		reading.Totals = []flow.Total{{At: "^x(.)", Sum: "2-2"}, {At: "~(~)", Count: "x"}}
		text := soup.Draw(t, "text")
		switch reading.Encoding = rapid.SampledFrom([]string{"", "utf-16le", "ibm037"}).Draw(t, "encoding"); reading.Encoding {
		case "utf-16le":
			text = utf16le(text)
		case "ibm037":
			text = encoded(charmap.CodePage037, strings.ReplaceAll(text, bom, ""))
		}
		scanEveryWay(t, text, reading, rapid.IntRange(1, 9).Draw(t, "read size"))
	})
}

func FuzzScanner(f *testing.F) {
	readings := []flow.Reading{
		csvBy("k"), csvBy(), using(csvBy("k"), flow.Flat{Escape: `\`, BlankKey: "previous"}),
		using(linesBy("^D", "2"), flow.Flat{Addenda: "*", Sections: []flow.Section{{Start: "^5", End: "^8"}}}),
		using(linesBy("^D", "2-3"), flow.Flat{LineEnd: "~"}), using(linesBy("^D", "2-3"), flow.Flat{RecordLength: 4, ColumnsIn: "bytes"}),
	}
	for option := range uint8(2 * len(readings)) {
		f.Add("k,v\n5\nD1,\"é\"\r\n8~D2,b\x1a", option, option)
	}
	f.Fuzz(func(t *testing.T, text string, option, size uint8) {
		reading := readings[int(option/2)%len(readings)]
		reading.SetAside = option%2 == 1
		scanEveryWay(t, text, reading, 1+int(size%16))
	})
}
