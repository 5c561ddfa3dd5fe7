package deliver_test

import (
	"strings"
	"testing"
	"time"

	"github.com/debatch/debatch/internal/engine/operator"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/testkit/enginetest"
)

func TestARemovedRouteKeepsItsWorkUntilItIsBack(t *testing.T) {
	e := enginetest.New(t, enginetest.TwoRoutes)
	o := operator.Operator{Env: e.Env}
	enginetest.Check(t, o.Pause(t.Context(), state.Scope("orders", "erp"), enginetest.OnCall))
	id := e.Upload(enginetest.Records("a", "a"))
	e.ExpectArrivals("archive", "a1 a2")

	e.Reconfigure(enginetest.EachRecord + "routes: {archive: {to: 'lambda:archive'}}")
	enginetest.Check(t, o.Unpause(t.Context(), state.Scope("orders", "erp"), enginetest.OnCall))
	e.Wait(time.Hour)
	held := e.Suspended()
	if len(held) != 1 || held[0].Route != "erp" || !strings.Contains(held[0].Cause, "route") {
		t.Fatalf("suspended: %+v", held)
	}

	e.Reconfigure(enginetest.TwoRoutes)
	enginetest.Check(t, o.Resume(t.Context(), held[0].ID, enginetest.OnCall))
	e.Wait(time.Hour)
	e.ExpectArrivals("erp", "a1 a2")
	if e.Batch(id).Closed.IsZero() {
		t.Error("the batch is not finished")
	}
}

func TestADestinationBecomesRoutesWithWorkUnderWay(t *testing.T) {
	e := enginetest.New(t, enginetest.EachRecord+"to: 'lambda:erp'")
	e.RefuseAt("erp")
	e.Upload(enginetest.Records("a", "a"))
	e.Reconfigure(enginetest.TwoRoutes)
	e.Answer = nil
	enginetest.Check(t, operator.Operator{Env: e.Env}.Resume(t.Context(), e.Suspended()[0].ID, enginetest.OnCall))
	e.Drain()
	e.ExpectArrivals("erp", "a1 a2")
	e.ExpectArrivals("archive", "a1 a2")
}

func TestALateDeliveryTakesNoOthersNumber(t *testing.T) {
	const options = enginetest.EachRecord + "end: {count: 3}, on_failure: continue, fields: {n: '@n'}, routes: {erp: {to: 'lambda:erp'"
	e := enginetest.New(t, options+`, when: 'n != "2"'}}`)
	e.Upload(`<B><R k="a" n="1"/><R k="a" n="2"/><R k="a" n="3"/><R k="a" n="4"/></B>`)
	e.Reconfigure(options + "}}")
	enginetest.Check(t, operator.Operator{Env: e.Env}.Resume(t.Context(), e.Suspended()[0].ID, enginetest.OnCall))
	e.Drain()
	e.ExpectArrivals("erp", "a1 a2 a1 a4") // the last is of the first convoy
}
