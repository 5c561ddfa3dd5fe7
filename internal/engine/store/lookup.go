package store

import (
	"context"

	"github.com/debatch/debatch/internal/engine/port"
)

// Lookup reads items together, each once however often it is wanted. The zero value is ready.
type Lookup[T any] struct {
	// Items has nil for an item that has not been read.
	Items  map[Ref[T]]*T
	unread []Ref[T]
}

// Want adds an item to the next Read.
func (l *Lookup[T]) Want(ref Ref[T]) {
	if l.Items == nil {
		l.Items = map[Ref[T]]*T{}
	}
	if _, wanted := l.Items[ref]; !wanted {
		l.unread, l.Items[ref] = append(l.unread, ref), nil
	}
}

// Read makes one request, or none if nothing new is wanted.
func (l *Lookup[T]) Read(ctx context.Context, table port.Table) error {
	items, err := GetAll(ctx, table, l.unread)
	for i, item := range items {
		l.Items[l.unread[i]] = item
	}
	l.unread = nil
	return err
}
