package chunk

import (
	"bytes"
	"io"

	"github.com/debatch/debatch/internal/format"
	"github.com/debatch/debatch/internal/format/record"
)

// render writes an entry's document, given a function that writes its text as the chunks hold it.
func (s Set) render(w io.Writer, e Entry, controls record.Controls, text func(io.Writer) error) error {
	if !format.Rewrites(s.Reading) {
		return text(w)
	}
	if e.Bytes > sharedBytes {
		return format.Render(w, streamed(text), s.Reading, controls)
	}
	var held bytes.Buffer
	if err := text(&held); err != nil {
		return err
	}
	return format.Render(w, record.Source{Open: func(offset int64) (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(held.Bytes()[offset:])), nil
	}}, s.Reading, controls)
}

// streamed is a source that has text written anew for each reader.
func streamed(text func(io.Writer) error) record.Source {
	return record.Source{Open: func(offset int64) (io.ReadCloser, error) {
		r, w := io.Pipe()
		p := pipe{r, make(chan struct{})}
		go func() {
			defer close(p.done)
			w.CloseWithError(text(w))
		}()
		if _, err := io.CopyN(io.Discard, r, offset); err != nil {
			_ = p.Close()
			return nil, err
		}
		return p, nil
	}}
}

// pipe waits for its writer when it is closed, so that no request outlives it.
type pipe struct {
	*io.PipeReader
	done chan struct{}
}

func (p pipe) Close() error {
	err := p.PipeReader.Close()
	<-p.done
	return err
}
