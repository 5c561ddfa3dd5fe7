package deliver_test

import (
	"slices"
	"testing"
	"time"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/testkit/enginetest"
)

func TestDayLongOutageNeedsNoOperatorAndEndsInNoFlood(t *testing.T) {
	const convoys = 16
	e := enginetest.New(t, enginetest.ByKey)
	e.Answer = func(enginetest.Call) error {
		return &outbound.Failure{Cause: "503 Service Unavailable", Temporary: true}
	}
	keys := enginetest.Keys(convoys)
	ids := []string{e.Upload(enginetest.Records(keys...)), e.Upload(enginetest.Records(keys...))}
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
		if b := e.Batch(id); b.State != state.BatchFinished || len(e.Accepted) != 2*convoys {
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
	e := enginetest.New(t, enginetest.ByKey)
	e.Answer = func(enginetest.Call) error {
		e.Answer = nil
		return &outbound.Failure{Cause: "429 Too Many Requests", Temporary: true, RetryAfter: 20 * time.Minute}
	}
	e.Upload(enginetest.Records("a"))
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
