package retire_test

import (
	"errors"
	"io"
	"testing"
	"time"

	"github.com/debatch/debatch/internal/engine/operator"
	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/report"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/testkit/enginetest"
	"github.com/debatch/debatch/internal/testkit/inputtest"
)

const (
	keptADay   = enginetest.ByKey + ", keep: 1d, on_bad_record: set_aside"
	oneKeyless = `<Batch><R k="a"/><R/></Batch>`
	year       = 365 * 24 * time.Hour
)

func expectKept(t *testing.T, e *enginetest.Engine, id string, want bool) {
	t.Helper()
	if b := e.Batch(id); (b.Exists() && b.State != state.BatchExpired) != want {
		t.Fatalf("the batch is %q, and being kept should be %t", b.State, want)
	}
}

func expectNothingToSweep(t *testing.T, e *enginetest.Engine) {
	t.Helper()
	for _, lane := range []port.Lane{state.LaneExpiry, state.LaneDue, state.LaneTimer} {
		for listed, err := range e.Env.Table.InLane(t.Context(), lane, port.Forever) {
			t.Fatalf("%v is in lane %s: %v", listed.Key, lane, err)
		}
	}
}

func TestKeepStartsAtTheDismissal(t *testing.T) {
	for name, content := range map[string]string{"rejected": "<Batch>", "no records": "<Batch/>", "set aside": oneKeyless} {
		t.Run(name, func(t *testing.T) {
			e := enginetest.New(t, keptADay)
			o, r := operator.Operator{Env: e.Env}, report.Reporter{Env: e.Env}
			id := e.Upload(content)
			e.Wait(year)
			expectNothingToSweep(t, e)
			listed, err := report.Collect(r.Outlines(t.Context(), report.BatchQuery{Undismissed: true}))
			if err != nil || len(listed) != 1 || listed[0].Problem() == "" {
				t.Fatalf("undismissed: %+v, %v", listed, err)
			}

			enginetest.Check(t, o.Dismiss(t.Context(), id, enginetest.OnCall))
			if err := o.Dismiss(t.Context(), id, enginetest.OnCall); !errors.Is(err, operator.ErrNotNow) {
				t.Errorf("a second dismissal gives %v", err)
			}
			e.Wait(23 * time.Hour)
			events, err := r.Events(t.Context(), id)
			enginetest.Check(t, err)
			if last := events[len(events)-1]; last.Kind != state.EventDismissed || last.By != enginetest.OnCall.By || last.Text != enginetest.OnCall.Why {
				t.Errorf("the last event is %+v", last)
			}
			e.Wait(2 * time.Hour)
			expectKept(t, e, id, false)
		})
	}
}

func TestAFileThatIsReadAgainNeedsAnotherDismissal(t *testing.T) {
	e := enginetest.New(t, enginetest.ByKey+", keep: 1d")
	o := operator.Operator{Env: e.Env}
	id := e.Upload(oneKeyless)
	e.Wait(year)
	enginetest.Check(t, o.Resume(t.Context(), id, enginetest.OnCall))
	e.Drain()
	enginetest.Check(t, o.Dismiss(t.Context(), id, enginetest.OnCall))

	e.Reconfigure(keptADay)
	enginetest.Check(t, o.Resume(t.Context(), id, enginetest.OnCall))
	e.Wait(time.Hour)
	e.Wait(year)
	e.ExpectArrivals("erp", "a1")
	if bad, err := report.Collect(report.Reporter{Env: e.Env}.SetAside(t.Context(), id)); len(bad) != 1 {
		t.Errorf("set aside: %v, %v", bad, err)
	}
}

func TestSetAsideRecordsAreDismissedWhileTheRestWaits(t *testing.T) {
	e := enginetest.New(t, keptADay)
	o := operator.Operator{Env: e.Env}
	e.Refuse("a")
	id := e.Upload(oneKeyless)
	enginetest.Check(t, o.Dismiss(t.Context(), id, enginetest.OnCall))
	e.Wait(year)
	e.Refuse()
	enginetest.Check(t, o.Resume(t.Context(), id+"-1", enginetest.OnCall))
	e.Drain()
	e.Wait(23 * time.Hour)
	expectKept(t, e, id, true)
	e.Wait(2 * time.Hour)
	expectKept(t, e, id, false)
}

func TestOnlyASkipOfTheWholeFileGivesUpItsSetAsideRecords(t *testing.T) {
	e := enginetest.New(t, keptADay+", duplicates: 1d")
	e.Refuse("a")
	begun, twin := e.Upload(oneKeyless), e.Upload(oneKeyless)
	for _, id := range []string{twin, begun} {
		enginetest.Check(t, operator.Operator{Env: e.Env}.Skip(t.Context(), id, enginetest.OnCall))
	}
	e.Drain()
	e.Wait(year)
	expectKept(t, e, begun, true)
	expectKept(t, e, twin, false)
}

func TestAnArchiveWaitsForItsUndismissedFileAtNoCost(t *testing.T) {
	e := enginetest.New(t, keptADay)
	id := e.UploadAs("orders/week.zip", inputtest.Zip("1.xml", "<Batch>", "2.xml", enginetest.Records("b")))
	rejected := state.EntryID(id, 0)
	e.Wait(year)
	e.Wait(time.Hour)
	expectNothingToSweep(t, e)
	expectKept(t, e, state.EntryID(id, 1), false)
	body, err := report.Reporter{Env: e.Env}.Body(t.Context(), rejected)
	enginetest.Check(t, err)
	defer body.Close()
	if text, err := io.ReadAll(body); string(text) != "<Batch>" {
		t.Errorf("the rejected file reads as %q, %v", text, err)
	}

	enginetest.Check(t, operator.Operator{Env: e.Env}.Dismiss(t.Context(), rejected, enginetest.OnCall))
	e.Wait(25 * time.Hour)
	e.Wait(time.Hour)
	expectKept(t, e, id, false)
}
