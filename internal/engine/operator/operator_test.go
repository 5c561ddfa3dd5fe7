package operator_test

import (
	"strings"
	"testing"

	"github.com/debatch/debatch/internal/engine/operator"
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
