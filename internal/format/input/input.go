// Package input turns a stored file into UTF-8 text: it unpacks zip and gzip, and decodes
// other encodings. A fault in the file comes out of a reader as a *record.Error, after
// all the good bytes before it. Any other error is the source's, unchanged.
package input

import (
	"bytes"
	"errors"
	"io"

	"github.com/debatch/debatch/internal/format/record"
)

// Head returns the first n bytes of the file, or all of a shorter one.
func Head(src record.Source, n int) ([]byte, error) {
	r, err := src.Open(0)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(io.LimitReader(r, int64(n)))
}

// Through is a source whose text is that of another, once it has passed a filter.
func Through(src record.Source, filter func(io.Reader) (io.Reader, error)) record.Source {
	return record.Source{Name: src.Name, Open: func(offset int64) (io.ReadCloser, error) {
		r, err := src.Open(0)
		if err != nil {
			return nil, err
		}
		filtered, err := filter(r)
		if err != nil {
			return nil, errors.Join(err, r.Close())
		}
		return skip(readCloser{filtered, r}, offset)
	}}
}

// readCloser reads through some layers and closes the file beneath them.
type readCloser struct {
	io.Reader
	io.Closer
}

// skip discards the first offset bytes of a stream that cannot seek. It closes r if it fails.
func skip(r io.ReadCloser, offset int64) (io.ReadCloser, error) {
	if _, err := io.CopyN(io.Discard, r, offset); err != nil && err != io.EOF { //nolint:errorlint // a wrapped EOF is the source's failure
		_ = r.Close()
		return nil, err
	}
	return r, nil
}

// lineCounter knows which line a stream has reached.
type lineCounter struct{ feeds, returns int64 }

func (c *lineCounter) add(text []byte) {
	c.feeds += int64(bytes.Count(text, []byte{'\n'}))
	if c.feeds == 0 {
		c.returns += int64(bytes.Count(text, []byte{'\r'}))
	}
}

// line counts carriage returns only in a file with no line feeds.
func (c *lineCounter) line() int64 {
	if c.feeds == 0 {
		return c.returns + 1
	}
	return c.feeds + 1
}
