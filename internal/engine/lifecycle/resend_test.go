package lifecycle_test

import (
	"strings"
	"testing"
	"time"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/engine/operator"
	"github.com/debatch/debatch/internal/engine/report"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/testkit/enginetest"
	"github.com/debatch/debatch/internal/testkit/inputtest"
)

func sendAgain(t *testing.T, e *enginetest.Engine, id string) {
	t.Helper()
	_, err := operator.Operator{Env: e.Env}.Resend(t.Context(), id, enginetest.OnCall)
	enginetest.Check(t, err)
}

func TestAResendSendsTheLastVersionThatWasDelivered(t *testing.T) {
	const mended = `<Batch><R k="a" mended="1"/></Batch>`
	for name, c := range map[string]struct{ first, then, route string }{
		"to":                {first: enginetest.EachRecord + "to: 'lambda:erp'"},
		"along a route":     {first: enginetest.TwoRoutes, route: "erp"},
		"merged":            {first: enginetest.ByKey + ", end: {count: 1}, merge: All"},
		"to becomes routes": {first: enginetest.EachRecord + "to: 'lambda:erp'", then: enginetest.TwoRoutes},
	} {
		t.Run(name, func(t *testing.T) {
			e := enginetest.New(t, c.first)
			found, err := report.Reporter{Env: e.Env}.Resendable(t.Context(), report.Query{Batch: e.Upload(enginetest.Records("a")), Route: c.route})
			enginetest.Check(t, err)
			if c.then != "" {
				e.Reconfigure(c.then)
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
			enginetest.Check(t, operator.Operator{Env: e.Env}.ResumeWith(t.Context(), e.Suspended()[0].ID, enginetest.OnCall, inputtest.File("mended.xml", mended)))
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
			if len(keys) != 3 || len(e.Suspended()) > 0 {
				t.Errorf("accepted under %v; suspended: %+v", keys, e.Suspended())
			}
		})
	}
}

func TestASkippedMessagesStepsRunForItsFirstResendOnly(t *testing.T) {
	e := enginetest.New(t, enginetest.ByKey+", steps: 'lambda:check'")
	e.RefuseAt("check")
	id := e.Upload(enginetest.Records("a")) + "-1"
	enginetest.Check(t, operator.Operator{Env: e.Env}.Skip(t.Context(), id, enginetest.OnCall))
	e.Answer = nil
	sendAgain(t, e, id)
	sendAgain(t, e, id)
	e.Wait(time.Hour)
	e.ExpectArrivals("check", "a2")
	e.ExpectArrivals("erp", "a2 a3")
}

func TestAResendIsNotMappedTwiceByAStepThatHasMovedToARoute(t *testing.T) {
	const step = "steps: {map: 'lambda:map'}, to: 'lambda:erp'"
	e := enginetest.New(t, enginetest.EachRecord+step)
	id := e.Upload(enginetest.Records("a")) + "-1"
	e.Reconfigure(enginetest.EachRecord + "routes: {erp: {" + step + "}, archive: {steps: {map: 'lambda:other'}, to: 'lambda:archive'}}")
	sendAgain(t, e, id)
	e.Drain()
	e.ExpectArrivals("map", "a1")
	e.ExpectArrivals("archive", "a1")
	held := e.Suspended()
	if len(held) != 1 || held[0].Cause != state.CauseStepsChanged {
		t.Fatalf("suspended: %+v", held)
	}
	enginetest.Check(t, operator.Operator{Env: e.Env}.Resume(t.Context(), held[0].ID, enginetest.OnCall))
	e.Drain()
	e.ExpectArrivals("erp", "a1 a1")
}
