package retire_test

import (
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/debatch/debatch/internal/engine/operator"
	"github.com/debatch/debatch/internal/engine/report"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/testkit/enginetest"
	"github.com/debatch/debatch/internal/testkit/inputtest"
)

func TestKeepExpiresOnlyWhatIsFinished(t *testing.T) {
	e := enginetest.New(t, enginetest.ByKey+", keep: 1d")
	e.Refuse("held")
	done, held := e.Upload(enginetest.Records("a")), e.Upload(enginetest.Records("held"))
	e.Wait(400 * 24 * time.Hour)
	views := report.Reporter{Env: e.Env}
	if _, err := views.Message(t.Context(), state.MessageID(done, 0)); !errors.Is(err, report.ErrUnknown) {
		t.Errorf("the delivered message is still there: %v", err)
	}

	e.Refuse()
	enginetest.Check(t, operator.Operator{Env: e.Env}.Resume(t.Context(), state.MessageID(held, 0), state.Decision{By: "test"}))
	e.Drain()
	e.Upload(enginetest.Records("a"))
	if len(e.Accepted) != 3 || !strings.Contains(e.Accepted[1].Body, `k="held"`) || e.Accepted[2].Sequence != 2 {
		t.Errorf("want the held message, and a's numbers to go on; got %+v", e.Accepted)
	}
}

func TestArchiveOutlastsItsFiles(t *testing.T) {
	e := enginetest.New(t, enginetest.ByKey+", keep: 1d")
	e.Refuse("b")
	id := e.UploadAs("orders/week.zip", inputtest.Zip("1.xml", enginetest.Records("a"), "2.xml", enginetest.Records("b")))
	first, held := state.EntryID(id, 0), state.EntryID(id, 1)
	e.Wait(48 * time.Hour)
	if got := e.Batch(id).State; got != state.BatchUnzipped || e.Batch(first).Exists() {
		t.Fatalf("the archive is %s, and its finished file %s", got, e.Batch(first).State)
	}
	body, err := report.Reporter{Env: e.Env}.Body(t.Context(), held)
	enginetest.Check(t, err)
	defer body.Close()
	if text, err := io.ReadAll(body); string(text) != enginetest.Records("b") {
		t.Errorf("the held file reads as %q, %v", text, err)
	}

	enginetest.Check(t, operator.Operator{Env: e.Env}.Skip(t.Context(), held, state.Decision{}))
	for range 3 {
		e.Wait(48 * time.Hour)
	}
	if got := e.Batch(id).State; got != state.BatchExpired {
		t.Errorf("with no file left, the archive is %s", got)
	}
}

func TestAResendKeepsItsBatchPastKeep(t *testing.T) {
	e := enginetest.New(t, enginetest.TwoRoutes)
	o := operator.Operator{Env: e.Env}
	id := e.Upload(enginetest.Records("a"))
	e.Wait(time.Hour)
	e.RefuseAt("erp")
	resend, err := o.Resend(t.Context(), id+"-1.erp", enginetest.OnCall)
	enginetest.Check(t, err)
	e.Wait(72 * time.Hour)

	e.Answer = nil
	enginetest.Check(t, o.Resume(t.Context(), resend, enginetest.OnCall))
	e.Drain()
	e.ExpectArrivals("erp", "a1 a2")
	e.Wait(72 * time.Hour)
	if _, err := o.Resend(t.Context(), id+"-1.erp", enginetest.OnCall); err == nil || e.Batch(id).State != state.BatchExpired {
		t.Errorf("past keep, a resend gives %v and the batch is %s", err, e.Batch(id).State)
	}
}

// DynamoDB shows a transaction item by item, so a batch may count a resend that cannot be read yet.
func TestABatchDoesNotExpireUnderAResendThatShowsInPart(t *testing.T) {
	e := enginetest.New(t, enginetest.TwoRoutes)
	b := e.Batch(e.Upload(enginetest.Records("a")))
	b.Resends++
	enginetest.Check(t, e.Env.WriteIfUnchanged(t.Context(), b))
	e.Wait(72 * time.Hour)
	if b := e.Batch(b.ID); b.State != state.BatchFinished {
		t.Errorf("the batch is %s", b.State)
	}
}
