package tabular_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/tabular"
	"github.com/debatch/debatch/internal/inspect/survey"
)

func TestTotals_MakeEachPieceOfAStandardFileWhole(t *testing.T) {
	byStandard := func(text string) flow.Reading {
		reading := flow.Reading{Format: flow.Lines}
		if _, err := survey.File(tabular.Source(text), &reading); err != nil {
			t.Fatal(err)
		}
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
		if got := tabular.Restated(t, file, byStandard(file), "77"); got != want {
			t.Errorf("%s: message =\n%s\nwant\n%s", name, got, want)
		}
	}

	const start = "01,BANK,MILL,260504,0900,7,,,2/\n02,MILL,BANK,1,260504,,USD,2/\n03,77,USD,010,-5,,/\n88,015,1,,/\n49,-4,3/\n"
	file := start + "03,88,USD,010,9,,/\n49,9,2/\n98,5,2,7/\n02,MILL,BANK,1,260505,,USD,2/\n03,88,USD,010,9,,/\n49,9,2/\n98,9,1,4/\n99,14,2,13/\n"
	if got, want := tabular.Restated(t, file, byStandard(file), "77"), start+"98,-4,1,5/\n99,-4,1,7/\n"; got != want {
		t.Errorf("BAI2: message =\n%s\nwant\n%s", got, want)
	}
}
