package prepare_test

import (
	"context"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/testkit/enginetest"
)

// slowObjects takes a time to open each object.
type slowObjects struct {
	port.Objects
	clock port.Clock
	each  time.Duration
}

func (o slowObjects) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	if err := o.clock.Sleep(ctx, o.each); err != nil {
		return nil, err
	}
	return o.Objects.Open(ctx, name)
}

func TestMergeGoesOnPastATasksDeadline(t *testing.T) {
	e := enginetest.New(t, "record: R, to: 'lambda:erp', end: {count: 300}, merge: All")
	e.Env.Objects = slowObjects{e.Env.Objects, e.Env.Clock, 5 * time.Second} // 25 minutes in all
	e.Upload(enginetest.Records(enginetest.Keys(300)...))
	if len(e.Accepted) != 1 || strings.Count(e.Accepted[0].Body, "<R ") != 300 || strings.Count(e.Accepted[0].Body, "All>") != 2 {
		t.Errorf("got %+v", e.Accepted)
	}
}

func TestFrozenWorkerMakesNoMoreCallsOfItsAtomicScope(t *testing.T) {
	e := enginetest.New(t, enginetest.ByKey+", steps: [['lambda:reserve', 'lambda:price']]")
	e.Answer = func(enginetest.Call) error {
		e.Answer = nil
		e.Wait(time.Hour)
		return nil
	}
	e.Upload(enginetest.Records("a"))
	var called []string
	for _, c := range e.Calls {
		called = append(called, c.Endpoint)
	}
	if want := []string{"reserve", "reserve", "price", "erp"}; !slices.Equal(called, want) {
		t.Errorf("the calls are %v, want %v", called, want)
	}
}
