package task

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
)

const (
	maxListed     = 100_000
	itemsPerRound = 500
)

// EachRound gives do the items that are in a lane up to a horizon, some at a time, until they
// or the task's time run out. A failure does not stop later rounds; the first is returned.
func (env *Env) EachRound(ctx context.Context, lane port.Lane, until time.Time, do func([]state.Item) error) error {
	budget := env.Budget(ctx)
	// All are listed first, because do may move an item further down the lane.
	// A sole process sweeps a whole lane only when it starts or is idle, which a hung route prevents.
	whole := env.SoleProcess && until.IsZero()
	var keys []port.Key
	var first error
	for listed, err := range env.Table.InLane(ctx, lane, until) {
		first = err
		if err != nil || len(keys) == maxListed && !whole {
			break
		}
		keys = append(keys, listed.Key)
	}
	for round := range slices.Chunk(keys, itemsPerRound) {
		items, err := store.GetAny(ctx, env.Table, round)
		// The lane may lag behind the table.
		items = slices.DeleteFunc(items, func(item state.Item) bool {
			return item.Header().Lane != lane || !until.IsZero() && item.Header().At.After(until)
		})
		first = cmp.Or(first, err, do(items))
		if !budget.Fits(SaveTime) {
			break
		}
	}
	return first
}

// WriteIfUnchanged saves an item, unless someone else has written it since it was read.
func (env *Env) WriteIfUnchanged(ctx context.Context, item state.Item) error {
	var tx store.Tx
	tx.Put(item)
	if err := tx.Commit(ctx, env.Table); !errors.Is(err, port.ErrConflict) {
		return err
	}
	return nil
}
