package lifecycle_test

import (
	"strings"
	"testing"
	"time"

	"github.com/debatch/debatch/internal/engine/lifecycle"
	"github.com/debatch/debatch/internal/engine/operator"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/testkit/enginetest"
	"github.com/debatch/debatch/internal/testkit/inputtest"
)

const (
	withPlant = "record: R, key: '@k', fields: {plant: '@p'}, "
	byPlant   = `routes: {north: {when: 'plant == "N"', to: 'lambda:north'}, rest: {otherwise: true, to: 'lambda:rest'}}`
	twoPlants = `<B><R k="A" p="N"/><R k="A" p="S"/><R k="B" p="S"/><R k="B" p="S"/></B>`
)

func expectSuspended(t *testing.T, e *enginetest.Engine, key, cause string) string {
	t.Helper()
	held := e.Suspended()
	if len(held) != 1 || held[0].Key != key || held[0].Cause != cause {
		t.Fatalf("suspended: %+v, want only %s, as %q", held, key, cause)
	}
	return held[0].ID
}

func TestRecordsThatDisagreeAreSuspendedWhereTheyCouldNotBeDivided(t *testing.T) {
	for name, c := range map[string]struct{ read, sent string }{
		"routes that came after the file": {"to: 'lambda:rest'", byPlant},
		"a step that came after the file": {"to: 'lambda:rest'", `steps: [{call: 'lambda:north', when: 'plant == "N"'}], to: 'lambda:rest'`},
		"a convoy that counts":            {"end: {count: 2}, " + byPlant, "end: {count: 2}, " + byPlant},
	} {
		t.Run(name, func(t *testing.T) {
			e := enginetest.New(t, withPlant+c.read)
			e.Admit("orders/batch.xml", twoPlants)
			e.Reconfigure(withPlant + c.sent)
			e.Wait(time.Hour)
			id := expectSuspended(t, e, "A", lifecycle.CauseRecordsDisagree)

			o := operator.Operator{Env: e.Env}
			enginetest.Check(t, o.Resume(t.Context(), id, enginetest.OnCall))
			e.Drain()
			expectSuspended(t, e, "A", lifecycle.CauseRecordsDisagree)

			enginetest.Check(t, o.ResumeWith(t.Context(), id, enginetest.OnCall, inputtest.File("repaired.xml", `<B><R k="A" p="S"/></B>`)))
			e.Drain()
			e.ExpectArrivals("north", "")
			e.ExpectArrivals("rest", "B1 A1")
		})
	}
}

func TestRepairNeverTakesARouteThatCameAfterItsFileAndDoesNotWantIt(t *testing.T) {
	e := enginetest.New(t, withPlant+"to: 'lambda:rest'")
	e.Admit("orders/batch.xml", `<B><R k="A" p="N"/></B>`)
	e.Reconfigure(withPlant + byPlant)
	e.RefuseAt("north")
	e.Wait(time.Hour)

	e.Answer = nil
	id := expectSuspended(t, e, "A", "403 Forbidden")
	enginetest.Check(t, operator.Operator{Env: e.Env}.ResumeWith(t.Context(), id, enginetest.OnCall, inputtest.File("repaired.xml", `<B><R k="A" p="S"/></B>`)))
	e.Drain()
	expectSuspended(t, e, "A", lifecycle.CauseOtherRoute)
	e.ExpectArrivals("north", "")
}

func TestRepairNeverPassesByAStepThatCameAfterItsFile(t *testing.T) {
	e := enginetest.New(t, withPlant+"to: 'lambda:rest'")
	e.Admit("orders/batch.xml", `<B><R k="A" p="N"/></B>`)
	e.Reconfigure(withPlant + `steps: [{call: 'lambda:export', when: 'plant != "N"'}], routes: {rest: {to: 'lambda:rest'}}`)
	e.RefuseAt("rest")
	e.Wait(time.Hour)

	e.Answer = nil
	id, o := expectSuspended(t, e, "A", "403 Forbidden"), operator.Operator{Env: e.Env}
	enginetest.Check(t, o.ResumeWith(t.Context(), id, enginetest.OnCall, inputtest.File("repaired.xml", `<B><R k="A" p="S"/></B>`)))
	e.Drain()
	expectSuspended(t, e, "A", lifecycle.CauseOtherSteps)
	e.ExpectArrivals("rest", "")

	enginetest.Check(t, o.ResumeWith(t.Context(), id, enginetest.OnCall, inputtest.File("repaired.xml", `<B><R k="A" p="N"/></B>`)))
	e.Drain()
	e.ExpectArrivals("rest", "A1")
}

func TestAResendThatOutlivesItsMembersIsNotRoutedByOneOfThem(t *testing.T) {
	const merging = withPlant + "end: {count: 2}, merge: All, keep: 1h, "
	e := enginetest.New(t, merging+"to: 'lambda:rest'")
	e.Upload(`<B><R k="A" p="N"/></B>`)
	e.Upload(`<B><R k="A" p="S"/></B>`)
	sendAgain(t, e, e.Calls[0].ID)

	e.Reconfigure(merging + byPlant)
	e.Wait(time.Minute)
	id := expectSuspended(t, e, "A", lifecycle.CauseRecordsDisagree)

	e.Wait(3 * time.Hour)
	enginetest.Check(t, operator.Operator{Env: e.Env}.Resume(t.Context(), id, enginetest.OnCall))
	e.Drain()
	expectSuspended(t, e, "A", lifecycle.CauseRecordsDisagree)
	e.ExpectArrivals("north", "")
}

func TestRepairOfAResendThatOutlivesItsBatchIsRefused(t *testing.T) {
	e := enginetest.New(t, withPlant+"end: {count: 1}, merge: All, keep: 1h, "+byPlant)
	e.Upload(`<B><R k="A" p="N"/></B>`)
	e.RefuseAt("north")
	sendAgain(t, e, state.CopyID(e.Calls[0].ID, "north"))
	e.Wait(3 * time.Hour)

	id := expectSuspended(t, e, "A", "403 Forbidden")
	err := operator.Operator{Env: e.Env}.ResumeWith(t.Context(), id, enginetest.OnCall, inputtest.File("repaired.xml", `<All><B><R k="A" p="S"/></B></All>`))
	if err == nil || !strings.Contains(err.Error(), "past its flow's keep") {
		t.Errorf("got %v, want a refusal that names the cause", err)
	}
}
