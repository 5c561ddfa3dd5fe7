package split_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/debatch/debatch/internal/split"
	"github.com/debatch/debatch/internal/testkit/formattest"
	"github.com/debatch/debatch/internal/testkit/inputtest"
)

func TestKeys_ThatWereDamagedOnTheirWay(t *testing.T) {
	const head, flow = "item,order\n", "format: csv, key: order"
	for name, c := range map[string]struct {
		flow, rows     string
		want           formattest.Files
		fault, warning string
	}{
		"rounded":              {flow: flow, rows: "nut,A\npin,1.23457E+17\n", fault: "line 3, byte 17: the key \"1.23457E+17\" is a long number that a spreadsheet has rounded"},
		"rounded in one part":  {flow: "format: csv, key: [item, order]", rows: "pin,1E+17\n", fault: "spreadsheet has rounded"},
		"no such number":       {flow: flow, rows: "pin,1E+2\n", want: formattest.Files{"1E%2B2.csv": head + "pin,1E+2\n"}},
		"a zero-width space":   {flow: flow, rows: "nut,A\npin,\u200bA\n", want: formattest.Files{"A.csv": head + "nut,A\npin,\u200bA\n"}},
		"a control character":  {flow: flow, rows: "pin,A\x1d\n", want: formattest.Files{"A%1D.csv": head + "pin,A\x1d\n"}, warning: "cannot be seen"},
		"a character was lost": {flow: flow, rows: "pin,M\ufffd\n", want: formattest.Files{"M%EF%BF%BD.csv": head + "pin,M\ufffd\n"}, warning: "was lost"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			summary, err := split.ToDir(t.Context(), inputtest.File("orders.csv", head+c.rows), formattest.Reading(t, c.flow), dir, split.DirOptions{})
			if c.fault != "" || err != nil {
				if c.fault == "" || !strings.Contains(fmt.Sprint(err), c.fault) {
					t.Fatalf("error = %v, want %q", err, c.fault)
				}
				return
			}
			if got := strings.Join(summary.Warnings, "\n"); (got == "") != (c.warning == "") || !strings.Contains(got, c.warning) {
				t.Errorf("warnings = %q, want %q", got, c.warning)
			}
			if got := formattest.Split(t, head+c.rows, formattest.Reading(t, c.flow)); !maps.Equal(got, c.want) {
				t.Errorf("messages = %q, want %q", got, c.want)
			}
		})
	}
}
