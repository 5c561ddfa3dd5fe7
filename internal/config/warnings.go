package config

import (
	"fmt"
	"slices"

	"github.com/debatch/debatch/internal/flow"
)

// needlessOptions names the options of a flow that can have no effect. They are only warned of,
// since configs that have them must go on working.
func needlessOptions(n *node, f *flow.Flow) (warnings []string) {
	calls := func(test func(flow.Endpoint) bool) bool {
		return slices.ContainsFunc(f.Endpoints(), func(e *flow.Endpoint) bool { return test(*e) })
	}
	noURL := "the flow calls no URL"
	if calls(func(e flow.Endpoint) bool { return e.Scheme == flow.HTTP }) {
		noURL = "a named endpoint gets only its own"
	}
	retry, end, oneTry := n.child("retry"), f.Ordering.End, f.Retry.Attempts == 1
	for _, option := range []struct {
		name     string
		at       *node
		needless bool
		why      string
	}{
		{"headers", n.child("headers"), !calls(func(e flow.Endpoint) bool { return e.Scheme == flow.HTTP && e.Named == nil }), noURL},
		{"timeout", n.child("timeout"), !calls(func(e flow.Endpoint) bool { return e.Scheme != flow.Dir }), "it does not apply to folders"},
		{"concurrency.steps", n.child("concurrency").child("steps"), len(f.AllSteps()) == 0, "the flow has no steps"},
		{"concurrency.to", n.child("concurrency").child("to"), f.Ordering.OneConvoy, "the flow is one convoy, which goes one message at a time"},
		{"retry.for", retry.child("for"), oneTry, "attempts is 1"},
		{"retry.backoff", retry.child("backoff"), oneTry, "attempts is 1"},
		{"retry.max_backoff", retry.child("max_backoff"), oneTry, "attempts is 1"},
		{"end.idle", n.child("end").child("idle"), end.Lifespan > 0 && end.Lifespan <= end.Idle, "end.lifespan always comes first"},
	} {
		if option.at != nil && option.needless {
			warnings = append(warnings, fmt.Sprintf("%s: %s has no effect in flow %s, because %s: remove it", option.at.where, option.name, f.Name, option.why))
		}
	}
	return warnings
}

// emptyRoutes names the uses of {route} by calls that are on no route. Another flow may share the endpoint.
func emptyRoutes(used []endpointUse, f *flow.Flow) (warnings []string) {
	for _, use := range used {
		if !use.onRoute && use.Uses(flow.PlaceRoute) {
			warnings = append(warnings, fmt.Sprintf("%s: {route} is empty here, because this call of flow %s is on no route", use.at.where, f.Name))
		}
	}
	return warnings
}
