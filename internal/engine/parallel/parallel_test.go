package parallel_test

import (
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/debatch/debatch/internal/engine/parallel"
)

func TestEach_GoesOnPastAFailureAndReturnsIt(t *testing.T) {
	failure := errors.New("no")
	for _, width := range []int{1, 2} {
		var done atomic.Int32
		err := parallel.Each([]error{nil, failure, nil, nil}, width, func(outcome error) error {
			done.Add(1)
			return outcome
		})
		if !errors.Is(err, failure) || done.Load() != 4 {
			t.Errorf("at width %d, %d were done: %v", width, done.Load(), err)
		}
	}
}

func TestEach_RunsAsManyAtOnceAsItsWidth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now() // of the bubble's clock, which moves only when all are asleep
		err := parallel.Each(make([]int, 12), 3, func(int) error {
			time.Sleep(time.Hour)
			return nil
		})
		if took := time.Since(start); err != nil || took != 4*time.Hour {
			t.Errorf("twelve hours' work, three at a time, took %v: %v", took, err)
		}
	})
}
