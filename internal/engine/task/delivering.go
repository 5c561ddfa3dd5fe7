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

// NoteDelivered counts one of a batch's messages, once its delivery is stored.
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

func (d *delivering) add(env *Env, m *state.Delivery) (_ state.Delivering, due bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	now, count := env.Now(), d.batches[m.Batch]
	if count == nil {
		d.forgetIdle(now)
		count = store.Delivering(m.Batch).At(env.Nonce()).New()
		count.Time, d.batches[m.Batch] = now, count
	}
	count.Messages++
	count.Records += m.Records - m.Removed()
	if now.Sub(count.Time) < deliveringInterval {
		return *count, false
	}
	count.Time = now
	return *count, true
}

func (d *delivering) forgetIdle(now time.Time) {
	if now.Sub(d.pruned) < deliveringLife {
		return
	}
	kept := map[string]*state.Delivering{}
	for batch, count := range d.batches {
		if now.Sub(count.Time) < deliveringLife {
			kept[batch] = count
		}
	}
	d.batches, d.pruned = kept, now
}
