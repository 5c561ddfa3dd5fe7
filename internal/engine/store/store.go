// Package store lays the items of package state out in the table.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"

	jsonv2 "github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/state"
)

// Ref is the key of one item of type T, where *T is a state.Item.
type Ref[T any] struct{ port.Key }

func header[T any](item *T) *state.Meta { return any(item).(state.Item).Header() }

// New returns an empty item that can be written only if the key is free.
func (r Ref[T]) New() *T {
	item := new(T)
	header(item).Row = r.Key
	return item
}

// Get reads the item. If there is none, the result is as from New.
func (r Ref[T]) Get(ctx context.Context, table port.Table) (*T, error) {
	items, err := GetAll(ctx, table, []Ref[T]{r})
	if err != nil {
		return nil, err
	}
	return items[0], nil
}

// GetAll is Get for many items at once.
func GetAll[T any](ctx context.Context, table port.Table, refs []Ref[T]) ([]*T, error) {
	if len(refs) == 0 {
		return nil, nil
	}
	keys := make([]port.Key, len(refs))
	for i, ref := range refs {
		keys[i] = ref.Key
	}
	rows, err := table.Get(ctx, keys...)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", keys[0].Partition, err)
	}
	items := make([]*T, len(rows))
	for i, row := range rows {
		row.Key = keys[i]
		if items[i], err = decode[T](row); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// GetEach is GetAll for the items with some ids. at is a function such as Batch or Convoy.
func GetEach[ID, T any](ctx context.Context, table port.Table, ids []ID, at func(ID) Ref[T]) ([]*T, error) {
	refs := make([]Ref[T], len(ids))
	for i, id := range ids {
		refs[i] = at(id)
	}
	return GetAll(ctx, table, refs)
}

// Deliveries reads deliveries by id.
func Deliveries(ctx context.Context, table port.Table, ids []string) ([]*state.Delivery, error) {
	return GetEach(ctx, table, ids, Delivery)
}

// List is a partition of items of type T, in order of their sort keys.
type List[T any] struct{ Partition string }

// At refers to one of the list's items.
func (l List[T]) At(sort string) Ref[T] { return Ref[T]{port.Key{Partition: l.Partition, Sort: sort}} }

// Nth refers to an item in a list that is ordered by number.
func (l List[T]) Nth(n int64) Ref[T] { return l.At(fmt.Sprintf("%019d", n)) }

// All reads the whole list.
func (l List[T]) All(ctx context.Context, table port.Table) iter.Seq2[*T, error] {
	return l.Range(ctx, table, port.Range{})
}

// Range reads the part of the list that r selects; r's partition is ignored.
func (l List[T]) Range(ctx context.Context, table port.Table, r port.Range) iter.Seq2[*T, error] {
	r.Partition = l.Partition
	return func(yield func(*T, error) bool) {
		for row, err := range table.Range(ctx, r) {
			if err != nil {
				yield(nil, fmt.Errorf("read %s: %w", l.Partition, err))
				return
			}
			if item, err := decode[T](row); !yield(item, err) || err != nil {
				return
			}
		}
	}
}

// First returns the list's first item, or nil.
func (l List[T]) First(ctx context.Context, table port.Table) (*T, error) {
	for item, err := range l.Range(ctx, table, port.Range{Limit: 1}) {
		return item, err
	}
	return nil, nil
}

// decoding reads what encoding/json writes. It leaves out that package's first pass over the
// text, which only serves its way of reporting errors, and is twice as fast.
var decoding = jsonv2.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false))

func decode[T any](row port.Item) (*T, error) {
	item := new(T)
	meta := header(item)
	if row.Version > 0 {
		err := jsonv2.Unmarshal(row.Data, item, decoding)
		if meta.Format > state.Format {
			return nil, fmt.Errorf("%s has stored format %d, and this debatch knows up to %d: upgrade it",
				row.Partition, meta.Format, state.Format)
		}
		d, isDelivery := any(item).(*state.Delivery)
		id, ofMessage := DeliveryID(row.Key)
		switch {
		case ofMessage && (err != nil || d.State == ""):
			*d = state.Undecodable(id, row.Data, cmp.Or(err, errors.New("it is empty")))
		case isDelivery && err == nil && meta.Format < state.Format:
			d.Migrate()
		case err != nil:
			return nil, fmt.Errorf("the table's row %s cannot be decoded: restore it from a backup: %w", row.Partition, err)
		}
	}
	meta.Row, meta.Version, meta.Lane, meta.At = row.Key, row.Version, row.Lane, row.At
	return item, nil
}
