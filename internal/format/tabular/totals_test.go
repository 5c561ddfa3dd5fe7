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
