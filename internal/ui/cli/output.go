package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/text/transform"

	"github.com/debatch/debatch/internal/engine/report"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/terminal"
)

// warnf writes to stderr. Users' text in it cannot act on the terminal.
func warnf(format string, args ...any) {
	text, _, _ := transform.String(terminal.Lines(), fmt.Sprintf(format, args...))
	fmt.Fprintln(os.Stderr, "debatch:", text)
}

// table aligns rows of cells, and prints nothing until it is flushed.
type table struct {
	*tabwriter.Writer
	text *bytes.Buffer
}

func newTable() table {
	text := new(bytes.Buffer)
	return table{tabwriter.NewWriter(text, 0, 0, 2, ' ', 0), text}
}

func (t table) Flush() error {
	if err := t.Writer.Flush(); err != nil {
		return err
	}
	_, err := t.text.WriteTo(os.Stdout)
	return err
}

func (t table) row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = cellText(cell)
	}
	fmt.Fprintln(t, strings.TrimRight(strings.Join(texts, "\t"), "\t"))
}

// fields takes names and values in turn, and writes a row for each value that is not empty or zero.
func (t table) fields(pairs ...any) {
	for pair := range slices.Chunk(pairs, 2) {
		if !reflect.ValueOf(pair[1]).IsZero() {
			t.row(pair...)
		}
	}
}

func (t table) events(events []state.Event) {
	for _, e := range events {
		t.row("", e.Time.UTC().Format("2006-01-02T15:04:05.000Z"), e.Kind, report.Details(e))
	}
}

func cellText(cell any) string {
	switch cell := cell.(type) {
	case int:
		return humanize.Comma(int64(cell))
	case int64:
		return humanize.Comma(cell)
	case time.Time:
		if cell.IsZero() {
			return ""
		}
		return cell.UTC().Format(time.RFC3339)
	default:
		return terminal.Text(fmt.Sprint(cell))
	}
}

// count is a number with its noun, such as "80,570 records".
func count[N int | int64](n N, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(int(n), noun, "")
}

func since(began time.Time) string { return time.Since(began).Round(10 * time.Millisecond).String() }

func addJSONFlag(cmd *cobra.Command) *bool { return cmd.Flags().Bool("json", false, "print JSON") }

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func warnOf(f *flow.Flow) {
	for _, warning := range f.Warnings {
		warnf("warning: %s", terminal.Text(warning))
	}
}
