package report

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
)

const (
	// cheapCount is the most messages that are read for a count while their batch is moving.
	cheapCount = 2000
	// movingTime is how long after its latest delivery a batch still counts as moving.
	movingTime = 15 * time.Second
)

// Estimate fills in the outline of a big batch that is being delivered, from the counts that the
// workers keep, in a few reads. It reports false if the batch is small or has stopped moving:
// CountMessages is then the way, and is exact.
func (r Reporter) Estimate(ctx context.Context, outline Batch) (_ Batch, ok bool, err error) {
	if (Counts{}).Cost(outline) <= cheapCount || r.NoWorkers != nil && r.NoWorkers() {
		return outline, false, nil
	}
	c := Counts{}.orFirst(outline)
	var delivered amount
	for count, err := range store.Delivering(outline.ID).All(ctx, r.Table) {
		if err != nil {
			return outline, false, err
		}
		delivered.messages += count.Messages
		delivered.records += count.Records
		ok = ok || r.Now().Sub(count.Time) < movingTime
	}
	if !ok {
		return outline, false, nil
	}
	if delivered.messages > c.delivered.messages {
		c.delivered = delivered
	}
	if c.suspended, err = r.suspendedOf(ctx, outline.ID); err != nil {
		return outline, false, err
	}
	b := outline.With(c)
	b.Routes, b.Estimated = nil, true
	return b, true, nil
}

// suspendedOf counts a batch's messages that are suspended, or have a delivery that is.
func (r Reporter) suspendedOf(ctx context.Context, batch string) (suspended amount, err error) {
	keys, err := r.laneKeys(ctx, state.LaneSuspended, 0)
	if err != nil {
		return suspended, err
	}
	var ids []string
	for _, key := range keys {
		if id, isMessage := store.DeliveryID(key); isMessage && strings.HasPrefix(id, batch+"-") {
			ids = append(ids, state.OriginalID(id))
		}
	}
	slices.Sort(ids)
	deliveries, err := store.Deliveries(ctx, r.Table, slices.Compact(ids))
	for _, d := range deliveries {
		if !d.Finished() {
			suspended.add(d)
		}
	}
	return suspended, err
}
