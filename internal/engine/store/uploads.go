package store

import (
	"context"
	"slices"

	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/state"
)

// Unadmitted returns those of some uploads that are no batch, earliest first.
func Unadmitted(ctx context.Context, table port.Table, uploads []port.Upload) (unknown []port.Upload, err error) {
	batches, err := GetEach(ctx, table, uploads, func(u port.Upload) Ref[state.Batch] { return Batch(state.BatchID(u)) })
	for i, b := range batches {
		if !b.Exists() {
			unknown = append(unknown, uploads[i])
		}
	}
	slices.SortStableFunc(unknown, func(a, b port.Upload) int { return a.Time.Compare(b.Time) })
	return unknown, err
}
