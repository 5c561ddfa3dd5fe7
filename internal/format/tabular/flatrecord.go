// Package tabular finds the records of CSV files and of files of lines.
//
// Records and kept lines are copied byte for byte, as UTF-8. What is left out is a
// byte-order mark, empty rows, what the flow drops and, with a warning, a CSV file's
// title rows. A last line with no line end is given the file's own.
package tabular

import (
	"encoding/json"
	"fmt"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/lengths"
	"github.com/debatch/debatch/internal/format/record"
)

// Validate reports the first option that has no meaning for the reading's format, or a bad value.
func Validate(reading flow.Reading) error {
	_, err := compile(reading)
	return err
}

// New returns a scanner that starts at checkpoint, or at the start of the file if that is empty.
func New(src record.Source, reading flow.Reading, checkpoint []byte) (record.Scanner, error) {
	s, err := newScanner(src, reading, checkpoint)
	if err != nil {
		return nil, err
	}
	s.strict = !reading.Predates(3)
	switch {
	case reading.Format == flow.CSV:
		s.step = (&csvScanner{scanner: s}).next
	case s.rules.whole:
		s.step = s.nextPiece
	default:
		s.step = newLineScanner(s).next
	}
	return s, nil
}

// stateVersion changes when an older release could no longer go on from a checkpoint.
const stateVersion = 1

// state is all that a scanner remembers. Its JSON is the checkpoint, a stored format.
type state struct {
	Version int    `json:"v"`
	Offset  int64  `json:"offset"` // in the text
	Line    int64  `json:"line"`
	LineEnd string `json:"line_end,omitempty"` // the first in the file

	Delimiter string    `json:"delimiter,omitempty"`
	Records   int64     `json:"records,omitempty"`
	Envelope  int       `json:"envelope,omitempty"` // bytes, of all open scopes
	Header    int       `json:"header,omitempty"`   // lines kept above the records
	Trailer   tally     `json:"trailer,omitzero"`
	Count     *finding  `json:"count,omitempty"`
	Number    *finding  `json:"number,omitempty"`
	Sections  []section `json:"sections,omitempty"` // those that are open
	Shortest  []int     `json:"shortest,omitempty"` // line of each type, in fields or else characters
	NEL       bool      `json:"nel,omitempty"`      // it ends lines
	Previous  [][]byte  `json:"previous,omitempty"` // the parts of the latest key, for blank_key
	InBlock   int       `json:"in_block,omitempty"` // lines in the latest block, unless it is full
	Widths    widths    `json:"widths,omitzero"`
	Taken     tally     `json:"taken,omitzero"`      // addenda that match record too
	Continued bool      `json:"continued,omitempty"` // some addenda do not
	// Lengths has those of each type of record, and then those of the addenda.
	Lengths []lengths.Range `json:"lengths,omitempty"`
	Run     run             `json:"run,omitzero"`
	Several *finding        `json:"several,omitempty"` // the first line, if it seems to hold several records

	Columns []string `json:"columns,omitempty"`
	Titles  []string `json:"titles,omitempty"`
	LeftOut tally    `json:"left_out,omitzero"` // title rows
	Short   tally    `json:"short,omitzero"`    // rows with too few fields
	usual
	// Trailing means that each row ends with a delimiter, and the header does not.
	Trailing bool `json:"trailing,omitempty"`

	Warnings []string `json:"warnings,omitempty"`
}

func decodeState(checkpoint []byte) (state, error) {
	if len(checkpoint) == 0 {
		return state{Version: stateVersion, Line: 1}, nil
	}
	var st state
	if err := json.Unmarshal(checkpoint, &st); err != nil {
		return st, fmt.Errorf("read checkpoint: %w", err)
	}
	if st.Version != stateVersion {
		return st, fmt.Errorf("read checkpoint: it has version %d, and this release reads version %d", st.Version, stateVersion)
	}
	return st, nil
}

// place is a position in the text.
type place struct {
	Line   int64 `json:"line"`
	Offset int64 `json:"offset"`
}

// finding is some text and where it was.
type finding struct {
	place
	Text string `json:"text"`
}

// tally counts lines of one kind, and keeps the start of the first.
type tally struct {
	First finding `json:"first"`
	Count int64   `json:"count"`
}

func (t *tally) add(at place, text []byte) {
	if t.Count++; t.Count == 1 {
		t.First = finding{at, excerpt(text)}
	}
}
