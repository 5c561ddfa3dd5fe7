package engine_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/engine/operator"
	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/report"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/testkit/enginetest"
)

const (
	eachRecord = "record: R, key: '@k', message: record, keep: 1d, "
	twoRoutes  = eachRecord + "routes: {erp: {to: 'lambda:erp'}, archive: {to: 'lambda:archive'}}"
)

var onCall = state.Decision{By: "on-call", Why: "a test"}

// arrivals lists what an endpoint accepted, as key and sequence number.
func arrivals(e *enginetest.Engine, endpoint string) string {
	var got []string
	for _, c := range e.Accepted {
		if c.Endpoint == endpoint {
			got = append(got, fmt.Sprint(c.Key, c.Sequence))
		}
	}
	return strings.Join(got, " ")
}

func expectArrivals(t *testing.T, e *enginetest.Engine, endpoint, want string) {
	t.Helper()
	if got := arrivals(e, endpoint); got != want {
		t.Fatalf("%s got %q, want %q", endpoint, got, want)
	}
}

func reconfigure(t *testing.T, e *enginetest.Engine, options string) {
	e.Env.Config = enginetest.New(t, options).Env.Config
}

func refuseAt(e *enginetest.Engine, endpoint string) {
	e.Answer = func(c enginetest.Call) error {
		if c.Endpoint == endpoint {
			return &outbound.Failure{Cause: "403 Forbidden"}
		}
		return nil
	}
}

func suspendedItems(t *testing.T, e *enginetest.Engine) []report.Suspended {
	t.Helper()
	items, err := report.Collect(report.Reporter{Env: e.Env}.Suspended(t.Context(), report.Filter{}))
	enginetest.Check(t, err)
	return items
}

func TestARemovedRouteKeepsItsWorkUntilItIsBack(t *testing.T) {
	e := enginetest.New(t, twoRoutes)
	o := operator.Operator{Env: e.Env}
	enginetest.Check(t, o.Pause(t.Context(), state.Scope("orders", "erp"), onCall))
	id := e.Upload(records("a", "a"))
	expectArrivals(t, e, "archive", "a1 a2")

	reconfigure(t, e, eachRecord+"routes: {archive: {to: 'lambda:archive'}}")
	enginetest.Check(t, o.Unpause(t.Context(), state.Scope("orders", "erp"), onCall))
	e.Wait(time.Hour)
	held := suspendedItems(t, e)
	if len(held) != 1 || held[0].Route != "erp" || !strings.Contains(held[0].Cause, "route") {
		t.Fatalf("suspended: %+v", held)
	}

	reconfigure(t, e, twoRoutes)
	enginetest.Check(t, o.Resume(t.Context(), held[0].ID, onCall))
	e.Wait(time.Hour)
	expectArrivals(t, e, "erp", "a1 a2")
	if batch(t, e, id).Closed.IsZero() {
		t.Error("the batch is not finished")
	}
}

func TestADestinationBecomesRoutesWithWorkUnderWay(t *testing.T) {
	e := enginetest.New(t, eachRecord+"to: 'lambda:erp'")
	refuseAt(e, "erp")
	e.Upload(records("a", "a"))
	reconfigure(t, e, twoRoutes)
	e.Answer = nil
	enginetest.Check(t, operator.Operator{Env: e.Env}.Resume(t.Context(), suspendedItems(t, e)[0].ID, onCall))
	e.Drain()
	expectArrivals(t, e, "erp", "a1 a2")
	expectArrivals(t, e, "archive", "a1 a2")
}

func TestAResendKeepsItsBatchPastKeep(t *testing.T) {
	e := enginetest.New(t, twoRoutes)
	o := operator.Operator{Env: e.Env}
	id := e.Upload(records("a"))
	e.Wait(time.Hour)
	refuseAt(e, "erp")
	resend, err := o.Resend(t.Context(), id+"-1.erp", onCall)
	enginetest.Check(t, err)
	e.Wait(72 * time.Hour)

	e.Answer = nil
	enginetest.Check(t, o.Resume(t.Context(), resend, onCall))
	e.Drain()
	expectArrivals(t, e, "erp", "a1 a2")
	e.Wait(72 * time.Hour)
	if _, err := o.Resend(t.Context(), id+"-1.erp", onCall); err == nil || batch(t, e, id).State != state.BatchExpired {
		t.Errorf("past keep, a resend gives %v and the batch is %s", err, batch(t, e, id).State)
	}
}

func TestALostQueueLosesNoPackedOrder(t *testing.T) {
	e := enginetest.New(t, byKey)
	keys := enginetest.Keys(e.Env.Tuning.LargeBatch + 1)
	queue := e.Env.Queue
	e.Env.Queue = lostQueue{}
	e.Upload(records(keys...))
	e.Env.Queue = queue
	for range 4 {
		e.Wait(e.Env.Tuning.Grace + time.Minute)
	}
	if len(e.Accepted) != len(keys) {
		t.Fatalf("%d of %d were delivered", len(e.Accepted), len(keys))
	}
	for _, c := range e.Accepted {
		if !strings.HasSuffix(strings.TrimSpace(c.Body), records(c.Key)) {
			t.Fatalf("%s got %s", c.Key, c.Body)
		}
	}
}

type lostQueue struct{}

func (lostQueue) Send(context.Context, ...port.Entry) error { return nil }

func TestARoutesBacklogIsSkippedWithItsSuspendedMessage(t *testing.T) {
	e := enginetest.New(t, twoRoutes)
	refuseAt(e, "erp")
	id := e.Upload(records("a", "a", "a"))
	e.Answer = nil
	enginetest.Check(t, operator.Operator{Env: e.Env}.SkipWithBacklog(t.Context(), suspendedItems(t, e)[0].ID, onCall))
	e.Drain()
	expectArrivals(t, e, "erp", "")
	if got := batch(t, e, id).Tally.Routes; got["erp"].Skipped != 3 || got["archive"].Delivered != 3 {
		t.Errorf("the routes reconcile as %+v", got)
	}
}

func TestALateDeliveryTakesNoOthersNumber(t *testing.T) {
	const options = eachRecord + "end: {count: 3}, on_failure: continue, fields: {n: '@n'}, routes: {erp: {to: 'lambda:erp'"
	e := enginetest.New(t, options+`, when: 'n != "2"'}}`)
	e.Upload(`<B><R k="a" n="1"/><R k="a" n="2"/><R k="a" n="3"/><R k="a" n="4"/></B>`)
	reconfigure(t, e, options+"}}")
	enginetest.Check(t, operator.Operator{Env: e.Env}.Resume(t.Context(), suspendedItems(t, e)[0].ID, onCall))
	e.Drain()
	expectArrivals(t, e, "erp", "a1 a2 a1 a4") // the last is of the first convoy
}

func TestAResendInAConvoyThatEndsGetsAFileOfItsOwn(t *testing.T) {
	m := &state.Delivery{ID: "b-1", Message: state.Message{Generation: 2}, Way: state.Way{Sequence: 3}}
	if first, again := m.FileName(".xml"), m.SendAgain(state.Event{}, "").FileName(".xml"); first != "2-3.xml" || again != "2-3-resend1.xml" {
		t.Errorf("the files are %s and %s", first, again)
	}
}

func TestAResendCountsAsWorkOfItsFlow(t *testing.T) {
	e := enginetest.New(t, twoRoutes)
	o := operator.Operator{Env: e.Env}
	id := e.Upload(records("a"))
	expect := func(when string, want bool) {
		t.Helper()
		if flows, err := (report.Reporter{Env: e.Env}).FlowsWithCalls(t.Context()); err != nil || flows["orders"] != want {
			t.Errorf("%s, the flows with calls are %v: %v", when, flows, err)
		}
	}
	expect("with all delivered", false)
	enginetest.Check(t, o.Pause(t.Context(), state.Scope("orders", "erp"), onCall))
	_, err := o.Resend(t.Context(), id+"-1.erp", onCall)
	enginetest.Check(t, err)
	expect("with a resend due", true)
	e.Drain()
	expect("with a resend paused", true)
}

// DynamoDB shows a transaction item by item, so a batch may count a resend that cannot be read yet.
func TestABatchDoesNotExpireUnderAResendThatShowsInPart(t *testing.T) {
	e := enginetest.New(t, twoRoutes)
	b := batch(t, e, e.Upload(records("a")))
	b.Resends++
	enginetest.Check(t, e.Env.WriteIfUnchanged(t.Context(), b))
	e.Wait(72 * time.Hour)
	if b := batch(t, e, b.ID); b.State != state.BatchFinished {
		t.Errorf("the batch is %s", b.State)
	}
}
