package inspect

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/debatch/debatch/internal/inspect/survey"
	"github.com/debatch/debatch/internal/terminal"
)

// How much is printed. The JSON has it all.
const (
	shownCandidates = 12
	shownKeys       = 10
	shownColumns    = 40
)

// Write prints the report for a person. Text from the file cannot act on their terminal.
func (r *Report) Write(w io.Writer) error {
	var b bytes.Buffer
	if r.Unknown != "" {
		_, err := fmt.Fprintf(w, "%s: no flow is suggested, as %s.\n\nIf you know what its records are, add --format and --record to see their keys.\n",
			terminal.Text(r.File), terminal.Text(r.Unknown))
		return err
	}
	fmt.Fprintf(&b, "%s: %s\n", terminal.Text(r.File), strings.TrimSuffix(r.Format+", "+r.Standard, ", "))
	switch {
	case len(r.Candidates) == 0:
		fmt.Fprintln(&b, "\nNothing in it repeats, so it is best passed through whole.")
	case r.Part == "":
		writeKeys(&b, "COLUMN, LIKELIEST KEY FIRST", r.Candidates[0], shownColumns)
	case len(r.Candidates) == 1 && r.Candidates[0].Record == "":
		writeKeys(&b, "PLACE, LIKELIEST KEY FIRST", r.Candidates[0], shownColumns)
	default:
		writeCandidates(&b, strings.ToUpper(r.Part), r.Candidates)
		writeKeys(&b, "LIKELY KEY OF "+terminal.Text(r.Candidates[0].Record), r.Candidates[0], shownKeys)
	}

	if len(r.Candidates) > 1 {
		fmt.Fprintln(&b, "\nTo see the keys of another record, add --record and its name.")
	}

	fmt.Fprintf(&b, "\nA flow for debatch.yaml:\n\n%s\n%s\n", r.Flow, r.Trial.outcome())
	for _, note := range r.Notes {
		fmt.Fprintf(&b, "Note: %s\n", terminal.Text(note))
	}
	for _, warning := range r.Trial.Warnings {
		fmt.Fprintf(&b, "Warning: %s\n", terminal.Text(warning))
	}
	lead := "To split the file by that flow"
	if r.NeedsConfig {
		lead = "Save that flow in debatch.yaml, then split the file"
	}
	fmt.Fprintf(&b, "\n%s:\n\n%s\n", lead, r.Command)
	_, err := b.WriteTo(w)
	return err
}

func (t Trial) outcome() string {
	if t.Fault != nil {
		return "As it stands, that flow rejects the file: " + terminal.Text(t.Fault.Error())
	}
	return fmt.Sprintf("That flow makes %s %s of %s %s.", atLeast(t.Messages, t.Capped), english.PluralWord(int(t.Messages), "message", ""),
		humanize.Comma(t.Records), english.PluralWord(int(t.Records), "record", ""))
}

func atLeast(n int64, capped bool) string {
	if capped {
		return "over " + humanize.Comma(n)
	}
	return humanize.Comma(n)
}

func writeCandidates(b *bytes.Buffer, title string, candidates []survey.Candidate) {
	var rows []string
	for _, c := range candidates {
		rows = append(rows, terminal.Text(c.Record)+"\t"+humanize.Comma(c.Count))
	}
	writeTable(b, title+"\tCOUNT", rows, shownCandidates)
}

func writeKeys(b *bytes.Buffer, title string, c survey.Candidate, most int) {
	var rows []string
	for _, key := range c.Keys {
		present := "all"
		if !usable(c, key) {
			present = humanize.Comma(key.Present) + " of " + humanize.Comma(c.Count)
		}
		var samples []string
		for _, sample := range key.Samples {
			samples = append(samples, strconv.Quote(sample))
		}
		rows = append(rows, strings.Join([]string{terminal.Text(key.Key), atLeast(key.Distinct, key.Capped), present, strings.Join(samples, ", ")}, "\t"))
	}
	writeTable(b, title+"\tDISTINCT\tIN RECORDS\tEXAMPLES", rows, most)
}

func writeTable(b *bytes.Buffer, header string, rows []string, most int) {
	if len(rows) == 0 {
		return
	}
	table := tabwriter.NewWriter(b, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\n%s\n%s\n", header, strings.Join(rows[:min(len(rows), most)], "\n"))
	_ = table.Flush() // a bytes.Buffer does not fail
	if len(rows) > most {
		fmt.Fprintf(b, "and %d more\n", len(rows)-most)
	}
}
