package format

import (
	"io"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/input"
	"github.com/debatch/debatch/internal/format/record"
	"github.com/debatch/debatch/internal/format/tree"
)

// WriteMember writes a message as it stands inside a merged document: XML as it is, and any other
// format as an element for each record. A fault in the message is a *record.Error.
func WriteMember(w io.Writer, message record.Source, reading flow.Reading) error {
	member := Named(reading.Format).Member
	if member == nil {
		return Records(message, reading, func(value any) error {
			element, err := tree.XMLRecord(value)
			if err != nil {
				return &record.Error{Line: 1, Cause: err.Error()}
			}
			_, err = w.Write(element)
			return err
		})
	}
	return input.Through(message, member).CopyTo(w)
}
