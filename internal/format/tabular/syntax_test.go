package tabular

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/tree"
)

func using(r flow.Reading, options flow.Flat) flow.Reading {
	r.Flat = options
	return r
}

func in(label string, r flow.Reading) flow.Reading {
	r.Encoding = label
	return r
}

func encoded(enc encoding.Encoding, text string) string {
	text, err := enc.NewEncoder().String(text)
	if err != nil {
		panic(err)
	}
	return text
}

func TestScanner_FindsLineEnds(t *testing.T) {
	by := linesBy("^D", "2-2")
	tilde, fixed := using(by, flow.Flat{LineEnd: "~"}), using(by, flow.Flat{RecordLength: 4})
	ebcdic := func(text string) string { return encoded(charmap.CodePage037, text) }
	runCases(t, []readCase{
		{name: "EBCDIC's newline", reading: in("ibm037", by), text: ebcdic("H\u0085D1\u0085D2\u0085D1"), want: docs{"1": "H\u0085D1\u0085D1\u0085", "2": "H\u0085D2\u0085"}},
		{name: "EBCDIC's newline among others", reading: in("ibm037", by), text: ebcdic("D1\r\u0085D2\nD3\u0085"), want: docs{"1": "D1\r\u0085", "2": "D2\n", "3": "D3\u0085"}},
		{name: "EBCDIC's newline in a table", reading: in("ibm037", csvBy("k")), text: ebcdic("a,k\u0085x,1\u0085"), want: docs{"1": "a,k\u0085x,1\u0085"}},
		{name: "EBCDIC's newline after conversion", reading: by, text: "D1\u0085D\u0085", fault: "line 2, byte 4: the record"},
		{name: "an ellipsis read as ISO-8859-1 ends no line", reading: in("latin1", by), text: "D1\x85D2\n", want: docs{"1": "D1\u0085D2\n"}},

		{name: "line_end", reading: tilde, text: "H~D1\nx~D2~D1", want: docs{"1": "H~D1\nx~D1~", "2": "H~D2~"}},
		{name: "line_end and a line break", reading: tilde, text: "D1~\r\nD2~\r\n\r\n\x1a", want: docs{"1": "D1~\r\n", "2": "D2~\r\n"}},
		{name: "line_end missing before the last break", reading: tilde, text: "D1~D2\n", want: docs{"1": "D1~", "2": "D2~"}},
		{name: "line_end of several characters", reading: using(by, flow.Flat{LineEnd: `\n-\n`}), text: "D1\nx\n-\nD2\ny\n-", want: docs{"1": "D1\nx\n-\n", "2": "D2\ny\n-"}},
		{name: "line_end escaped", reading: using(by, flow.Flat{LineEnd: "'", Escape: "?"}), text: "D1?'D3??'D2'", want: docs{"1": "D1?'D3??'", "2": "D2'"}},
		{name: "line_end counts the lines", reading: tilde, text: "D1\n\nx~D~", fault: "line 2, byte 6"},

		{name: "record_length", reading: using(by, flow.Flat{RecordLength: 4, ColumnsIn: "bytes"}), text: "H   D1éD2  D1  ", want: docs{"1": "H   D1éD1  ", "2": "H   D2  "}},
		{name: "record_length and what editors add", reading: fixed, text: "\ufeffD1  D2  \r\n\x1a", want: docs{"1": "D1  ", "2": "D2  \r\n"}},
		{name: "record_length counts the file's bytes", reading: in("utf-16le", using(by, flow.Flat{RecordLength: 6})), text: utf16le("D1xD2y"), want: docs{"1": "D1x", "2": "D2y"}, warning: "set output_encoding"},
		{name: "record_length in EBCDIC knows no line breaks", reading: in("ibm037", fixed), text: ebcdic("D1\n\rD2x\r"), want: docs{"1": "D1\n\r", "2": "D2x\r"}},
		{name: "record_length cut short", reading: fixed, text: "D1  D2", fault: `line 2, byte 4: the last line, "D2", has 2 bytes, and record_length is 4`},
		{name: "record_length longer than the lines", reading: fixed, text: "D1\nD2\nD3", fault: "has a line break after 2 bytes"},
		{name: "record_length within a character", reading: fixed, text: "D1xéD2 ", fault: "byte 4 of the line is within a character"},

		{name: "end-of-file mark on the last row", reading: csvBy("k"), text: "a,k\r\nx,1\r\ny,1\x1a", want: docs{"1": "a,k\r\nx,1\r\ny,1\r\n"}},
		{name: "end-of-file marks after a quote", reading: csvBy("k"), text: "k\n\"1\"\x1a\x1a\n\n", want: docs{"1": "k\n\"1\"\n"}},
		{name: "end-of-file mark on the last line", reading: linesBy(".", "2"), text: "a|1\nb|1\x1a", want: docs{"1": "a|1\nb|1\n"}},
		{name: "end-of-file mark between joined tables", reading: csvBy("k"), text: "a,k\nx,1\n\x1a\ufeffa,k\ny,1\n\x1a", want: docs{"1": "a,k\nx,1\ny,1\n"}},
		{name: "end-of-file mark between joined lines", reading: linesBy(".", "1-1"), text: "1a\n\x1a1b\n\x1a", want: docs{"1": "1a\n1b\n"}},
		{name: "a Ctrl-Z elsewhere is text", reading: csvBy("k"), text: "k,a\n1,\x1a\n1,b\n", want: docs{"1": "k,a\n1,\x1a\n1,b\n"}},
	})

	// Line ends that straddle a step of the search.
	for n := searchStep - 8; n < searchStep+4; n++ {
		line := "D1" + strings.Repeat("x", n)
		for _, c := range []struct {
			reading flow.Reading
			end     string
		}{{by, "\r\n"}, {by, nel}, {using(by, flow.Flat{LineEnd: "<EOL>"}), "<EOL>\r\n"}} {
			if got := scanEveryWay(t, line+c.end+line+c.end, c.reading, 7); len(got.Events) != 2 || got.Events[0].Bytes != line+c.end {
				t.Errorf("lines of %d that end with %q give %d events", len(line), c.end, len(got.Events))
			}
		}
	}
}

func TestLines_CountsColumnsInBytes(t *testing.T) {
	by := linesBy("^D", "6-7")
	inBytes := using(by, flow.Flat{ColumnsIn: "bytes"})
	const text = "Dé  A1 x\nDab  A1 y\n"
	runCases(t, []readCase{
		{name: "of UTF-8", reading: inBytes, text: text, want: docs{"A1": text}},
		{name: "of Shift JIS", reading: in("shift_jis", inBytes), text: encoded(japanese.ShiftJIS, "D山田A1\nDｱb  A1\n"), want: docs{"A1": "D山田A1\nDｱb  A1\n"}, warning: "set output_encoding"},
		{name: "of windows-1252", reading: in("cp1252", inBytes), text: "D\xe9   A1\n", want: docs{"A1": "Dé   A1\n"}, warning: `line 1 ("Dé   A1") has another length`},
		{name: "unsaid", reading: by, text: text, fault: "line 1, byte 0: the records are equal in bytes and not in characters"},
		{name: "unsaid in Shift JIS", reading: in("shift_jis", by), text: encoded(japanese.ShiftJIS, "Dab  A1 x\nD山田A1 x\n"), fault: "line 2, byte 10: the records are equal in bytes"},
		{name: "unsaid, with the key unmoved", reading: linesBy("^D", "2-2"), text: "D1é\nD1ab\n", want: docs{"1": "D1é\nD1ab\n"}},
		{name: "said to be characters", reading: using(by, flow.Flat{ColumnsIn: "characters"}), text: text, want: docs{"1": "Dé  A1 x\n", "A1": "Dab  A1 y\n"}},
		{name: "lines equal in characters raise no doubt", reading: by, text: "Dé   A1\nDab  A1\n", want: docs{"A1": "Dé   A1\nDab  A1\n"}},
	})
}

func TestScanner_ReadsQuotesAndEscapes(t *testing.T) {
	by := csvBy("k")
	const table = "k\ta\tb\n1\t\"Blue\tx\n2\tred\ty\n1\t5\"\tz\n"
	escaped := using(by, flow.Flat{Escape: `\`})
	runCases(t, []readCase{
		{name: "none", reading: using(by, flow.Flat{Quote: "none"}), text: table, want: docs{"1": "k\ta\tb\n1\t\"Blue\tx\n1\t5\"\tz\n", "2": "k\ta\tb\n2\tred\ty\n"}},
		{name: "none unsaid", reading: by, text: table, want: docs{"1": table}, doubt: "runs over lines that look like rows of their own: set quote to none"},
		{name: "said to be quotes", reading: using(by, flow.Flat{Quote: `"`}), text: table, want: docs{"1": table}},
		{name: "none unsaid, and never closed", reading: by, text: "k,a\n1,\"x\n", fault: "set quote to none"},
		{name: "none in lines", reading: using(linesBy(".", "2"), flow.Flat{Quote: "none"}), text: "\"a|1\"|2\n", want: docs{`1"`: "\"a|1\"|2\n"}},
		{name: "single quotes", reading: using(by, flow.Flat{Quote: "'"}), text: "a,k\n'x,\"','1'''\n", want: docs{"1'": "a,k\n'x,\"','1'''\n"}},
		{name: "escaped quote and delimiter", reading: escaped, text: "a,k\n" + `"x\",\\",1\,2` + "\n", want: docs{"1,2": "a,k\n" + `"x\",\\",1\,2` + "\n"}},
		{name: "escaped line break", reading: escaped, text: "a,k\nx\\\ny,1\nz\\\\,\n", fault: "line 4, byte 11: the row"},
		{name: "escape in lines", reading: using(linesBy(".", "2"), flow.Flat{Escape: "?"}), text: "a?|b|1??|c\n", want: docs{"1?": "a?|b|1??|c\n"}},
		{name: "escape unsaid", reading: by, text: "k,a\n" + `1,"a \"b\""`, fault: "set escape"},
	})
}

func TestCSV_TakesADelimiterAtTheEndOfEachRow(t *testing.T) {
	by := csvBy("k")
	runCases(t, []readCase{
		{name: "but not of the header", reading: by, text: "k;a\n1;x;\n2;;\n1;z;\n2;w", want: docs{"1": "k;a\n1;x;\n1;z;\n", "2": "k;a\n2;;\n2;w\n"}},
		{name: "and of the header", reading: by, text: "k,a,\n1,x,\n", want: docs{"1": "k,a,\n1,x,\n"}},
		{name: "with columns", reading: using(by, flow.Flat{Columns: []string{"a", "k"}}), text: "x|1|\n", want: docs{"1": "x|1|\n"}},
		{name: "but no value after it", reading: by, text: "k,a\n1,x,\n1,x,\n1,x,y\n", fault: "line 4, byte 14: the row has 3 fields"},
		{name: "but not of just some", reading: by, text: "a,k,b\nx,1,\nx,y,2,\nx,3,\n", fault: "line 3, byte 11: the row has 4 fields"},
	})
}

func TestScanner_TakesABlankKeyFromTheRecordBefore(t *testing.T) {
	previous := flow.Flat{BlankKey: "previous"}
	by := using(csvBy("k"), previous)
	runCases(t, []readCase{
		{name: "rows", reading: by, text: "k,a\n1,w\n,x\n2,y\n\n,z\n", want: docs{"1": "k,a\n1,w\n,x\n", "2": "k,a\n2,y\n,z\n"}},
		{name: "each part", reading: using(csvBy("k", "a"), previous), text: "k,a\n1,w\n,x\n", want: docs{"1|w": "k,a\n1,w\n", "1|x": "k,a\n,x\n"}},
		{name: "lines", reading: using(linesBy("^D", "2-2"), previous), text: "D1x\nD y\nD\n", want: docs{"1": "D1x\nD y\nD\n"}},
		{name: "not the first", reading: by, text: "k,a\n,x\n", fault: "no good record stands directly before it"},
		{name: "not unsaid", reading: csvBy("k"), text: "k,a\n1,x\n,y\n", fault: "set blank_key to previous"},
		{name: "not past a dropped record", reading: with(by, flow.Reading{Drop: []string{"^2"}, Flat: previous}), text: "k,a\n1,w\n2,x\n,y\n", fault: "line 4"},
		{name: "not into another section", reading: using(linesBy("^D", "2-2"), flow.Flat{BlankKey: "previous", Sections: []flow.Section{{Start: "^S"}}}), text: "S\nD1\nS\nD x\n", fault: "line 4"},
		{
			name: "not past a bad record", reading: with(by, flow.Reading{SetAside: true, Flat: previous}), text: "k,a\n1,w\n2,x,x\n,y\n",
			want: docs{"1": "k,a\n1,w\n"}, setAside: []string{"2,x,x\n", "3 fields", ",y\n", "has no key"},
		},
		{name: "not for a total", reading: by, text: "k,a,n\n1,x,2\n,Total,2\n", fault: "looks like a total"},
	})
}

func TestScanner_KnowsATotalRow(t *testing.T) {
	const table = "k,a,n\n1,x,2\n"
	for _, label := range []string{"Report Total", "TOTAL:", "** Grand total **", "Sub-Total", "Gesamtsumme", "Total général", "ИТОГО", "合計"} {
		runCases(t, []readCase{{name: label, reading: csvBy("k"), text: table + label + ",,EUR 2\n", fault: "looks like a total rather than a record"}})
	}
	for _, row := range []string{"A-1 Total,,2", "Total (3 orders),,2", "Report Total,1 order,2", "Total Wine,,2"} {
		key, _, _ := strings.Cut(row, ",")
		runCases(t, []readCase{{name: row, reading: csvBy("k"), text: table + row + "\n", want: docs{"1": table, key: "k,a,n\n" + row + "\n"}, doubt: "looks like a total"}})
	}
	const longer = table + "1,y,3\n"
	for row, doubt := range map[string]string{
		"Razem,,5": "looks like a total", "End of report,,": "looks like a total", "Record count: 2,,": "looks like a total",
		"Total,all items,5": "looks like a total", "PO-77,,5": "", "Acme,z,5": "", "Acme,z,": "",
		"T,2,5.00": "looks like a total", "EOF,7,000004": "looks like a total", "T,1,5.00": "", "T,z,2": "", "U,2,5": "",
	} {
		key, _, _ := strings.Cut(row, ",")
		runCases(t, []readCase{{name: row, reading: csvBy("k"), text: longer + row + "\n", want: docs{"1": longer, key: "k,a,n\n" + row + "\n"}, doubt: doubt}})
	}
	runCases(t, []readCase{
		{name: "label in the key's column", reading: csvBy("a"), text: table + "3,Total,\n", fault: "looks like a total"},
		{name: "in lines", reading: linesBy(".", "1"), text: "Report Total|2\n", want: docs{"Report Total": "Report Total|2\n"}, doubt: "looks like a total"},
		{name: "not within a word", reading: csvBy("k"), text: "k,a,n\nSummer,,2\n", want: docs{"Summer": "k,a,n\nSummer,,2\n"}},
	})
	for _, word := range totalWords {
		if !mayHoldTotalWord([]byte(word)) || !mayHoldTotalWord([]byte(strings.ToUpper(word))) {
			t.Errorf("the quick test misses %q", word)
		}
	}
}

func TestLines_WarnsOfByteColumnsInLinesOfAnyLength(t *testing.T) {
	runCases(t, []readCase{
		{
			name: "padded in characters", reading: linesBy("^D", "6-7"), text: "DMax A1 x\nDZoë A1 longer\n",
			want: docs{"A1": "DMax A1 x\nDZoë A1 longer\n"},
		},
		{
			name: "padded in bytes", reading: linesBy("^D", "6-7"), text: "DMax A1 x\nDZoëA1 longer\n",
			want: docs{"A1": "DMax A1 x\n", "1": "DZoëA1 longer\n"}, doubt: "only if columns count bytes",
		},
	})
}

func TestLines_LetsNoAddendaTakeARecordUnseen(t *testing.T) {
	by := func(record, addenda string) flow.Reading {
		return using(linesBy(record, "2-2"), flow.Flat{Addenda: addenda})
	}
	runCases(t, []readCase{
		{name: "all of them", reading: by("^P", "."), text: "H\nP1\nx\n", fault: `line 1, byte 0: the line "H" matches addenda`},
		{name: "all of them, from the first line", reading: by("^P", "."), text: "P1\nx\n", fault: "matches record, but addenda matches it too"},
		{name: "all of them, below a header", reading: by("^P", "^[^H]"), text: "H\nx\nP1\n", fault: `line 3, byte 4: the line "P1" matches record, but addenda`},
		{name: "some of them", reading: by("^P", "x"), text: "P1\nx\nP2x\n", want: docs{"1": "P1\nx\nP2x\n"}, doubt: `"P2x" matches record, but addenda matches it too`},
		{name: "a narrower pattern is meant", reading: by(".", "^ "), text: "P1\n x\n", want: docs{"1": "P1\n x\n"}},
		{name: "every other line", reading: by("^P", "*"), text: "H\nh\nP1\nx\ny\nP2\nz\n", want: docs{"1": "H\nh\nP1\nx\ny\n", "2": "H\nh\nP2\nz\n"}},
		{
			name: "every other line, of a dropped record", reading: with(by("^P", "*"), flow.Reading{Drop: []string{"^P2", "^#"}, Flat: flow.Flat{Addenda: "*"}}),
			text: "P1\n#\nx\nP2\ny\nP3\n", fault: `line 5, byte 10: the line "y"`,
		},
		{name: "a key among them", reading: using(linesBy("^P", "^K(.*)"), flow.Flat{Addenda: "*"}), text: "P\nx\nK 7\r\nP\n", fault: "line 4, byte 9: the record \"P\" has no key: none of its lines matches"},
	})
}

func TestRows_NamesEachValue(t *testing.T) {
	var got string
	err := rows(source("k;a;b\n1; x ;\"y\"\"\"\n2\n"), csvBy("k"), func(row any) error {
		got += string(tree.JSON(row))
		return nil
	})
	if want := `{"k":"1","a":" x ","b":"y\""}` + "\n" + `{"k":"2","a":"","b":""}` + "\n"; err != nil || got != want {
		t.Errorf("rows = %s, %v", got, err)
	}
}

func TestLines_DoubtsKeysThatBytesWouldMove(t *testing.T) {
	runCases(t, []readCase{
		{
			name: "every line has a wide character", reading: linesBy("^D", "4-6"), text: "Dé101 a\nDö201 b\n",
			want: docs{"01": "Dé101 a\nDö201 b\n"}, doubt: "fills its columns only if they count bytes",
		},
		{
			name: "the first of ragged lines has one", reading: linesBy("^D", "4-6"), text: "Dé101 a\nDab101 bb\n",
			want: docs{"01": "Dé101 a\n", "101": "Dab101 bb\n"}, doubt: "line 1",
		},
		{
			name: "a pattern counts characters", reading: using(linesBy("^D", "^.{3}(...)"), flow.Flat{ColumnsIn: "bytes"}), text: "Dé101 a\nDab101 b\n",
			want: docs{"01": "Dé101 a\n", "101": "Dab101 b\n"}, doubt: "give its place as columns",
		},
		{name: "columns of characters", reading: linesBy("^D", "4-6"), text: "Déa101 a\nDöb101 b\n", want: docs{"101": "Déa101 a\nDöb101 b\n"}},
	})
}
