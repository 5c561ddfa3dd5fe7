package store

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/state"
)

// PartDeliveries reads those of a part's deliveries that exist.
func PartDeliveries(ctx context.Context, table port.Table, part port.Part) ([]*state.Delivery, error) {
	return existing(ctx, table, append(state.MessageIDs(part.Batch, part.From, part.To), part.Messages...))
}

// WithMerged adds the merged messages that some deliveries are members of. A merged message thus
// travels with the part of its last member, and needs no execution of its own.
func WithMerged(ctx context.Context, table port.Table, deliveries []*state.Delivery) ([]*state.Delivery, error) {
	var ids []string
	for _, d := range deliveries {
		isMerged := func(other *state.Delivery) bool { return other.ID == d.MergedInto }
		if d.MergedInto != "" && !slices.Contains(ids, d.MergedInto) && !slices.ContainsFunc(deliveries, isMerged) {
			ids = append(ids, d.MergedInto)
		}
	}
	merged, err := existing(ctx, table, ids)
	return append(deliveries, merged...), err
}

// PartWithMerged is PartDeliveries and then WithMerged.
func PartWithMerged(ctx context.Context, table port.Table, part port.Part) ([]*state.Delivery, error) {
	deliveries, err := PartDeliveries(ctx, table, part)
	if err != nil {
		return nil, err
	}
	return WithMerged(ctx, table, deliveries)
}

func existing(ctx context.Context, table port.Table, ids []string) ([]*state.Delivery, error) {
	deliveries, err := Deliveries(ctx, table, ids)
	return slices.DeleteFunc(deliveries, func(d *state.Delivery) bool { return !d.Exists() }), err
}

const membersPerRead = 100

// EachMember calls do for a merged message's members in order, from an index, until it
// returns false. It returns how many from the first were done. One that has expired counts as done.
func EachMember(ctx context.Context, table port.Table, merged *state.Delivery, from int64, do func(*state.Delivery) (bool, error)) (done int64, err error) {
	list := Members(merged.ID)
	for done = from; done < merged.Merge.Members; {
		var ids []string
		for link, err := range list.Range(ctx, table, port.Range{From: list.Nth(done + 1).Sort, Limit: membersPerRead}) {
			if err != nil {
				return done, err
			}
			ids = append(ids, link.ID)
		}
		if ids == nil {
			return done, fmt.Errorf("the list of the members of %s is %w", merged.ID, port.ErrNotFound)
		}
		members, err := Deliveries(ctx, table, ids)
		if err != nil {
			return done, err
		}
		for _, member := range members {
			if member.Exists() {
				if more, err := do(member); !more || err != nil {
					return done, err
				}
			}
			done++
		}
	}
	return done, nil
}

// DeliveryAt reads the delivery at a position in a convoy. It returns nil if there is none,
// yet or any more.
func DeliveryAt(ctx context.Context, table port.Table, convoy *state.Convoy, position int64) (*state.Delivery, error) {
	return ConfirmedDeliveryAt(ctx, table, new(Tx), convoy, position)
}

// ConfirmedDeliveryAt is DeliveryAt for a transaction that rests on a nil. The write that numbers
// a delivery may show in its convoy first, and must not be taken for one that has expired.
func ConfirmedDeliveryAt(ctx context.Context, table port.Table, tx *Tx, convoy *state.Convoy, position int64) (*state.Delivery, error) {
	id := convoy.First
	if position != 1 || id == "" {
		link, err := Positions(convoy.ConvoyKey).Nth(position).Get(ctx, table)
		if err != nil {
			return nil, err
		}
		if !link.Exists() {
			tx.Confirm(link)
			return nil, nil
		}
		id = link.ID
	}
	d, err := Delivery(id).Get(ctx, table)
	if err != nil || d.Exists() {
		return d, err
	}
	tx.Confirm(d)
	return nil, nil
}

// PositionLinks lists a convoy's deliveries from one position to another, both included.
func PositionLinks(ctx context.Context, table port.Table, convoy *state.Convoy, from, to int64) iter.Seq2[*state.Link, error] {
	return func(yield func(*state.Link, error) bool) {
		if to < from || from == 1 && convoy.First != "" && !yield(&state.Link{ID: convoy.First}, nil) {
			return
		}
		list := Positions(convoy.ConvoyKey)
		list.Range(ctx, table, port.Range{From: list.Nth(from).Sort, To: list.Nth(to).Sort})(yield)
	}
}

// WithCopies returns deliveries, each followed by its copies, and by theirs.
func WithCopies(ctx context.Context, table port.Table, deliveries []*state.Delivery) ([]*state.Delivery, error) {
	var ids []string
	for _, d := range deliveries {
		ids = append(ids, d.CopyIDs()...)
	}
	if ids == nil {
		return deliveries, nil
	}
	copies, err := existing(ctx, table, ids)
	if err == nil {
		copies, err = WithCopies(ctx, table, copies)
	}
	var all []*state.Delivery
	for _, d := range deliveries {
		all = append(all, d)
		for len(copies) > 0 && strings.HasPrefix(copies[0].ID, state.CopyID(d.ID, "")) {
			all, copies = append(all, copies[0]), copies[1:]
		}
	}
	return all, err
}
