package standing

import (
	"context"

	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/state"
)

// Stops has the gravest kind of wait among the work of each flow and route, by state.Scope.
type Stops map[string]Kind

// Add notes a wait along a route, or along none. A flow is as badly off as its worst route.
func (s Stops) Add(flow, route string, kind Kind) {
	for _, scope := range []string{flow, state.Scope(flow, route)} {
		s[scope] = max(s[scope], kind)
	}
}

// Status is the one word for a route, or for a whole flow. A pause comes first, as it stops everything.
func (s Stops) Status(flow, route string, paused bool) string {
	switch kind := s[state.Scope(flow, route)]; {
	case paused:
		return Paused.String()
	case kind > Gathering:
		return kind.String()
	default:
		return "flowing"
	}
}

// CountSuspended counts what is suspended, without reading it, and stops at limit unless that is zero.
func CountSuspended(ctx context.Context, table port.Table, limit int) (n int, _ error) {
	for _, err := range table.InLane(ctx, state.LaneSuspended, port.Forever) {
		if err != nil {
			return n, err
		}
		if n++; n == limit {
			break
		}
	}
	return n, nil
}
