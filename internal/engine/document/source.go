package document

import (
	"context"
	"errors"
	"io"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/format/record"
)

// Source is a stored document as a format reads it, checked.
func Source(ctx context.Context, body outbound.Body) record.Source {
	return sourceOf(func() (io.ReadCloser, error) { return body.Reader(ctx) })
}

// UncheckedSource is Source for a document whose size and checksum are not known.
func UncheckedSource(ctx context.Context, objects port.Objects, doc state.Document) record.Source {
	return sourceOf(func() (io.ReadCloser, error) { return Open(ctx, objects, doc) })
}

func sourceOf(open func() (io.ReadCloser, error)) record.Source {
	return record.Source{Open: func(offset int64) (io.ReadCloser, error) {
		r, err := open()
		if err != nil {
			return nil, err
		}
		if _, err := io.CopyN(io.Discard, r, offset); err != nil {
			return nil, errors.Join(err, r.Close())
		}
		return r, nil
	}}
}
