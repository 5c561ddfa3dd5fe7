package tabular

import (
	"strings"
	"testing"

	"github.com/debatch/debatch/internal/flow"
)

func TestLines_GroupsRecords(t *testing.T) {
	fixed := linesBy("^D", "2-4")
	clean := docs{"é1": "H\nDé1 x\nDé1\nT\n", "B22": "H\nDB22y\nT\n"}
	runCases(t, []readCase{
		{name: "columns count characters", reading: fixed, text: "H\nDé1 x\nDB22y\nDé1\nT\n", want: clean},
		{name: "mark, empty lines and no final line end", reading: fixed, text: "\ufeffH\n\nDé1 x\n \nDB22y\nDé1\n\nT", want: clean},
		{name: "stated encoding", reading: with(fixed, flow.Reading{Encoding: "latin1"}), text: "H\nD\xe91 x\nDB22y\nD\xe91\nT\n\x1a", want: clean},
		{name: "dropped lines", reading: with(fixed, flow.Reading{Drop: []string{"^#"}}), text: "#\nH\nDé1 x\n# page 2\nDB22y\nDé1\nT\n", want: clean},
		{name: "delimiter is found", reading: linesBy("^D", "3"), text: "H\r\nD|a, b|7\r\nD|c|8", want: docs{"7": "H\r\nD|a, b|7\r\n", "8": "H\r\nD|c|8\r\n"}},
		{name: "commas in some records are text", reading: linesBy(".", "1"), text: "7;a,b\n8;c\n", want: docs{"7": "7;a,b\n", "8": "8;c\n"}},
		{name: "quoted fields", reading: linesBy(".", "2"), text: "\"a,b\",\"7\"\"\"\n", want: docs{`7"`: "\"a,b\",\"7\"\"\"\n"}},
		{name: "long delimiter", reading: with(linesBy(".", "2", "1-1"), flow.Reading{Delimiter: "::"}), text: "a:b::7\n", want: docs{"7|a": "a:b::7\n"}},
		{name: "no key", reading: linesBy("^D"), text: "H\nD1\nD1\nT\n", want: docs{"#1": "H\nD1\nT\n", "#2": "H\nD1\nT\n"}},
		{name: "no records", reading: fixed, text: "H\nT\n", warning: "no line matches `^D`; it has 2 lines, starting \"H\""},
		{name: "several trailer lines", reading: fixed, text: "D1\nA\nT\n", want: docs{"1": "D1\nA\nT\n"}, doubt: `"A" is one of several after the last record`},
		{name: "a short last line with no end", reading: fixed, text: "D123 xy123\nD123 123", want: docs{"123": "D123 xy123\nD123 123\n"}, doubt: "probably cut short"},
		{name: "blocks with no line ends", reading: fixed, text: strings.Repeat("D123", 50), want: docs{"123": strings.Repeat("D123", 50) + "\n"}, doubt: "set record_length"},
		{
			name:    "stated header and trailer outrank the record",
			reading: with(linesBy(".", "1-1"), flow.Reading{Count: `^T(\d+)`, NumberAt: `^H(...)`, Flat: flow.Flat{Header: "^H", Trailer: "^T"}}),
			text:    "H 41\na\nb\nT002\nT999\n", want: docs{"a": "H 41\na\nT002\nT999\n", "b": "H 41\nb\nT002\nT999\n"}, number: "41",
		},
		{
			name:    "bad records and stray lines are set aside",
			reading: with(fixed, flow.Reading{SetAside: true, Flat: flow.Flat{Addenda: "^A"}}),
			text:    "H\nD1\nX\nAx\nD\nAd\nD1\nT\n", want: docs{"1": "H\nD1\nD1\nT\n"},
			setAside: []string{"X\nAx\n", "line 3, byte 5", "D\nAd\n", "line 5"},
		},
	})
}

func TestLines_KeepsAddendaAndSectionsWithTheirRecords(t *testing.T) {
	by := func(flat flow.Flat, drop ...string) flow.Reading {
		return with(linesBy("^6", "2-2"), flow.Reading{Flat: flat, Drop: drop})
	}
	bank := by(flow.Flat{Addenda: "^7", Trailer: "^9", Sections: []flow.Section{{Start: "^5", End: "^8"}}})
	nested := by(flow.Flat{Sections: []flow.Section{{Start: "^G", End: "^E"}, {Start: "^S"}}})
	runCases(t, []readCase{
		{
			name: "each key gets only its own", reading: bank,
			text: "1\n5x\n6a\n7a\n\n7aa\n6b\n8x\n5y\n7y\n6b\n7b\n8y\n9\n99",
			want: docs{"a": "1\n5x\n6a\n7a\n7aa\n8x\n9\n99\n", "b": "1\n5x\n6b\n8x\n5y\n7y\n6b\n7b\n8y\n9\n99\n"},
		},
		{name: "a section with no record is envelope", reading: bank, text: "5x\n8x\n5y\n6a\n8y\n9\n", want: docs{"a": "5x\n8x\n5y\n6a\n8y\n9\n"}},
		{
			name: "sections nest, and one with no end lasts until the next", reading: nested,
			text: "H\nG1\nS1\n6a\nS2\n6b\nE1\nG2\nS3\n6a\nE2\nT\n",
			want: docs{"a": "H\nG1\nS1\n6a\nE1\nG2\nS3\n6a\nE2\nT\n", "b": "H\nG1\nS2\n6b\nE1\nT\n"},
		},
		{name: "the trailer ends an open section", reading: by(flow.Flat{Sections: []flow.Section{{Start: "^S"}}}), text: "S1\n6a\nS2\n6b\nT\n", want: docs{"a": "S1\n6a\nT\n", "b": "S2\n6b\nT\n"}},
		{name: "some addenda can be dropped", reading: by(flow.Flat{Addenda: "^7"}, "^7x"), text: "6a\n7x\n7y\n6b\n7x\n", want: docs{"a": "6a\n7y\n", "b": "6b\n"}},

		{name: "cut short in a key", reading: linesBy("^D", "2-5"), text: "D1001 x\nD10", fault: `line 2, byte 8: the last line, "D10", is shorter`},
		{name: "addenda of a dropped record go to no other", reading: by(flow.Flat{Addenda: "^7"}, "^6b"), text: "6a\n6b\n7b\n", fault: `line 3, byte 6: the line "7b" matches addenda, but follows no line`},
		{name: "unexplained line between records", reading: by(flow.Flat{}), text: "1\n6a\n7a\n6b\n9\n", fault: `line 3, byte 5: the line "7a" is not a record, header or trailer`},
		{name: "unexplained line before a stated trailer", reading: bank, text: "1\n6a\nX\n9\n", fault: `line 3, byte 5: the line "X" is not a record`},
		{name: "section cut short", reading: bank, text: "1\n5x\n6a\n", fault: "line 4, byte 8: the section that starts on line 2 has not ended"},
		{name: "section not ended before the next", reading: bank, text: "5x\n6a\n5y\n6b\n8\n9\n", fault: "line 3, byte 6: the section that starts on line 1 has not ended"},
		{name: "end with no start", reading: bank, text: "6a\n8\n9\n", fault: "line 2, byte 3: this line ends a section"},
		{name: "trailer missing", reading: bank, text: "1\n5\n6a\n8\n", fault: "no line that matches trailer `^9`"},
		{name: "two files joined", reading: bank, text: "5\n6a\n8\n9\n5\n6b\n8\n9\n", fault: "line 5, byte 9: the file goes on after its trailer on line 4"},
	})
}

func TestLines_RefusesWithTheCause(t *testing.T) {
	counted := with(linesBy("^D"), flow.Reading{Count: "^T(.*)"})
	headed := with(linesBy("^D"), flow.Reading{Flat: flow.Flat{Header: "^H"}})
	runCases(t, []readCase{
		{name: "record ends before its key", reading: linesBy("^D", "4-6"), text: "D  1\nD\n", fault: `line 2, byte 5: the record "D" has no key: it ends before columns 4-6`},
		{name: "empty field", reading: linesBy("^D", "2"), text: "D|1\nD| |x\n", fault: "there is nothing in field 2"},
		{name: "two delimiters fit", reading: linesBy(".", "1"), text: "1;2,5\n2;3,5\n", fault: `"," or by ";": set delimiter`},
		{name: "no delimiter fits", reading: linesBy(".", "2"), text: "a*b\n", fault: "set delimiter, or give the key as columns"},
		{name: "count differs", reading: counted, text: "D\nD\nT3\n", fault: "line 3, byte 4: the file's count says 3, but it holds 2 records"},
		{name: "count is no number", reading: counted, text: "D\nTx\n", fault: `the count "x" is not a whole number`},
		{name: "count is missing", reading: counted, text: "D\n", fault: "no header or trailer line matches count"},
		{name: "header is missing", reading: headed, text: "D\n", fault: "no line above the records matches header"},
		{name: "second header", reading: headed, text: "H\nD\nH\nD\n", fault: "line 3, byte 4: this line matches header"},
		{name: "line separators", reading: linesBy("^D"), text: "D1\u2028D2\u2028", fault: "U+2028"},
		{name: "bytes that the encoding lacks", reading: with(linesBy("^D"), flow.Reading{Encoding: "us-ascii"}), text: "D\nD\xe9\n", fault: "line 2, byte 3: the bytes here are not valid US-ASCII"},
	})
}

func TestScanner_ReadsTypesAndExpectedCounts(t *testing.T) {
	types := flow.Reading{Format: flow.Lines, Types: []flow.Type{
		{Record: "^O", Key: []string{"2"}, ExpectAt: "3"},
		{Record: "^[OP]", Key: []string{"3"}},
	}}
	got := scanEveryWay(t, "O,7,02\nP,x,7\nO,8,many\n", types, 1)
	if e := got.Events; len(e) != 2 || e[0].Type != 0 || e[0].Key != "7" || e[0].Expect != 2 || e[1].Type != 1 || e[1].Key != "7" {
		t.Errorf("events = %+v", e)
	}
	if got.Fault == nil || !strings.Contains(got.Fault.Error(), `line 3, byte 13: the count at "3" is "many"`) {
		t.Errorf("fault = %v", got.Fault)
	}

	table := csvBy("order")
	table.Types[0].ExpectAt = "parts"
	if e := scanEveryWay(t, "Parts,Order\n3,7\n", table, 1).Events; len(e) != 2 || e[1].Key != "7" || e[1].Expect != 3 {
		t.Errorf("CSV events = %+v", e)
	}
}

func TestWhole_PassesTheFileThrough(t *testing.T) {
	whole := linesBy("")
	runCases(t, []readCase{
		{name: "byte for byte", reading: whole, text: "\ufeffa\r\n\nb\rc", want: docs{"#1": "\ufeffa\r\n\nb\rc"}},
		{name: "even if it is no text", reading: whole, text: "\x00\x89PNG\r\x1a", want: docs{"#1": "\x00\x89PNG\r\x1a"}},
		{name: "as UTF-8", reading: whole, text: utf16le("\ufeffé\n"), want: docs{"#1": "é\n"}},
		{name: "with its number", reading: with(whole, flow.Reading{NumberAt: `^N(\d+)$`}), text: "a\r\nN12\r\n", want: docs{"#1": "a\r\nN12\r\n"}, number: "12"},
		{name: "unless it is empty", reading: whole, fault: "the file is empty"},
	})

	// Neither a character nor a CRLF is split where the first two pieces end.
	big := strings.Repeat("x", pieceSize-1) + "€" + strings.Repeat("x", pieceSize-4) + "\r\nend"
	if got := scanEveryWay(t, big, whole, 70_001); len(got.Events) != 3 || got.messages()["#1"] != big {
		t.Errorf("a big file came in %d pieces, or changed", len(got.Events))
	}
	if got := scanEveryWay(t, big+"\xff", in("utf-8", whole), 70_001); got.Fault == nil || got.Fault.Line != 2 || got.Fault.Offset != int64(len(big)) {
		t.Errorf("fault = %v, want line 2, byte %d", got.Fault, len(big))
	}
}
