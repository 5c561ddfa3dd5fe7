package task

import (
	"context"
	"sync"
	"time"

	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
)

// Counting a big batch's messages takes a read for each. So every process also keeps a count
// of its own in the table, which shares no item with another's and is part of no transaction.

const (
	deliveringInterval = time.Second
	deliveringLife     = time.Minute
)

type delivering struct {
	mu      sync.Mutex
	batches map[string]*state.Delivering
	pruned  time.Time
}

// NoteDelivered counts one of a batch's messages, once it is stored as delivered.
func (env *Env) NoteDelivered(ctx context.Context, d *state.Delivery) {
	count, due := env.delivering.add(env, d)
	if !due {
		return
	}
	row, err := store.Encode(&count)
	if err == nil {
		err = env.Table.Cache(ctx, count.Time.Add(env.Tuning.ChunkLife), row)
	}
	if err != nil {
		env.Log.Info("cannot store a batch's progress", "batch", d.Batch, "error", err)
	}
}

func (c *delivering) add(env *Env, d *state.Delivery) (_ state.Delivering, due bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now, count := env.Now(), c.batches[d.Batch]
	if count == nil {
		c.forgetIdle(now)
		count = store.Delivering(d.Batch).At(env.Nonce()).New()
		count.Time, c.batches[d.Batch] = now, count
	}
	count.Messages++
	count.Records += d.Records - d.Removed()
	if now.Sub(count.Time) < deliveringInterval {
		return *count, false
	}
	count.Time = now
	return *count, true
}

func (c *delivering) forgetIdle(now time.Time) {
	if now.Sub(c.pruned) < deliveringLife {
		return
	}
	kept := map[string]*state.Delivering{}
	for batch, count := range c.batches {
		if now.Sub(count.Time) < deliveringLife {
			kept[batch] = count
		}
	}
	c.batches, c.pruned = kept, now
}
