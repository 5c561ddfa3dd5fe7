package task

import (
	"time"

	"github.com/debatch/debatch/internal/engine/state"
)

// NewLease makes a lease, with a new token, that outlasts work which ends by a deadline.
// The worker must call EndLease when it returns.
func (env *Env) NewLease(deadline time.Time) state.Lease {
	lease := state.Lease{Token: env.Nonce(), Until: deadline.Add(env.Tuning.Slack)}
	if env.SoleProcess {
		env.working.Store(lease.Token, nil)
	}
	return lease
}

// EndLease tells a sole process that a lease has no worker, even if the store was too full to say so.
func (env *Env) EndLease(lease state.Lease) { env.working.Delete(lease.Token) }

// LeaseHeld reports whether a lease's worker may still be working. A sole process knows, so there
// a lease outlasts any wait, such as that for an XML worker.
func (env *Env) LeaseHeld(lease state.Lease) bool {
	if env.SoleProcess {
		_, working := env.working.Load(lease.Token)
		return working
	}
	return lease.Until.After(env.Now()) && (env.NoWorkers == nil || !env.NoWorkers())
}
