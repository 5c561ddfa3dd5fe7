package report

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
)

// effective is the state of whatever decides a message's fate.
type effective struct {
	state      state.DeliveryState
	heldBy     string
	suspension *state.Suspension
	// failing means that it, or one of its deliveries, is being retried.
	failing bool
	// gathering means that the message which it is to be merged into does not exist yet.
	gathering bool
	// routes is where it stands along each of its routes.
	routes []RouteState
}

// RouteState is where a message stands along one route. ID is that of its delivery there.
type RouteState struct {
	Name  string              `json:"name"`
	ID    string              `json:"id"`
	State state.DeliveryState `json:"state"`
}

// effectiveStates looks through messages with no position to their merged messages or open convoys,
// and through routed ones to their deliveries, in three requests at most.
func (r Reporter) effectiveStates(ctx context.Context, messages []*state.Delivery) ([]effective, error) {
	var merged lookup[state.Delivery]
	var gatherings lookup[state.Gathering]
	for _, d := range messages {
		if d.Gathering() {
			gatherings.want(store.Gathering(d.ConvoyKey()))
			if d.MergedInto != "" {
				merged.want(store.Delivery(d.MergedInto))
			}
		}
	}
	if err := merged.read(ctx, r.Table); err != nil {
		return nil, err
	}
	if err := gatherings.read(ctx, r.Table); err != nil {
		return nil, err
	}

	var deliveries lookup[state.Delivery]
	for _, d := range slices.Concat(messages, slices.Collect(maps.Values(merged.items))) {
		if d.State == state.Routed {
			for _, id := range d.RouteIDs() {
				deliveries.want(store.Delivery(id))
			}
		}
	}
	if err := deliveries.read(ctx, r.Table); err != nil {
		return nil, err
	}

	states := make([]effective, len(messages))
	for i, d := range messages {
		states[i] = throughRoutes(d, deliveries)
		if !d.Gathering() {
			continue
		}
		whole, g := merged.items[store.Delivery(d.MergedInto)], gatherings.items[store.Gathering(d.ConvoyKey())]
		if whole == nil || !whole.Exists() {
			if g.Suspension != nil {
				states[i] = effective{state: state.Suspended, heldBy: g.ID(), suspension: g.Suspension}
			}
			states[i].gathering = true
			continue
		}
		switch own := throughRoutes(whole, deliveries); {
		case own.state == state.Suspended:
			own.heldBy = cmp.Or(own.heldBy, whole.ID)
			states[i] = own
		case whole.Finished() || whole.State == state.Routed:
			states[i] = own
		}
	}
	return states, nil
}

// throughRoutes counts a routed message as suspended if any of its deliveries is.
func throughRoutes(m *state.Delivery, deliveries lookup[state.Delivery]) effective {
	own := effective{state: m.State, suspension: m.Suspension, failing: m.Failing() && m.Suspension == nil}
	for _, outcome := range m.Routes {
		route := RouteState{Name: outcome.Name, ID: state.CopyID(cmp.Or(m.MergedInto, m.ID), outcome.Name), State: outcome.State}
		if d := deliveries.items[store.Delivery(route.ID)]; d != nil {
			route.State = cmp.Or(d.State, state.Ready)
			own.failing = own.failing || d.Failing() && d.Suspension == nil
			if d.State == state.Suspended && own.suspension == nil {
				own.state, own.heldBy, own.suspension = state.Suspended, d.ID, d.Suspension
			}
		}
		own.routes = append(own.routes, route)
	}
	return own
}

// lookup reads items together, each once however often it is wanted.
type lookup[T any] struct {
	refs  []store.Ref[T]
	items map[store.Ref[T]]*T
}

func (l *lookup[T]) want(ref store.Ref[T]) {
	if l.items == nil {
		l.items = map[store.Ref[T]]*T{}
	}
	if _, wanted := l.items[ref]; !wanted {
		l.refs, l.items[ref] = append(l.refs, ref), nil
	}
}

func (l *lookup[T]) read(ctx context.Context, table port.Table) error {
	items, err := store.GetAll(ctx, table, l.refs)
	for i, item := range items {
		l.items[l.refs[i]] = item
	}
	return err
}
