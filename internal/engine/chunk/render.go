package chunk

import (
	"bytes"
	"io"

	"github.com/debatch/debatch/internal/format"
	"github.com/debatch/debatch/internal/format/record"
)

// render writes an entry's document, given a function that writes its text as the chunks hold it.
func (s Set) render(w io.Writer, e Entry, text func(io.Writer) error) error {
	if !format.Rewrites(s.Reading) {
		return text(w)
	}
	controls := s.Controls.Of(e.Ordinal)
	if e.Bytes > sharedBytes {
		return format.Render(w, record.Written(text), s.Reading, controls)
	}
	var held bytes.Buffer
	if err := text(&held); err != nil {
		return err
	}
	return format.Render(w, record.Source{Open: func(offset int64) (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(held.Bytes()[offset:])), nil
	}}, s.Reading, controls)
}
