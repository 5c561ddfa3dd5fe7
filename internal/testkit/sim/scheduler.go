package sim

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strconv"
	"time"

	"github.com/debatch/debatch/internal/engine/port"
)

// worker is an execution, a consumer or a person. Just one runs at a time, from one pause to the next.
type worker struct {
	name   string
	wakes  time.Time
	resume func() (struct{}, bool)
	stop   func()
	yield  func(struct{}) bool

	// config is the one that its present task began with.
	config *version
	began  time.Time
	// task is the one that an execution is at.
	task port.Task
	// dead means that its present task has crashed, so that nothing it does has any effect.
	dead bool
	// stalled means that its present task was frozen, perhaps past its leases.
	stalled bool
	// open holds the calls of its latest attempt, which a fault now may leave unconfirmed.
	open []*call
}

// scheduler interleaves workers, and is the engine's clock.
type scheduler struct {
	random  *rand.Rand
	now     time.Time
	waiting []*worker
	current *worker
	spawned int
	trace   io.Writer
}

func newScheduler(seed uint64, trace io.Writer) *scheduler {
	return &scheduler{random: rand.New(rand.NewPCG(seed, 0)), now: epoch, trace: trace}
}

func (s *scheduler) logf(format string, args ...any) {
	if s.trace == nil {
		return
	}
	name := ""
	if s.current != nil {
		name = s.current.name
	}
	fmt.Fprintf(s.trace, "%9.3f %-12s %s\n", s.now.Sub(epoch).Seconds(), name, fmt.Sprintf(format, args...))
}

func (s *scheduler) spawn(kind string, after time.Duration, work func()) {
	s.spawned++
	w := &worker{name: kind + strconv.Itoa(s.spawned), wakes: s.now.Add(after)}
	w.resume, w.stop = iter.Pull(func(yield func(struct{}) bool) {
		w.yield = yield
		defer func() {
			if cause := recover(); cause != nil { // iter.Pull would pass it on without the worker's stack
				panic(fmt.Sprintf("%v\n%s", cause, debug.Stack()))
			}
		}()
		work()
	})
	s.enqueue(w)
}

// enqueue keeps the waiting workers in order, with the one that wakes first at the end.
func (s *scheduler) enqueue(w *worker) {
	i, _ := slices.BinarySearchFunc(s.waiting, w, func(a, b *worker) int {
		return cmp.Or(b.wakes.Compare(a.wakes), -1)
	})
	s.waiting = slices.Insert(s.waiting, i, w)
}

// runWhile runs workers, earliest first, until none is left.
func (s *scheduler) runWhile(more func() bool) {
	for len(s.waiting) > 0 && more() {
		last := len(s.waiting) - 1
		s.current, s.waiting = s.waiting[last], s.waiting[:last]
		s.now = s.current.wakes
		if _, alive := s.current.resume(); alive {
			s.enqueue(s.current)
		}
	}
	for _, s.current = range slices.Clone(s.waiting) {
		s.current.stop()
	}
}

// pause lets other workers run for a time. It reports false if the run is over.
func (s *scheduler) pause(d time.Duration) bool {
	w := s.current
	w.wakes = s.now.Add(max(d, 0))
	running := w.yield(struct{}{})
	w.dead = w.dead || !running
	return running
}

// upTo is a random time below a limit.
func (s *scheduler) upTo(limit time.Duration) time.Duration {
	return time.Duration(s.random.Int64N(int64(limit)))
}

// Now implements port.Clock.
func (s *scheduler) Now() time.Time { return s.now }

// Sleep implements port.Clock.
func (s *scheduler) Sleep(_ context.Context, d time.Duration) error {
	if s.current.dead || !s.pause(d) {
		return errInjected
	}
	return nil
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }
