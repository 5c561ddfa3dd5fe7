package prepare

import (
	"cmp"
	"context"
	"runtime/pprof"
	"slices"
	"time"

	"github.com/debatch/debatch/internal/engine/parallel"
	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
	"github.com/debatch/debatch/internal/engine/task"
	"github.com/debatch/debatch/internal/flow"
)

// Process takes each of a part's messages through the steps that it has left, as far as one
// attempt at each gets it. One that has passed them all is Ready, for deliver.Release to queue.
// The others have a timer or are due.
func (s Stage) Process(ctx context.Context, part port.Part) ([]*state.Message, error) {
	budget := s.Budget(ctx)
	if none, err := s.hasNoSteps(ctx, part); none || err != nil {
		return nil, err
	}
	all, err := store.PartWithMerged(ctx, s.Table, part)
	if err != nil {
		return nil, err
	}
	messages := slices.DeleteFunc(slices.Clone(all), func(m *state.Message) bool { return !s.runnable(m) || m.WithConsumer() })
	if len(messages) == 0 {
		return all, nil
	}
	if err := s.extendBatchDeadline(ctx, part, budget); err != nil {
		return nil, err
	}
	batches, err := s.batchesOf(ctx, messages)
	if err != nil {
		return nil, err
	}

	width := s.Tuning.Width
	for _, m := range messages {
		f, _ := s.Flow(m.Flow)
		width = min(width, cmp.Or(callsAtOnce(f), width))
	}
	err = parallel.Each(messages, width, func(m *state.Message) error {
		return task.Labelled(ctx, pprof.Labels(task.LabelMessage, m.ID), func(ctx context.Context) error {
			return s.runSteps(ctx, budget, batches[m.Batch], m, s.Tuning.TaskTime)
		})
	})
	s.startRetries(ctx, messages)
	if err == nil && s.SoleProcess {
		// These found no slot, or no time. Elsewhere they wait for the sweep, since an execution has its price.
		s.StartMessages(ctx, port.Job{Next: port.FanOut}, slices.DeleteFunc(messages, func(m *state.Message) bool { return !s.runnable(m) }))
	}
	return all, err
}

// hasNoSteps spares a part of many messages a read for each. A part of one is read all the same,
// so that its execution shows where the order stands.
func (s Stage) hasNoSteps(ctx context.Context, part port.Part) (bool, error) {
	if part.To-part.From <= 1 {
		return false, nil
	}
	b, err := store.Batch(part.Batch).Get(ctx, s.Table)
	if err != nil {
		return false, err
	}
	f, known := s.Flow(b.Flow())
	return known && len(f.Steps) == 0, nil
}

// RunRouteSteps is Process for a route's delivery that its convoy has reached. It updates m in place.
func (s Stage) RunRouteSteps(ctx context.Context, budget task.Budget, m *state.Message, maxWait time.Duration) error {
	b, err := store.Batch(m.Batch).Get(ctx, s.Table)
	if err != nil {
		return err
	}
	return s.runSteps(ctx, budget, b, m, maxWait)
}

// runSteps waits up to maxWait for each slot that it needs.
func (s Stage) runSteps(ctx context.Context, budget task.Budget, b *state.Batch, m *state.Message, maxWait time.Duration) error {
	f, gone := s.FlowOn(m.Flow, m.Route)
	limit := task.Cap{
		Flow: state.Scope(m.Flow, m.Route), Name: "steps", Limit: f.Concurrency.Steps,
		Work: f.StepTime(f.Steps...), MaxWait: maxWait,
	}
	_, err := s.WithSlot(ctx, budget, limit, func(window task.Budget) error {
		return (&stepper{Stage: s, flow: f, gone: gone, batch: b, m: m, window: window, maxWait: maxWait}).run(ctx)
	})
	return err
}

func (s Stage) batchesOf(ctx context.Context, messages []*state.Message) (batches map[string]*state.Batch, err error) {
	batches = map[string]*state.Batch{}
	for _, m := range messages {
		if batches[m.Batch] == nil && err == nil {
			batches[m.Batch], err = store.Batch(m.Batch).Get(ctx, s.Table)
		}
	}
	return batches, err
}

// callsAtOnce is how many of a flow's messages one task may work on at once, or zero for any
// number. Each call to a function takes from the account's concurrency, which may be only 10.
func callsAtOnce(f *flow.Flow) int {
	callsFunction := slices.ContainsFunc(f.StepEndpoints(), func(e *flow.Endpoint) bool { return e.Scheme == flow.Lambda })
	if f.Concurrency.Steps == 0 && callsFunction {
		return 1
	}
	return f.Concurrency.Steps
}

func (s Stage) runnable(m *state.Message) bool {
	return m.State == state.Assembled && m.Position > 0 && m.Wait(s.Now()) == 0 && !s.LeaseHeld(m.Lease)
}

// startRetries starts one execution for all the messages whose next attempt is soon.
func (s Stage) startRetries(ctx context.Context, messages []*state.Message) {
	job := port.Job{Next: port.FanOut}
	var waiting []*state.Message
	for _, m := range messages {
		if wait, soon := task.WaitSeconds(m.Wait(s.Now())); m.Lane == state.LaneTimer && soon {
			job.Flow, job.Wait, waiting = m.Flow, max(job.Wait, wait), append(waiting, m)
		}
	}
	s.StartMessages(ctx, job, waiting)
}
