package report

import (
	"context"
	"iter"

	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
)

// ConvoyMessages describes the messages at a convoy's positions from one to another, both
// included, except those that have expired.
func (r Reporter) ConvoyMessages(ctx context.Context, id string, from, to int64) ([]Message, error) {
	p, err := r.convoyItemsByID(ctx, id)
	from = max(from, 1)
	if err != nil || to < from {
		return nil, err
	}
	return r.linked(ctx, store.PositionLinks(ctx, r.Table, p.convoy, from, to))
}

// Gathered describes a convoy key's messages that have no position yet: those to be merged,
// and those that have yet to join a convoy. It reads up to limit of each kind.
func (r Reporter) Gathered(ctx context.Context, id string, limit int) ([]Message, error) {
	p, err := r.convoyItemsByID(ctx, id)
	if err != nil {
		return nil, err
	}
	var all []Message
	for _, list := range p.listsWithoutPosition() {
		messages, err := r.linked(ctx, list.Range(ctx, r.Table, port.Range{Limit: limit}))
		if err != nil {
			return nil, err
		}
		all = append(all, messages...)
	}
	return all, nil
}

// Members describes up to limit of the messages that are merged into one.
func (r Reporter) Members(ctx context.Context, id string, limit int) ([]Message, error) {
	return r.linked(ctx, store.Members(id).Range(ctx, r.Table, port.Range{Limit: limit}))
}

func (p convoyItems) listsWithoutPosition() []store.List[state.Link] {
	if p.gathering.Open == nil && p.gathering.Taken == p.gathering.Arrived {
		return nil
	}
	lists := []store.List[state.Link]{store.Arrivals(p.key, true), store.Arrivals(p.key, false)}
	if p.gathering.Open == nil {
		return lists
	}
	return append([]store.List[state.Link]{store.Members(p.key.MergedID(p.gathering.Generation))}, lists...)
}

func (r Reporter) linked(ctx context.Context, links iter.Seq2[*state.Link, error]) ([]Message, error) {
	var ids []string
	for link, err := range links {
		if err != nil {
			return nil, err
		}
		ids = append(ids, link.ID)
	}
	deliveries, err := store.PartDeliveries(ctx, r.Table, port.Part{Messages: ids})
	if err != nil {
		return nil, err
	}
	return r.messageViews(ctx, deliveries)
}
