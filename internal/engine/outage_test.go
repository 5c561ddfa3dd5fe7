package engine_test

import (
	"context"
	"errors"
	"io"
	"slices"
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

func TestDayLongOutageNeedsNoOperatorAndEndsInNoFlood(t *testing.T) {
	const convoys = 16
	e := enginetest.New(t, byKey)
	e.Answer = func(enginetest.Call) error {
		return &outbound.Failure{Cause: "503 Service Unavailable", Temporary: true}
	}
	keys := enginetest.Keys(convoys)
	ids := []string{e.Upload(records(keys...)), e.Upload(records(keys...))}
	cost := e.Table.Measure(func() { e.Wait(24*time.Hour - time.Minute) })
	if cost.LargestItem > 4000 {
		t.Errorf("a day of attempts grew an item to %d bytes", cost.LargestItem)
	}
	// At the longest backoff a convoy waits from 2.5 to 5 minutes.
	if each := len(e.Calls) / convoys; each < 288 || each > 590 {
		t.Errorf("each convoy was tried %d times", each)
	}
	if slices.ContainsFunc(e.Calls, func(c enginetest.Call) bool { return c.Sequence != 1 }) {
		t.Error("a second message was tried before its first had arrived")
	}

	e.Answer = nil
	e.Wait(5 * time.Minute)
	for _, id := range ids {
		if b := batch(t, e, id); b.State != state.BatchFinished || len(e.Accepted) != 2*convoys {
			t.Fatalf("a batch is %s, and %d messages arrived", b.State, len(e.Accepted))
		}
	}
	inSecond := map[int64]int{}
	for _, c := range e.Accepted {
		if inSecond[c.Time.Unix()]++; inSecond[c.Time.Unix()] > convoys/4 {
			t.Fatalf("more than %d messages came in one second", convoys/4)
		}
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	e := enginetest.New(t, byKey)
	e.Answer = func(enginetest.Call) error {
		e.Answer = nil
		return &outbound.Failure{Cause: "429 Too Many Requests", Temporary: true, RetryAfter: 20 * time.Minute}
	}
	e.Upload(records("a"))
	e.Wait(time.Hour)
	if len(e.Calls) != 2 {
		t.Fatalf("%d calls were made", len(e.Calls))
	}
	first, second := e.Calls[0], e.Calls[1]
	if wait := second.Time.Sub(first.Time); wait < 20*time.Minute || wait > 21*time.Minute {
		t.Errorf("the second came after %v", wait)
	}
	if first.Facts != second.Facts {
		t.Errorf("the repeat is %+v, and the first was %+v", second.Facts, first.Facts)
	}
}

func TestKeepExpiresOnlyWhatIsFinished(t *testing.T) {
	e := enginetest.New(t, byKey+", keep: 1d")
	e.Refuse("held")
	done, held := e.Upload(records("a")), e.Upload(records("held"))
	e.Wait(400 * 24 * time.Hour)
	views := report.Reporter{Env: e.Env}
	if _, err := views.Message(t.Context(), state.MessageID(done, 0)); !errors.Is(err, report.ErrUnknown) {
		t.Errorf("the delivered message is still there: %v", err)
	}

	e.Refuse()
	enginetest.Check(t, operator.Operator{Env: e.Env}.Resume(t.Context(), state.MessageID(held, 0), state.Decision{By: "test"}))
	e.Drain()
	e.Upload(records("a"))
	if len(e.Accepted) != 3 || !strings.Contains(e.Accepted[1].Body, `k="held"`) || e.Accepted[2].Sequence != 2 {
		t.Errorf("want the held message, and a's numbers to go on; got %+v", e.Accepted)
	}
}

// slowObjects takes a time to open each object.
type slowObjects struct {
	port.Objects
	clock port.Clock
	each  time.Duration
}

func (o slowObjects) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	if err := o.clock.Sleep(ctx, o.each); err != nil {
		return nil, err
	}
	return o.Objects.Open(ctx, name)
}

func TestMergeGoesOnPastATasksDeadline(t *testing.T) {
	e := enginetest.New(t, "record: R, to: 'lambda:erp', end: {count: 300}, merge: All")
	e.Env.Objects = slowObjects{e.Env.Objects, e.Env.Clock, 5 * time.Second} // 25 minutes in all
	e.Upload(records(enginetest.Keys(300)...))
	if len(e.Accepted) != 1 || strings.Count(e.Accepted[0].Body, "<R ") != 300 || strings.Count(e.Accepted[0].Body, "All>") != 2 {
		t.Errorf("got %+v", e.Accepted)
	}
}
