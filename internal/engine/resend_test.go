package engine_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/engine/operator"
	"github.com/debatch/debatch/internal/engine/report"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
	"github.com/debatch/debatch/internal/testkit/enginetest"
	"github.com/debatch/debatch/internal/testkit/inputtest"
)

func sendAgain(t *testing.T, e *enginetest.Engine, id string) {
	t.Helper()
	_, err := operator.Operator{Env: e.Env}.Resend(t.Context(), id, onCall)
	enginetest.Check(t, err)
}

func TestANoticeIsNoMessageToResend(t *testing.T) {
	e := enginetest.New(t, twoRoutes)
	notice := store.Delivery("notice-1").New()
	notice.Notify(state.NoticeBody{ID: "notice-1", Flow: "orders"})
	enginetest.Check(t, e.Env.WriteIfUnchanged(t.Context(), notice))
	if _, err := (operator.Operator{Env: e.Env}).Resend(t.Context(), notice.ID, onCall); !errors.Is(err, operator.ErrUnknown) {
		t.Errorf("got %v, want %v", err, operator.ErrUnknown)
	}
}

func TestAResendSendsTheLastVersionThatWasDelivered(t *testing.T) {
	const mended = `<Batch><R k="a" mended="1"/></Batch>`
	for name, c := range map[string]struct{ first, then, route string }{
		"to":                {first: eachRecord + "to: 'lambda:erp'"},
		"along a route":     {first: twoRoutes, route: "erp"},
		"merged":            {first: byKey + ", end: {count: 1}, merge: All"},
		"to becomes routes": {first: eachRecord + "to: 'lambda:erp'", then: twoRoutes},
	} {
		t.Run(name, func(t *testing.T) {
			e := enginetest.New(t, c.first)
			found, err := report.Reporter{Env: e.Env}.Resendable(t.Context(), report.Query{Batch: e.Upload(records("a")), Route: c.route})
			enginetest.Check(t, err)
			if c.then != "" {
				reconfigure(t, e, c.then)
			}
			e.Accepted, e.Answer = nil, func(c enginetest.Call) error {
				if c.Endpoint == "erp" && !strings.Contains(c.Body, "mended") {
					return &outbound.Failure{Cause: "422 Unprocessable Entity"}
				}
				return nil
			}
			sendAgain(t, e, found.IDs[0])
			sendAgain(t, e, found.IDs[0]) // which waits behind the first
			e.Drain()
			enginetest.Check(t, operator.Operator{Env: e.Env}.ResumeWith(t.Context(), suspendedItems(t, e)[0].ID, onCall, inputtest.File("mended.xml", mended)))
			e.Drain()
			sendAgain(t, e, found.IDs[0])
			e.Drain()

			keys := map[string]bool{}
			for _, call := range e.Accepted {
				if call.Endpoint == "erp" {
					keys[call.IdempotencyKey] = true
				} else if strings.Contains(call.Body, "mended") {
					t.Errorf("%s got another route's repair", call.Endpoint)
				}
			}
			if len(keys) != 3 || len(suspendedItems(t, e)) > 0 {
				t.Errorf("accepted under %v; suspended: %+v", keys, suspendedItems(t, e))
			}
		})
	}
}

func TestAResendTakesTheFieldsAndCountOfTheVersionThatItRepeats(t *testing.T) {
	first := &state.Delivery{ID: "b-1", Message: state.Message{Records: 2}, Progress: state.Progress{State: state.Delivered}}
	first.Document, first.Fields = &state.Document{SHA256: "old"}, map[string]string{"plant": "N"}
	repaired, next := first.SendAgain(state.Event{}, "x"), first.SendAgain(state.Event{}, "y")
	repaired.Document, repaired.Repair, repaired.Fields = &state.Document{SHA256: "new"}, &state.Repair{Records: 1}, map[string]string{"plant": "S"}
	if !next.Repeat(repaired) || next.Holds() != 1 || next.Fields["plant"] != "S" || next.Repeat(repaired) {
		t.Errorf("the next resend is %+v", next)
	}
}

func TestASkippedMessagesStepsRunForItsFirstResendOnly(t *testing.T) {
	e := enginetest.New(t, byKey+", steps: 'lambda:check'")
	refuseAt(e, "check")
	id := e.Upload(records("a")) + "-1"
	enginetest.Check(t, operator.Operator{Env: e.Env}.Skip(t.Context(), id, onCall))
	e.Answer = nil
	sendAgain(t, e, id)
	sendAgain(t, e, id)
	e.Wait(time.Hour)
	expectArrivals(t, e, "check", "a2")
	expectArrivals(t, e, "erp", "a2 a3")
}

func TestWhatWasSkippedIsResentOnlyOnRequest(t *testing.T) {
	for name, options := range map[string]string{
		"to":     byKey,
		"routes": eachRecord + "routes: {erp: {to: 'lambda:erp'}}",
		"merged": byKey + ", end: {count: 1}, merge: All",
	} {
		t.Run(name, func(t *testing.T) {
			e := enginetest.New(t, options)
			e.Refuse("b")
			id := e.Upload(records("a", "b"))
			skipped := suspendedItems(t, e)[0].ID
			enginetest.Check(t, operator.Operator{Env: e.Env}.Skip(t.Context(), skipped, onCall))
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
			sendAgain(t, e, skipped)
			e.Drain()
			expect(report.Query{}, 2, 0) // the receiver has had it by now
		})
	}
}

func TestAResendThatARestoreForgotLeavesItsKeysToNoOther(t *testing.T) {
	keys := map[string]bool{}
	for _, random := range []string{"before", "after"} {
		restored := &state.Delivery{ID: "b-1", Progress: state.Progress{State: state.Delivered}}
		resend := restored.SendAgain(state.Event{}, random)
		keys[resend.Facts(state.ToDestination, state.Document{}).IdempotencyKey] = true
		keys[resend.RouteTo([]string{"erp"}, state.Event{})[0].Facts(state.ToDestination, state.Document{}).IdempotencyKey] = true
	}
	if len(keys) != 4 {
		t.Errorf("the keys are %v", keys)
	}
}

func TestAResendIsNotMappedTwiceByAStepThatHasMovedToARoute(t *testing.T) {
	const step = "steps: {map: 'lambda:map'}, to: 'lambda:erp'"
	e := enginetest.New(t, eachRecord+step)
	id := e.Upload(records("a")) + "-1"
	reconfigure(t, e, eachRecord+"routes: {erp: {"+step+"}, archive: {steps: {map: 'lambda:other'}, to: 'lambda:archive'}}")
	sendAgain(t, e, id)
	e.Drain()
	expectArrivals(t, e, "map", "a1")
	expectArrivals(t, e, "archive", "a1")
	held := suspendedItems(t, e)
	if len(held) != 1 || held[0].Cause != state.CauseStepsChanged {
		t.Fatalf("suspended: %+v", held)
	}
	enginetest.Check(t, operator.Operator{Env: e.Env}.Resume(t.Context(), held[0].ID, onCall))
	e.Drain()
	expectArrivals(t, e, "erp", "a1 a1")
}
