package inspect

import (
	"bytes"
	"io"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/edi"
	"github.com/debatch/debatch/internal/format/input"
	"github.com/debatch/debatch/internal/format/record"
	"github.com/debatch/debatch/internal/inspect/survey"
)

// How much may stand before an interchange: a mailbox's banner, or the head of a mail.
const maxPreambleLines, maxPreambleBytes = 30, 4 << 10

// recognize returns a file's format and the part of it to survey. That is all of it, unless it
// is EDI after some lines of other text, which would otherwise pass for a flat file.
func recognize(src record.Source, hint flow.Reading) (name flow.Format, body record.Source, skipped int, err error) {
	if name, err = survey.Recognize(src, hint); err != nil || name != flow.CSV && name != flow.Lines {
		return name, src, 0, err
	}
	head, err := input.Head(src, maxPreambleBytes)
	var start int64
	for line := range bytes.Lines(head) {
		if start, skipped = start+int64(len(line)), skipped+1; err != nil || skipped > maxPreambleLines || start == int64(len(head)) {
			break
		}
		body = record.Source{Name: src.Name, Open: func(offset int64) (io.ReadCloser, error) { return src.Open(start + offset) }}
		if dialect, err := edi.DialectOf(body, hint.Encoding); dialect != "" || err != nil {
			return dialect, body, skipped, err
		}
	}
	return name, src, 0, err
}
