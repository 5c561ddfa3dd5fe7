package flow

import (
	"cmp"
	"time"
)

// Policy is how the engine makes a flow's calls to one endpoint.
type Policy struct {
	Timeout time.Duration
	Retry   Retry
	// Concurrency, if not zero, caps the calls under way at once. All flows share the cap, under
	// the name Cap. It holds as well as the flow's own caps.
	Concurrency int
	Cap         string
}

// Policy lays an endpoint's own settings over the flow's, and a route's retry over both.
func (f *Flow) Policy(e Endpoint) Policy {
	own := e.Own()
	return Policy{
		Timeout: cmp.Or(own.Timeout, f.Timeout), Retry: f.route("").Retry.Over(own.Retry.Over(f.Retry)),
		Concurrency: own.Concurrency, Cap: own.Name,
	}
}

// StepTime is the longest that the calls of some steps can take.
func (f *Flow) StepTime(steps ...Step) (d time.Duration) {
	for _, step := range steps {
		for _, call := range step {
			d += f.Policy(call.Endpoint).Timeout
		}
	}
	return d
}

// Retry says how long a failing call is tried before its message is suspended.
type Retry struct {
	For        time.Duration `json:"for"`
	Backoff    time.Duration `json:"backoff"`
	MaxBackoff time.Duration `json:"max_backoff"`
	Attempts   int           `json:"attempts,omitempty"` // zero: only For ends it
}

// Over fills in what r leaves zero from base. Where the two backoffs then disagree, r's wins.
func (r Retry) Over(base Retry) Retry {
	merged := Retry{
		For: cmp.Or(r.For, base.For), Attempts: cmp.Or(r.Attempts, base.Attempts),
		Backoff: cmp.Or(r.Backoff, base.Backoff), MaxBackoff: cmp.Or(r.MaxBackoff, max(base.MaxBackoff, r.Backoff)),
	}
	merged.Backoff = min(merged.Backoff, merged.MaxBackoff)
	return merged
}
