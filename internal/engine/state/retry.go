package state

import (
	"time"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/flow"
)

// Tries counts the failed attempts at one persistence point.
type Tries struct {
	Failed int `json:"failed"`
	// Throttled is the part of Failed in which nothing ran.
	Throttled int       `json:"throttled,omitempty"`
	Since     time.Time `json:"since"`
	Cause     string    `json:"cause"` // of the latest
}

// Fail counts an attempt and says when the next is, if there is one. jitter is in [0, 1).
// The last attempt is made after the policy's time is up, so an outage of just that length
// needs no operator.
func (t *Tries) Fail(now time.Time, f *outbound.Failure, policy flow.Retry, jitter float64) (next time.Time, again bool) {
	if t.Failed == 0 {
		t.Since = now
	}
	t.Failed++
	if f.Throttled {
		t.Throttled++
	}
	t.Cause = f.Cause
	outOfAttempts := policy.Attempts > 0 && t.Failed-t.Throttled >= policy.Attempts
	if !f.Temporary || outOfAttempts || now.Sub(t.Since) >= policy.For {
		return time.Time{}, false
	}

	backoff := policy.Backoff
	for doublings := t.Failed - 1; doublings > 0 && backoff < policy.MaxBackoff; doublings-- {
		backoff *= 2
	}
	backoff = min(backoff, policy.MaxBackoff)
	// Spreading over half the backoff keeps convoys that failed together from returning together.
	least := max(backoff/2, min(f.RetryAfter, policy.For))
	wait := least + time.Duration(jitter*float64(backoff/2))
	return now.Add(wait.Truncate(time.Millisecond) + time.Millisecond), true
}
