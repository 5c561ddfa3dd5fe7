package operator_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/debatch/debatch/internal/engine/operator"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
	"github.com/debatch/debatch/internal/testkit/enginetest"
	"github.com/debatch/debatch/internal/testkit/inputtest"
)

func TestOnlyAProblemCanBeDismissed(t *testing.T) {
	e := enginetest.New(t, enginetest.ByKey+", keep: 1d, on_bad_record: set_aside")
	good, archive := e.Upload(enginetest.Records("a")), e.UploadAs("orders/week.zip", inputtest.Zip("1.xml", "<B>", "2.xml", "<B>"))
	for id, want := range map[string]string{good: "nothing to dismiss", good + "-1": "only a batch", archive: "its files", "nothing": "no such id"} {
		if err := (operator.Operator{Env: e.Env}).Dismiss(t.Context(), id, enginetest.OnCall); !operator.Refused(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("dismissing %s gives %v", id, err)
		}
	}
}

func TestARoutesBacklogIsSkippedWithItsSuspendedMessage(t *testing.T) {
	e := enginetest.New(t, enginetest.TwoRoutes)
	e.RefuseAt("erp")
	id := e.Upload(enginetest.Records("a", "a", "a"))
	e.Answer = nil
	enginetest.Check(t, operator.Operator{Env: e.Env}.SkipWithBacklog(t.Context(), e.Suspended()[0].ID, enginetest.OnCall))
	e.Drain()
	e.ExpectArrivals("erp", "")
	if got := e.Batch(id).Tally.Routes; got["erp"].Skipped != 3 || got["archive"].Delivered != 3 {
		t.Errorf("the routes reconcile as %+v", got)
	}
}

func TestARefusedDecisionChangesNothing(t *testing.T) {
	e := enginetest.New(t, enginetest.ByKey)
	o, id := operator.Operator{Env: e.Env}, e.Upload(enginetest.Records("a"))
	before := fmt.Sprint(e.Table.Items())
	for id, want := range map[string]error{
		"b": operator.ErrUnknown, "b-1": operator.ErrUnknown, "notice-n": operator.ErrUnknown,
		id: operator.ErrNotNow, id + "-1": operator.ErrNotNow, "orders/a": operator.ErrNotNow,
	} {
		resumed, skipped := o.Resume(t.Context(), id, enginetest.OnCall), o.Skip(t.Context(), id, enginetest.OnCall)
		if !errors.Is(resumed, want) || !errors.Is(skipped, want) {
			t.Errorf("for %s, resume gives %v, and skip %v; want %v", id, resumed, skipped, want)
		}
	}
	if fmt.Sprint(e.Table.Items()) != before {
		t.Error("the table has changed")
	}
}

func TestANoticeIsNoMessageToResend(t *testing.T) {
	e := enginetest.New(t, enginetest.TwoRoutes)
	notice := store.Delivery("notice-1").New()
	notice.Notify(state.NoticeBody{ID: "notice-1", Flow: "orders"})
	enginetest.Check(t, e.Env.WriteIfUnchanged(t.Context(), notice))
	if _, err := (operator.Operator{Env: e.Env}).Resend(t.Context(), notice.ID, enginetest.OnCall); !errors.Is(err, operator.ErrUnknown) {
		t.Errorf("got %v, want %v", err, operator.ErrUnknown)
	}
}
