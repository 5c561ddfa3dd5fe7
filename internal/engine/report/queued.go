package report

import (
	"context"

	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/state"
)

// maxQueued bounds how many of a lane's items FlowsWithCalls reads.
const maxQueued = 1000

func pausedLanes(flows []Flow) (lanes []port.Lane) {
	for _, f := range flows {
		for _, route := range append([]string{""}, f.PausedRoutes...) {
			lanes = append(lanes, state.LanePaused(state.Scope(f.Name, route)))
		}
	}
	return lanes
}

// FlowsWithCalls names the flows that have a delivery or a notice due, waiting for a retry or
// paused. That includes resends and notices, which no unfinished batch shows.
func (r Reporter) FlowsWithCalls(ctx context.Context) (map[string]bool, error) {
	flows, err := r.AllFlows(ctx)
	if err != nil {
		return nil, err
	}
	names := map[string]bool{}
	for _, lane := range append([]port.Lane{state.LaneDue, state.LaneTimer}, pausedLanes(flows)...) {
		for item, err := range r.inLane(ctx, lane, maxQueued) {
			if err != nil {
				return nil, err
			}
			if queued, ok := item.(interface{ Entry() port.Entry }); ok {
				names[queued.Entry().Flow] = true
			}
		}
	}
	return names, nil
}
