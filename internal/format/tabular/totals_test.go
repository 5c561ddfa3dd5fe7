package tabular

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/record"
	"github.com/debatch/debatch/internal/format/shape"
)

func totalled(r flow.Reading, totals ...flow.Total) flow.Reading {
	r.Totals = totals
	return r
}

// checked reads a file to its end with its totals checked, and returns the fault if there is one.
func checked(t *testing.T, text string, reading flow.Reading) string {
	t.Helper()
	s, err := shape.Open(record.Format{Open: New}, source(text), reading, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for err == nil {
		_, err = s.Next()
	}
	return strings.TrimSuffix(err.Error(), "EOF")
}

// restated returns a key's message from a file whose totals are right.
func restated(t *testing.T, text string, reading flow.Reading, key string) string {
	t.Helper()
	if fault := checked(t, text, reading); fault != "" {
		t.Fatal(fault)
	}
	var message strings.Builder
	gathered := scanEveryWay(t, text, reading, 3).messages()[key]
	if err := shape.Render(&message, record.Format{Open: New}, source(gathered), reading, record.Controls{}); err != nil {
		t.Fatal(err)
	}
	return message.String()
}

func TestTotals_AreRestatedInTheFilesOwnForm(t *testing.T) {
	fixed, delimited := linesBy("^D", "2-2"), linesBy("^D", "2")
	cases := []struct {
		name       string
		reading    flow.Reading
		text, want string
	}{
		{
			"padded with zeros", totalled(fixed, flow.Total{At: `^T(\d{2})`}, flow.Total{At: `^T..(\d+)`, Sum: "3-5"}),
			"Da007\nDb995\nDa001\nT031003\n", "Da007\nDa001\nT020008\n",
		},
		{"padded with spaces", totalled(fixed, flow.Total{At: `^H *([\d.]+)`, Sum: "3-7"}), "H  10.50|\nDa 0.25\nDb10.25\n", "H   0.25|\nDa 0.25\n"},
		{"not padded between delimiters", totalled(delimited, flow.Total{At: `^T;(.*)`, Sum: "3"}), "D;a;-0,5\nD;b;20\nT;19,50\n", "D;a;-0,5\nT;-0,50\n"},
		{"a hash that overflows", totalled(fixed, flow.Total{At: `^T(\d{2})`, Sum: "3-4"}), "Da60\nDb70\nDa45\nT75\n", "Da60\nDa45\nT05\n"},
		{
			"of each section, an empty one too",
			totalled(using(fixed, flow.Flat{Sections: []flow.Section{{Start: "^S", End: "^E"}}}), flow.Total{At: `^[ET](\d)`}),
			"S\nDa\nDb\nE2\nS\nE0\nS\nDb\nE1\nS\nDa\nE1\nT4\n", "S\nDa\nE1\nS\nE0\nS\nDa\nE1\nT2\n",
		},
		{
			"in a file whose bytes are not the message's",
			totalled(in("ibm037", using(linesBy("^D", "3-3"), flow.Flat{RecordLength: 4, ColumnsIn: "bytes"})), flow.Total{At: `^T(\d+)`, Sum: "4-4"}),
			encoded(charmap.CodePage037, "Déa1Déb2Dxa4T007"), "Déa1Dxa4T005",
		},
		{
			"in a table's title and last row", totalled(csvBy("k"), flow.Total{At: `^Rows: (\d+)`}, flow.Total{At: `^Total,(.*)`, Sum: "Amount"}),
			"Rows: 3\r\nk,amount\r\na,1.10\r\nb,\"20\"\r\na,\r\nTotal,21.10\r\n", "Rows: 2\r\nk,amount\r\na,1.10\r\na,\r\nTotal,1.10\r\n",
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			if got := restated(t, c.text, c.reading, "a"); got != c.want {
				t.Errorf("message = %q\nwant      %q", got, c.want)
			}
		})
	}
}

func TestTotals_ThatAreWrongRejectTheFile(t *testing.T) {
	sections := using(linesBy("^D", "2-2"), flow.Flat{Sections: []flow.Section{{Start: "^S", End: "^E"}}})
	for want, got := range map[string]string{
		"line 6, byte 13: the count": checked(t, "S\nDa\nE1\nS\nDa\nE2\n", totalled(sections, flow.Total{At: `^E(\d)`})),
		"add up to 3":                checked(t, "k,n\na,1\nb,2\nSum,4\n", totalled(csvBy("k"), flow.Total{At: `^Sum,(.*)`, Sum: "n"})),
		`there is no column "kg"`:    checked(t, "k,n\na,1\n", totalled(csvBy("k"), flow.Total{At: `^Sum,(.*)`, Sum: "kg"})),
		"overlap":                    checked(t, "Da\nT11\n", totalled(sections, flow.Total{At: `^T(\d+)`}, flow.Total{At: `^T(\d)`})),
	} {
		if !strings.Contains(got, want) {
			t.Errorf("fault = %q, want %q", got, want)
		}
	}
}

func TestTotals_MakeEachPieceOfAStandardFileWhole(t *testing.T) {
	byStandard := func(text string) flow.Reading {
		known := recognize([]byte(text))
		reading := totalled(using(linesBy(known.record, known.key), known.options), known.totals...)
		reading.Delimiter = known.delimiter
		return reading
	}
	for name, end := range map[string]string{"NACHA": "\r\n", "NACHA with no line ends": ""} {
		ach := func(filler int, lines ...string) (file string) {
			for _, line := range lines {
				file += fmt.Sprintf("%-94s%s", line, end)
			}
			return file + strings.Repeat(strings.Repeat("9", 94)+end, filler)
		}
		const (
			header = "101 021000021 9876543212605040900A094101"
			credit = "62202100002177               0000000150"
			debit  = "62702100002177               0000000020"
			other  = "62201100001588               0000000200"
		)
		file := ach(8, header,
			"5200", credit, "705", other, debit, "82000000040005300005000000000020000000000350",
			"5220", other, other, "82200000020002200002000000000000000000000400",
			"9000002000002000000060007500007000000000020000000000750")
		want := ach(3, header,
			"5200", credit, "705", debit, "82000000030004200004000000000020000000000150",
			"9000001000001000000030004200004000000000020000000000150")
		if got := restated(t, file, byStandard(file), "77"); got != want {
			t.Errorf("%s: message =\n%s\nwant\n%s", name, got, want)
		}
	}

	const start = "01,BANK,MILL,260504,0900,7,,,2/\n02,MILL,BANK,1,260504,,USD,2/\n03,77,USD,010,-5,,/\n88,015,1,,/\n49,-4,3/\n"
	file := start + "03,88,USD,010,9,,/\n49,9,2/\n98,5,2,7/\n02,MILL,BANK,1,260505,,USD,2/\n03,88,USD,010,9,,/\n49,9,2/\n98,9,1,4/\n99,14,2,13/\n"
	if got, want := restated(t, file, byStandard(file), "77"), start+"98,-4,1,5/\n99,-4,1,7/\n"; got != want {
		t.Errorf("BAI2: message =\n%s\nwant\n%s", got, want)
	}
}

func TestScanner_ReadsFields(t *testing.T) {
	fields := func(r flow.Reading, places ...string) flow.Reading {
		for i, place := range places {
			r.Fields = append(r.Fields, flow.Field{Name: fmt.Sprint("f", i), At: place})
		}
		return r
	}
	table := scanEveryWay(t, "k,a,b\n1,\"x\"\"\",\" y\"\"\"\n2,,\n", fields(csvBy("k"), "B", "#2", "none"), 1)
	lines := scanEveryWay(t, "D|a|b\nN: x \n", fields(using(linesBy("^D"), flow.Flat{Addenda: "^N"}), "3", "1-2", "^N:(.*)", "9-9"), 1)
	for got, want := range map[string]string{
		table.Events[1].Values: `["y\"" "x\"" ""]`, table.Events[2].Values: `["" "" ""]`, lines.Events[0].Values: `["b" "D|" "x" ""]`,
		table.Summary.Warnings[0]: `field f2 is empty: there is no column "none"`,
	} {
		if !strings.HasPrefix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestScanner_ReadsALegacyFileAsItWasRead(t *testing.T) {
	legacy := func(r flow.Reading) flow.Reading {
		r.PinnedAt, r.SetAside = 1, true
		return r
	}
	runCases(t, []readCase{
		{name: "end-of-file mark", reading: legacy(csvBy("k")), text: "k\n1\x1a", want: docs{"1\x1a": "k\n1\x1a\n"}},
		{name: "trailing delimiter", reading: legacy(csvBy("k")), text: "k,a\n1,x,\n", setAside: []string{"1,x,\n", "3 fields"}},
		{name: "total row", reading: legacy(csvBy("k")), text: "k,a,n\nReport Total,,1\n", want: docs{"Report Total": "k,a,n\nReport Total,,1\n"}, warning: "like a total"},
		{name: "byte columns", reading: legacy(linesBy("^D", "4-4")), text: "Déab\nDxyab\n", want: docs{"b": "Déab\n", "a": "Dxyab\n"}},
	})
}
