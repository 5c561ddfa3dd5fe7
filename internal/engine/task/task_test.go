package task_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/debatch/debatch/internal/backend/memory"
	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
	"github.com/debatch/debatch/internal/engine/task"
)

// world is a clock that only sleeping moves, and a queue.
type world struct {
	now  time.Time
	sent []port.Entry
}

func (w *world) Now() time.Time { return w.now }

func (w *world) Sleep(_ context.Context, d time.Duration) error {
	w.now = w.now.Add(d)
	return nil
}

func (w *world) Send(_ context.Context, entries ...port.Entry) error {
	w.sent = append(w.sent, entries...)
	return nil
}

func newEnv() (*task.Env, *world) {
	w := &world{now: time.Date(2030, 1, 1, 6, 0, 0, 0, time.UTC)}
	ports := port.Ports{Table: memory.NewTable(), Clock: w, Queue: w}
	return task.NewEnv(ports, task.Settings{Tuning: task.DefaultTuning()}, slog.New(slog.DiscardHandler)), w
}

func TestUpdateItem_DecidesAgainAfterAConflictAndTakesEffectOnce(t *testing.T) {
	env, w := newEnv()
	ref := store.Convoy(state.ConvoyKey{Flow: "orders"})
	for range 2 { // the second starts from an outdated copy
		convoy := ref.New()
		err := task.UpdateItem(t.Context(), env, ref, convoy, func(ch *task.Change) error {
			convoy.Numbered++
			ch.Put(convoy)
			ch.Send(port.Entry{Position: convoy.Numbered})
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if want := []port.Entry{{Position: 1}, {Position: 2}}; !slices.Equal(w.sent, want) {
		t.Errorf("queued %+v", w.sent)
	}
}

func TestUpdate_GivesUpWithNoEffect(t *testing.T) {
	for cause, wantTries := range map[error]int{port.ErrConflict: 51, port.ErrNotFound: 1} {
		env, w := newEnv()
		tries := 0
		err := env.Update(t.Context(), func(ch *task.Change) error {
			tries++
			ch.Send(port.Entry{})
			return cause
		})
		if !errors.Is(err, cause) || tries != wantTries || w.sent != nil {
			t.Errorf("got %v after %d tries, and queued %v", err, tries, w.sent)
		}
	}
}

func TestLeaseHeld(t *testing.T) {
	for _, test := range []struct {
		name                         string
		sole, noWorkers, ended, want bool
		after                        time.Duration // the deadline
	}{
		{name: "it outlasts its deadline, as clocks differ", after: time.Second, want: true},
		{name: "it ends by itself", after: time.Minute},
		{name: "it is void while no worker runs", noWorkers: true},
		{name: "a sole process's lasts as long as its worker", sole: true, after: time.Hour, want: true},
		{name: "a sole process's ends with its worker", sole: true, ended: true},
	} {
		env, w := newEnv()
		env.SoleProcess, env.NoWorkers = test.sole, func() bool { return test.noWorkers }
		lease := env.NewLease(w.now)
		if w.now = w.now.Add(test.after); test.ended {
			env.EndLease(lease)
		}
		if got := env.LeaseHeld(lease); got != test.want {
			t.Errorf("%s: held is %t", test.name, got)
		}
	}
}

func TestWithSlots_AdmitsUpToTheLimitAndFreesItsSlots(t *testing.T) {
	env, _ := newEnv()
	two := task.Cap{Flow: "orders", Name: "to", Limit: 2, Work: time.Minute, MaxWait: time.Second}
	for _, workers := range []int{2, 3, 2} { // each holds its slot while the next asks for one
		ran, err := env.WithSlots(t.Context(), env.Budget(t.Context()), slices.Repeat([]task.Cap{two}, workers), func(task.Budget) error { return nil })
		if err != nil || ran != (workers == 2) {
			t.Errorf("the last of %d workers ran: %t, %v", workers, ran, err)
		}
	}
}

func TestWithSlot_TakesADeadWorkersSlotWhenItsLeaseEnds(t *testing.T) {
	env, w := newEnv()
	dead := store.Slots("orders", "to").Nth(0).New()
	dead.Lease = env.NewLease(w.now)
	if err := env.WriteIfUnchanged(t.Context(), dead); err != nil {
		t.Fatal(err)
	}
	one := task.Cap{Flow: "orders", Name: "to", Limit: 1, MaxWait: time.Minute}
	ran, err := env.WithSlot(t.Context(), env.Budget(t.Context()), one, func(task.Budget) error { return nil })
	if !ran || err != nil || w.now.Before(dead.Lease.Until) {
		t.Errorf("ran: %t at %v, with a lease until %v: %v", ran, w.now, dead.Lease.Until, err)
	}
}

func TestBudget_LetsOverlongWorkBeginOnlyInItsFirstQuarter(t *testing.T) {
	env, w := newEnv()
	budget := env.Budget(t.Context())
	early := budget.Fits(time.Hour)
	w.now = w.now.Add(env.Tuning.TaskTime/4 + time.Second)
	if late, short := budget.Fits(time.Hour), budget.Fits(time.Minute); !early || late || !short {
		t.Errorf("an hour fits early: %t, and late: %t; a minute fits late: %t", early, late, short)
	}
}

func TestPack(t *testing.T) {
	const faulty = 0 // in place of a size
	for _, test := range []struct {
		name  string
		sizes []int64
		want  string // jobs of parts of messages
	}{
		{"a part has at most three messages", []int64{1, 1, 1, 1}, "[[[0 1 2] [3]]]"},
		{"a part has at most ten bytes", []int64{4, 6, 1}, "[[[0 1] [2]]]"},
		{"a job has at most two parts, and a big message is one", []int64{1, 11, 1}, "[[[0] [1]] [[2]]]"},
		{"a message with faults takes no other with it", []int64{1, faulty, 1}, "[[[0] [1]] [[2]]]"},
	} {
		env, w := newEnv()
		env.Tuning.PartMessages, env.Tuning.PartBytes, env.Tuning.PageParts = 3, 10, 2
		var deliveries []*state.Delivery
		for i, size := range test.sizes {
			d := &state.Delivery{ID: fmt.Sprint(i), Message: state.Message{Bytes: size}}
			if size == faulty {
				d.Faults = d.Faults.Add(w.now, d.Point(), "")
			}
			deliveries = append(deliveries, d)
		}
		var jobs [][][]string
		for _, job := range env.Pack(port.Job{}, deliveries) {
			var parts [][]string
			for _, part := range job.Parts {
				parts = append(parts, part.Messages)
			}
			jobs = append(jobs, parts)
		}
		if got := fmt.Sprint(jobs); got != test.want {
			t.Errorf("%s: got %s, want %s", test.name, got, test.want)
		}
	}
}
