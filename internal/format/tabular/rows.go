package tabular

import (
	"io"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/record"
	"github.com/debatch/debatch/internal/format/tree"
)

// rows visits each record of a CSV message, with a member for each column. Values are unquoted
// and not trimmed. The message needs no key or totals.
func rows(src record.Source, reading flow.Reading, visit func(row any) error) error {
	table := flow.Reading{
		Format: flow.CSV, Delimiter: reading.Delimiter, Flat: reading.Flat,
		IsMessage: true, Found: reading.Found, PinnedAt: reading.PinnedAt,
	}
	// A row that states a total is no record.
	for _, total := range reading.Totals {
		table.Totals = append(table.Totals, flow.Total{At: total.At})
	}
	table.Flat.BlankKey = ""
	s, err := newScanner(src, table, nil)
	if err != nil {
		return err
	}
	if reading.NoEnvelope && len(reading.Flat.Columns) == 0 && s.known.Names == nil {
		_ = s.Close() // it was only opened
		return &record.Error{Line: 1, Cause: "envelope: none has taken away the header row, and the names of the values were not kept: remove that key, or set columns"}
	}
	s.step = (&csvScanner{scanner: s}).next
	var r row
	var c cursor
	return record.EachRecord(s, func(e *record.Event) error {
		c = cursor{syntax: s.syntax, text: e.Bytes, err: io.EOF}
		if err := c.row(&r, s.state.Delimiter[0], len(s.state.Columns)); err != nil {
			return err
		}
		values := make([]string, len(s.state.Columns))
		for i, f := range r.fields {
			values[i] = string(c.unescape(c.text[f.start:f.end], f.quoted, &s.unquoted))
		}
		// A delimiter at the end of each line makes no column.
		n := len(values)
		for n > 0 && s.state.Columns[n-1] == "" && values[n-1] == "" && !reading.Predates(3) {
			n--
		}
		return visit(tree.Row(s.state.Columns[:n], values))
	})
}
