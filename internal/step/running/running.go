// Package running is what a built-in step's context carries: which step it is, and its timer.
package running

import (
	"context"
	"errors"
	"time"
)

// ErrTimeout is the cause of a context whose step has used up its time.
var ErrTimeout = errors.New("the step's time is up")

type key struct{}

type step struct {
	id    string
	timer *time.Timer
	due   time.Time
}

// Start returns a context that ends once a step has worked for timeout. The caller must call stop.
func Start(ctx context.Context, id string, timeout time.Duration) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	s := &step{id: id, due: time.Now().Add(timeout), timer: time.AfterFunc(timeout, func() { cancel(ErrTimeout) })}
	return context.WithValue(ctx, key{}, s), func() {
		s.timer.Stop()
		cancel(nil)
	}
}

// ID is the same for all the messages at one step of one flow or route. Workers and memory are
// shared out by it, so that a slow step holds up no other. It is empty outside a step.
func ID(ctx context.Context) string {
	if s, ok := ctx.Value(key{}).(*step); ok {
		return s.id
	}
	return ""
}

// Pause stops the step's timer, for a wait that is not its own work. Only the step's goroutine may call it.
func Pause(ctx context.Context) (resume func()) {
	s, ok := ctx.Value(key{}).(*step)
	if !ok || !s.timer.Stop() {
		return func() {}
	}
	left := time.Until(s.due)
	return func() {
		s.due = time.Now().Add(left)
		s.timer.Reset(left)
	}
}
