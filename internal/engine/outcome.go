package engine

import (
	"cmp"
	"slices"

	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/state"
)

// outcome says where a part's deliveries stand, for an execution's history to show.
func (e *Engine) outcome(deliveries []*state.Delivery) port.Outcome {
	outcome := port.Outcome{States: map[string]int{}}
	if len(deliveries) == 0 {
		return outcome
	}
	for _, d := range deliveries {
		outcome.States[string(d.State)]++
	}
	troubled := slices.IndexFunc(deliveries, func(d *state.Delivery) bool { return d.Suspension != nil || d.Failing() })
	d := deliveries[max(troubled, 0)]
	outcome.Message, outcome.Key = d.ID, port.Label(d.Key)
	outcome.Cause = port.Label(cmp.Or(d.Tries.Cause, d.CurrentFaults().Cause))
	if d.Suspension != nil {
		outcome.Cause = port.Label(d.Suspension.String())
	}
	if d.Document != nil && d.Document.Pack == "" {
		outcome.Document = e.env.Objects.Address(d.Document.Name)
	}
	return outcome
}
