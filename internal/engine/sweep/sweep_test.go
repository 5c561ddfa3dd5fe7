package sweep_test

import (
	"cmp"
	"context"
	"strings"
	"testing"
	"time"

	"github.com/debatch/debatch/internal/engine"
	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
	"github.com/debatch/debatch/internal/testkit/enginetest"
)

type lostQueue struct{}

func (lostQueue) Send(context.Context, ...port.Entry) error { return nil }

func TestALostQueueLosesNoPackedOrder(t *testing.T) {
	e := enginetest.New(t, enginetest.ByKey)
	keys := enginetest.Keys(e.Env.Tuning.LargeBatch + 1)
	queue := e.Env.Queue
	e.Env.Queue = lostQueue{}
	e.Upload(enginetest.Records(keys...))
	e.Env.Queue = queue
	for range 4 {
		e.Wait(e.Env.Tuning.Grace + time.Minute)
	}
	if len(e.Accepted) != len(keys) {
		t.Fatalf("%d of %d were delivered", len(e.Accepted), len(keys))
	}
	for _, c := range e.Accepted {
		if !strings.HasSuffix(strings.TrimSpace(c.Body), enginetest.Records(c.Key)) {
			t.Fatalf("%s got %s", c.Key, c.Body)
		}
	}
}

func TestTheSweepGoesOnPastAnUndecodableRow(t *testing.T) {
	e := enginetest.New(t, enginetest.ByKey)
	queue := e.Env.Queue
	e.Env.Queue = lostQueue{}
	damaged := e.Upload(enginetest.Records("a"))
	e.Upload(enginetest.Records("b"))
	e.Env.Queue = queue
	e.Overwrite(store.Batch(damaged).Key, "{")

	var first error
	for range 2 { // one for the batch to hand its message over, and one for the message
		_, err := engine.New(e.Env).SweepLane(t.Context(), state.LaneDue, port.Forever)
		first = cmp.Or(first, err)
		e.Drain()
	}
	e.ExpectArrivals("erp", "b1")
	if first == nil || !strings.Contains(first.Error(), damaged) {
		t.Errorf("the sweep's error does not name the row: %v", first)
	}
}

func TestSweepCostFollowsTheOverdueWork(t *testing.T) {
	sweep := func(delivered int) enginetest.Cost {
		e := enginetest.New(t, enginetest.ByKey)
		e.Upload(enginetest.Records(enginetest.Keys(delivered)...))
		id := e.Admit("orders/lost.xml", enginetest.Records("a"))
		e.Lose()
		cost := e.Table.Measure(func() { e.Wait(time.Hour) })
		if b := e.Batch(id); b.State != state.BatchFinished {
			t.Fatalf("the batch whose execution was lost is %s", b.State)
		}
		return cost
	}
	if few, many := sweep(1), sweep(2000); many.Requests != few.Requests || many.Items != few.Items {
		t.Errorf("beside 1 finished message a sweep costs %+v, and beside 2,000 %+v", few, many)
	}
}
