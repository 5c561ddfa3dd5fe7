package engine_test

import (
	"flag"
	"testing"

	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/testkit/enginetest"
)

var convoyLength = flag.Int("convoy-length", 2000, "the message whose cost is compared with that of the 100th")

func TestLongLivedConvoyCostsTheSameThroughout(t *testing.T) {
	for name, options := range map[string]string{"that never ends": "", "that is open": ", end: {idle: 1000h}"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := enginetest.New(t, "record: R, to: 'lambda:erp'"+options)
			costOf := func(n int) enginetest.Cost {
				e.Upload(enginetest.Records(enginetest.Keys(n - 1 - len(e.Accepted))...))
				cost := e.Table.Measure(func() { e.Upload(enginetest.Records("a")) })
				if last := e.Accepted[len(e.Accepted)-1]; last.Sequence != int64(n) {
					t.Fatalf("message %d has the number %d", n, last.Sequence)
				}
				return cost
			}
			early, late := costOf(100), costOf(*convoyLength)
			// Only the numbers' digits grow.
			if late.Requests != early.Requests || late.Items != early.Items || late.Bytes > early.Bytes*102/100 {
				t.Errorf("message 100 costs %+v, and message %d %+v", early, *convoyLength, late)
			}
		})
	}
}

func TestIdleConvoyHasNothingRunning(t *testing.T) {
	e := enginetest.New(t, enginetest.ByKey)
	e.Upload(enginetest.Records("a", "b"))
	for _, lane := range []port.Lane{state.LaneDue, state.LaneTimer} {
		for listed, err := range e.Table.InLane(t.Context(), lane, port.Forever) {
			t.Errorf("lane %s holds %v: %v", lane, listed.Key, err)
		}
	}
}
