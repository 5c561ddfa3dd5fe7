package engine_test

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/debatch/debatch/internal/engine"
	"github.com/debatch/debatch/internal/engine/operator"
	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
	"github.com/debatch/debatch/internal/testkit/enginetest"
)

func row(t *testing.T, e *enginetest.Engine, key port.Key) port.Item {
	t.Helper()
	rows, err := e.Table.Get(t.Context(), key)
	enginetest.Check(t, err)
	return rows[0]
}

func overwrite(t *testing.T, e *enginetest.Engine, key port.Key, data string) {
	t.Helper()
	item := row(t, e, key)
	item.Data = []byte(data)
	enginetest.Check(t, e.Table.Write(t.Context(), port.Write{Item: item}))
}

func TestAnUndecodableMessageHoldsOnlyItsConvoyAndCanBeSkipped(t *testing.T) {
	for _, test := range []struct{ name, options, route, suffix, data string }{
		{name: "cut short", options: eachRecord + "to: 'lambda:erp'", suffix: "-1", data: `{"format":2,"id":`},
		{name: "empty", options: eachRecord + "to: 'lambda:erp'", suffix: "-1", data: `{}`},
		{name: "on a route", options: twoRoutes, route: "erp", suffix: "-1.erp", data: "\x00"},
	} {
		t.Run(test.name, func(t *testing.T) {
			e := enginetest.New(t, test.options)
			o, scope := operator.Operator{Env: e.Env}, state.Scope("orders", test.route)
			enginetest.Check(t, o.Pause(t.Context(), scope, onCall))
			id := e.Upload(records("a", "a", "b"))
			damaged := store.Delivery(id + test.suffix).Key
			overwrite(t, e, damaged, test.data)
			enginetest.Check(t, o.Unpause(t.Context(), scope, onCall))
			e.Wait(time.Hour)

			expectArrivals(t, e, "erp", "b1")
			held := suspendedItems(t, e)
			if len(held) != 1 || held[0].ID != id+test.suffix || held[0].Cause != state.CauseUndecodable {
				t.Fatalf("suspended: %+v", held)
			}
			if err := o.Resume(t.Context(), held[0].ID, onCall); !operator.Refused(err) || string(row(t, e, damaged).Data) != test.data {
				t.Fatalf("resume gives %v, and leaves the row as %q", err, row(t, e, damaged).Data)
			}

			enginetest.Check(t, o.Skip(t.Context(), held[0].ID, onCall))
			e.Wait(time.Hour)
			expectArrivals(t, e, "erp", "b1 a2")
			want := state.Reconciliation{Records: 3, Delivered: 2, Skipped: 1}
			if b := batch(t, e, id); b.State != state.BatchFinished || b.Reconciliation() != want {
				t.Errorf("the batch is %s, and reconciles as %+v", b.State, b.Reconciliation())
			}
		})
	}
}

func TestTheSweepGoesOnPastAnUndecodableRow(t *testing.T) {
	e := enginetest.New(t, byKey)
	queue := e.Env.Queue
	e.Env.Queue = lostQueue{}
	damaged := e.Upload(records("a"))
	e.Upload(records("b"))
	e.Env.Queue = queue
	overwrite(t, e, store.Batch(damaged).Key, "{")

	var first error
	for range 2 { // one for the batch to hand its message over, and one for the message
		_, err := engine.New(e.Env).SweepLane(t.Context(), state.LaneDue, port.Forever)
		first = cmp.Or(first, err)
		e.Drain()
	}
	expectArrivals(t, e, "erp", "b1")
	if first == nil || !strings.Contains(first.Error(), damaged) {
		t.Errorf("the sweep's error does not name the row: %v", first)
	}
}
