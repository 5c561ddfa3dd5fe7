package state

import (
	"fmt"
	"testing"
	"time"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/flow"
)

var morning = time.Date(2030, 1, 1, 6, 0, 0, 0, time.UTC)

func TestTries_Fail(t *testing.T) {
	outage := outbound.Failure{Temporary: true}
	for _, test := range []struct {
		name     string
		failure  outbound.Failure
		attempts int
		jitter   float64
		want     string // the waits, until it gives up
	}{
		{name: "waits double up to a limit, and the last ends after the time is up", failure: outage, want: "[4s 8s 16s 20s 20s]"},
		{name: "jitter adds up to half the backoff", failure: outage, jitter: 0.5, want: "[6s 12s 24s 30s]"},
		{name: "a refusal is not tried again", want: "[]"},
		{name: "attempts end it sooner", failure: outage, attempts: 3, want: "[4s 8s]"},
		{name: "throttling uses no attempt", failure: outbound.Failure{Temporary: true, Throttled: true}, attempts: 1, want: "[4s 8s 16s 20s 20s]"},
		{name: "Retry-After is the least wait", failure: outbound.Failure{Temporary: true, RetryAfter: 18 * time.Second}, want: "[18s 18s 18s 20s]"},
		{name: "Retry-After is cut to the policy's time", failure: outbound.Failure{Temporary: true, RetryAfter: time.Hour}, want: "[1m0s]"},
	} {
		t.Run(test.name, func(t *testing.T) {
			policy := flow.Retry{For: time.Minute, Backoff: 8 * time.Second, MaxBackoff: 40 * time.Second, Attempts: test.attempts}
			var tries Tries
			var waits []time.Duration
			for now := morning; len(waits) < 10; {
				next, again := tries.Fail(now, &test.failure, policy, test.jitter)
				if !again {
					break
				}
				waits, now = append(waits, next.Sub(now).Truncate(time.Second)), next
			}
			if got := fmt.Sprint(waits); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}

func TestFaults_AreExhaustedOnlyWhenManyAndLongAtOnePoint(t *testing.T) {
	var faults Faults
	later := morning.Add(time.Hour)
	for range MaxFaults {
		if faults.Exhausted(later, time.Hour) {
			t.Fatalf("%d faults are enough", faults.Count)
		}
		faults = faults.Add(morning, "here", "")
	}
	if faults.Exhausted(later.Add(-time.Second), time.Hour) || !faults.Exhausted(later, time.Hour) {
		t.Errorf("%+v are not exhausted just when the patience ends", faults)
	}
	if further := faults.Add(later, "further", ""); further.Count != 1 || !further.Since.Equal(later) {
		t.Errorf("after progress they are %+v", further)
	}
}
