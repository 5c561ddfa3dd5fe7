package document

import (
	"context"
	"errors"
	"io"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/format/record"
)

// Source is a stored document as a format reads it, checked.
func Source(ctx context.Context, body outbound.Body) record.Source {
	return record.Source{Open: func(offset int64) (io.ReadCloser, error) {
		r, err := body.Reader(ctx)
		if err != nil {
			return nil, err
		}
		if _, err := io.CopyN(io.Discard, r, offset); err != nil {
			return nil, errors.Join(err, r.Close())
		}
		return r, nil
	}}
}
