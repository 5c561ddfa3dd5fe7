package config

import (
	"slices"

	"github.com/debatch/debatch/internal/connector"
	"github.com/debatch/debatch/internal/flow"
)

// refuseNeedless refuses the options of a flow that can have no effect.
func (d *decoder) refuseNeedless(n *node, f *flow.Flow) {
	calls := func(test func(flow.Endpoint) bool) bool {
		return d.redirected || slices.ContainsFunc(f.Endpoints(), func(e *flow.Endpoint) bool { return test(*e) })
	}
	noURL := "the flow calls no URL"
	if calls(func(e flow.Endpoint) bool { return e.Scheme == flow.HTTP }) {
		noURL = "a named endpoint gets only its own"
	}
	end := f.Ordering.End
	for _, option := range []struct {
		name     string
		at       *node
		needless bool
		why      string
	}{
		{"headers", n.child("headers"), !calls(flow.Endpoint.TakesHeaders), noURL},
		{"timeout", n.child("timeout"), !calls(func(e flow.Endpoint) bool { return !connector.KindOf(e.Scheme).Local }), "it does not apply to folders"},
		{"concurrency.steps", n.child("concurrency").child("steps"), len(f.AllSteps()) == 0, "the flow has no steps"},
		{"concurrency.to", n.child("concurrency").child("to"), f.Ordering.OneConvoy, "the flow is one convoy, which goes one message at a time"},
		{"end.idle", n.child("end").child("idle"), end.Lifespan > 0 && end.Lifespan <= end.Idle, "end.lifespan always comes first"},
	} {
		if option.at != nil && option.needless {
			d.fail(option.at, "%s has no effect in flow %s, because %s: remove it", option.name, f.Name, option.why)
		}
	}
	for _, use := range d.used {
		const emptyRoute = "{route} is empty here, because this call of flow %s is on no route"
		switch {
		case use.onRoute || !use.Uses(flow.PlaceRoute):
		case use.Named == nil:
			d.fail(use.at, emptyRoute+": remove it", f.Name)
		default: // a route may share the endpoint
			f.Warnings = append(f.Warnings, use.at.Errorf(emptyRoute, f.Name).Error())
		}
	}
}
