package engine_test

import (
	"slices"
	"testing"
	"time"

	"github.com/debatch/debatch/internal/engine/operator"
	"github.com/debatch/debatch/internal/engine/report"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/testkit/enginetest"
)

func TestWhatWasSkippedIsResentOnlyOnRequest(t *testing.T) {
	for name, options := range map[string]string{
		"to":     enginetest.ByKey,
		"routes": enginetest.EachRecord + "routes: {erp: {to: 'lambda:erp'}}",
		"merged": enginetest.ByKey + ", end: {count: 1}, merge: All",
	} {
		t.Run(name, func(t *testing.T) {
			e := enginetest.New(t, options)
			e.Refuse("b")
			id := e.Upload(enginetest.Records("a", "b"))
			skipped := e.Suspended()[0].ID
			enginetest.Check(t, operator.Operator{Env: e.Env}.Skip(t.Context(), skipped, enginetest.OnCall))
			e.Wait(time.Hour)
			expect := func(q report.Query, ids, leftOut int) {
				t.Helper()
				found, err := report.Reporter{Env: e.Env}.Resendable(t.Context(), q)
				if err != nil || len(found.IDs) != ids || found.LeftOut != leftOut || slices.Contains(found.IDs, skipped) != (leftOut == 0) {
					t.Errorf("%+v gives %+v, %v", q, found, err)
				}
			}
			expect(report.Query{}, 1, 1)
			expect(report.Query{Batch: id}, 1, 1)
			expect(report.Query{Key: "b"}, 0, 1)
			expect(report.Query{ID: id + "-2"}, 1, 0)
			expect(report.Query{States: []state.DeliveryState{state.Delivered, state.Skipped}}, 2, 0)

			e.Refuse()
			_, err := operator.Operator{Env: e.Env}.Resend(t.Context(), skipped, enginetest.OnCall)
			enginetest.Check(t, err)
			e.Drain()
			expect(report.Query{}, 2, 0) // the receiver has had it by now
		})
	}
}

func TestAResendCountsAsWorkOfItsFlow(t *testing.T) {
	e := enginetest.New(t, enginetest.TwoRoutes)
	o := operator.Operator{Env: e.Env}
	id := e.Upload(enginetest.Records("a"))
	expect := func(when string, want bool) {
		t.Helper()
		if flows, err := (report.Reporter{Env: e.Env}).FlowsWithCalls(t.Context()); err != nil || flows["orders"] != want {
			t.Errorf("%s, the flows with calls are %v: %v", when, flows, err)
		}
	}
	expect("with all delivered", false)
	enginetest.Check(t, o.Pause(t.Context(), state.Scope("orders", "erp"), enginetest.OnCall))
	_, err := o.Resend(t.Context(), id+"-1.erp", enginetest.OnCall)
	enginetest.Check(t, err)
	expect("with a resend due", true)
	e.Drain()
	expect("with a resend paused", true)
}
