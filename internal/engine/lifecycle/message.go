package lifecycle

import (
	"cmp"
	"context"

	"github.com/debatch/debatch/internal/engine/metric"
	"github.com/debatch/debatch/internal/engine/parallel"
	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
	"github.com/debatch/debatch/internal/engine/task"
	"github.com/debatch/debatch/internal/flow"
)

// AssignPosition gives a message its convoy's next position.
func AssignPosition(ch *task.Change, convoy *state.Convoy, m *state.Message) {
	convoy.ConvoyKey = m.ConvoyKey()
	convoy.Numbered++
	m.Position = convoy.Numbered
	ch.Put(convoy, m)
	if m.Position == 1 {
		convoy.First = m.ID
	} else {
		ch.Put(LinkTo(store.Positions(convoy.ConvoyKey).Nth(m.Position), m))
	}
}

// Enqueue stores a new delivery at the end of its convoy, and has that drained.
func Enqueue(ctx context.Context, ch *task.Change, d *state.Message) error {
	d.Row = store.Message(d.ID).Key
	convoy, err := task.Get(ctx, ch, store.Convoy(d.ConvoyKey()))
	if err != nil {
		return err
	}
	convoy.Renumber(d) // rule: a route numbers its own messages
	AssignPosition(ch, convoy, d)
	ScheduleDelivery(ch, convoy) // rule: a delivery's convoy is due
	return nil
}

// LinkTo makes a new link to a message.
func LinkTo(ref store.Ref[state.Link], m *state.Message) *state.Link {
	link := ref.New()
	link.ID = m.ID
	if m.OneConvoy {
		link.Key = m.Key
	}
	return link
}

// ScheduleDelivery queues a convoy whose consumer has something new to send, or to pass over.
func ScheduleDelivery(ch *task.Change, convoy *state.Convoy) {
	convoy.MarkDue(ch.Overdue)
	ch.Put(convoy)
	ch.Send(convoy.Entry())
}

// MessageSuspended saves a message that has just been suspended, and tells of it.
func MessageSuspended(ch *task.Change, m *state.Message) {
	cause := m.Suspension.String()
	Notify(ch, m, state.NoticeBody{
		Type: state.NoticeMessageSuspended, Flow: m.Flow, Subject: m.ID, Batch: m.Batch, Key: m.Key, Route: m.Route, Cause: cause,
	})
	ch.Put(m)
	ch.After(func() {
		ch.Env.Count(metric.MessagesSuspended, 1)
		ch.Env.MessageLog(m).Warn("message suspended", "endpoint", m.Suspension.Endpoint, "cause", cause)
	})
}

// MessageFinished saves a message that has just been delivered or skipped, and tells whatever
// waits for that: the message that it was routed from, or its batch. A merged message stays due
// until its members know.
func MessageFinished(ctx context.Context, ch *task.Change, m *state.Message) error {
	ch.Put(m)
	if id, waits := m.RoutedFrom(); waits {
		return routeFinished(ctx, ch, id, m)
	}
	if m.State == state.Delivered && !m.IsDelivery() && m.Merge == nil {
		ch.After(func() { ch.Env.NoteDelivered(ctx, m) })
	}
	if m.Merge != nil {
		m.MarkDue(ch.Overdue)
	}
	if !m.Watched {
		return nil
	}
	b, err := store.Batch(m.Batch).Get(ctx, ch.Env.Table)
	if err != nil || b.State != state.BatchDelivering {
		return err
	}
	b.MarkDue(ch.Overdue)
	ch.Put(b)
	ch.Start(b.Job())
	return nil
}

func routeFinished(ctx context.Context, ch *task.Change, id string, d *state.Message) error {
	m, err := task.Get(ctx, ch, store.Message(id))
	if err != nil {
		return err
	}
	if m.Undecoded != nil || m.Salvaged {
		return nil // it no longer knows of its routes
	}
	if m.State != state.Routed {
		return port.ErrConflict // the write that routed it does not show yet, or d is outdated
	}
	m.RouteFinished(d, state.Event{Time: ch.Now})
	ch.Put(m)
	if !m.Finished() {
		return nil
	}
	if m.Merge != nil {
		ch.Start(m.Job())
	}
	return MessageFinished(ctx, ch, m)
}

// Suspend stops a message before it is ready, and has its convoy's consumer look at it.
func Suspend(ctx context.Context, ch *task.Change, m *state.Message, why state.Suspension) error {
	m.Suspend(why)
	return SuspendedBeforeDelivery(ctx, ch, m)
}

// SuspendedBeforeDelivery is Suspend for a message that is already marked so.
func SuspendedBeforeDelivery(ctx context.Context, ch *task.Change, m *state.Message) error {
	MessageSuspended(ch, m)
	if m.Position == 0 {
		return nil
	}
	convoy, err := task.Get(ctx, ch, store.Convoy(m.ConvoyKey()))
	if err == nil {
		ScheduleDelivery(ch, convoy)
	}
	return err
}

// ReleasePaused queues the messages that the pause of a state.Scope was holding.
func ReleasePaused(ctx context.Context, env *task.Env, scope string) error {
	return env.EachRound(ctx, state.LanePaused(scope), port.Forever, func(items []state.Item) error {
		return parallel.Each(items, env.Tuning.Width, func(item state.Item) error {
			m := item.(*state.Message)
			return env.UpdateMessage(ctx, m, func(ch *task.Change) error {
				if m.Lane == state.LanePaused(scope) {
					m.MarkDue(ch.Overdue)
					ch.Put(m)
					ch.Send(m.Entry())
				}
				return nil
			})
		})
	})
}

// FollowSteps brings a message's steps into line with its flow's config, and reports whether
// any is still to be run. If the two cannot be matched for sure, or checkFields finds fault, it
// suspends the message. A resend has none left once another has been delivered, whose version it takes.
func FollowSteps(ctx context.Context, ch *task.Change, f *flow.Flow, m *state.Message) (pending bool, err error) {
	if err := FollowResends(ctx, ch, m); err != nil {
		return false, err
	}
	if err := checkFields(ctx, ch, f, m); err != nil || m.State == state.Suspended || len(f.Steps) == 0 || m.Processed {
		return false, err
	}
	moved, err := movedStep(ctx, ch, f, m)
	if err == nil {
		err = RecallSteps(ctx, ch, m)
	}
	if err != nil {
		return false, err
	}
	steps, doubt := m.Steps.Follow(f.Steps)
	m.Steps = steps
	if _, calls := steps.Next(f.Steps); calls == nil {
		return false, nil
	}
	if m.State == state.Ready {
		m.State, m.Tries = state.Assembled, state.Tries{}
	}
	if doubt = cmp.Or(doubt, moved); doubt != "" {
		return true, Suspend(ctx, ch, m, state.Suspension{Time: ch.Now, Cause: state.CauseStepsChanged, Detail: doubt})
	}
	return true, nil
}

// RecallSteps works out the steps of a message that has stored none from its history.
func RecallSteps(ctx context.Context, ch *task.Change, m *state.Message) error {
	if m.Steps.Calls != nil {
		return nil
	}
	history, err := store.Events(ctx, ch.Env.Table, m)
	if err == nil {
		m.Steps = state.StepsOfFormat1(m.Step, history)
	}
	return err
}
