package operator

import (
	"context"

	"github.com/debatch/debatch/internal/engine/document"
	"github.com/debatch/debatch/internal/engine/store"
)

// Unpack returns the address of a delivery's document, which it first takes out of its pack if need be.
func (o Operator) Unpack(ctx context.Context, id string) (address string, err error) {
	d, err := store.Delivery(id).Get(ctx, o.Table)
	if err != nil || d.Document == nil {
		return "", err
	}
	return document.Body(o.Objects, *d.Document, d.Syntax).Locate(ctx)
}
