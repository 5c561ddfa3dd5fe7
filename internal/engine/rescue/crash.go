package rescue

import (
	"context"
	"strconv"

	"github.com/debatch/debatch/internal/engine/lifecycle"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
	"github.com/debatch/debatch/internal/engine/task"
)

// Crash counts a crash of the whole process against the item that its goroutine's labels name.
func Crash(ctx context.Context, env *task.Env, labels map[string]string, cause string) error {
	return env.Update(ctx, func(ch *task.Change) error {
		if id := labels[task.LabelBatch]; id != "" && labels[task.LabelMessage] == "" {
			b, err := store.Batch(id).Get(ctx, env.Table)
			if err != nil {
				return err
			}
			return lifecycle.BatchCrashed(ctx, ch, b, cause)
		}
		d, err := labelledDelivery(ctx, env, labels)
		if d == nil || err != nil {
			return err
		}
		return lifecycle.DeliveryCrashed(ctx, ch, d, cause)
	})
}

// labelledDelivery finds the delivery that the labels name, or that their convoy's consumer had.
func labelledDelivery(ctx context.Context, env *task.Env, labels map[string]string) (*state.Delivery, error) {
	if id := labels[task.LabelMessage]; id != "" {
		return store.Delivery(id).Get(ctx, env.Table)
	}
	key, ok := state.ParseConvoyID(labels[task.LabelConvoy])
	if !ok {
		return nil, nil
	}
	convoy, err := store.Convoy(key).Get(ctx, env.Table)
	if err != nil || !convoy.Exists() {
		return nil, err
	}
	// One that was passed over, and then resumed, goes first.
	if position, _ := strconv.ParseInt(labels[task.LabelPosition], 10, 64); 0 < position && position <= convoy.Delivered {
		if d, err := store.DeliveryAt(ctx, env.Table, convoy, position); err != nil || d != nil && d.WithConsumer() {
			return d, err
		}
	}
	return store.DeliveryAt(ctx, env.Table, convoy, convoy.Delivered+1)
}
