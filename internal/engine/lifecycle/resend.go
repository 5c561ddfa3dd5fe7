package lifecycle

import (
	"context"

	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
	"github.com/debatch/debatch/internal/engine/task"
)

// FollowResends gives a resend the last version of its message that was delivered, which another
// resend has if that was repaired or ran steps. It is called when the resend is made, and again
// before it is sent, since the other may have been ahead of it. A repair of its own stands.
func FollowResends(ctx context.Context, ch *task.Change, m *state.Message) error {
	if m.Resend == 0 || m.Revision > 0 || m.State != state.Ready {
		return nil
	}
	first, err := store.Message(state.ResentID(m.ID, m.Resend)).Get(ctx, ch.Env.Table)
	if err != nil || m.Resend == 1 && first.Resends <= 1 {
		return err
	}
	all, err := store.WithDeliveries(ctx, ch.Env.Table, []*state.Message{first})
	if err != nil {
		return err
	}
	if last := m.LastDelivered(all[1:]); last != nil && m.Repeat(last) { // rule: a resend repeats the last version
		ch.Put(m)
	}
	return nil
}
