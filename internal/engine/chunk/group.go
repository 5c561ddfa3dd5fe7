package chunk

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// group runs up to a number of functions at once. If that is 1, it runs each on the
// caller's goroutine. After one fails or the context ends, it starts no more.
type group struct {
	ctx    context.Context // ends at the first failure
	cancel context.CancelCauseFunc
	inline bool
	tasks  errgroup.Group
}

// newGroup returns a group, which the caller must stop.
func newGroup(ctx context.Context, width int) *group {
	g := &group{inline: width <= 1}
	g.ctx, g.cancel = context.WithCancelCause(ctx)
	g.tasks.SetLimit(max(width, 1))
	return g
}

// do starts task as soon as the group has room. It returns the group's failure so far.
func (g *group) do(task func() error) error {
	run := func() error {
		if g.ctx.Err() != nil {
			return nil
		}
		if err := task(); err != nil {
			g.cancel(err)
		}
		return nil
	}
	if g.inline {
		_ = run() // its error is the context's cause
	} else {
		g.tasks.Go(run)
	}
	return context.Cause(g.ctx)
}

// wait returns the first failure once all tasks have ended. The group may be used again.
func (g *group) wait() error {
	_ = g.tasks.Wait() // see do
	return context.Cause(g.ctx)
}

// stop cancels the tasks and waits for them.
func (g *group) stop() {
	g.cancel(nil)
	_ = g.tasks.Wait() // see do
}
