package local

import (
	"log/slog"

	"github.com/debatch/debatch/internal/connector"
	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/flow"
)

// Each route has consumers and a backlog of its own, so a receiver that hangs holds up no other.
const (
	// routeConsumers is enough for many deliveries to share each commit.
	routeConsumers = 64
	// A route that only writes files has more: they share each sync too, and burden no receiver.
	folderConsumers = 192
	// Past allConsumers, which bounds the open files, a route still gets fewestConsumers.
	allConsumers    = 256
	fewestConsumers = 16
	// maxTurns is how many of a route's groups may wait in memory.
	maxTurns = 4096
)

// queue decides who consumes what. It gives out a group's entries in order, one at a time.
// Its caller guards it.
type queue struct {
	// entries holds each group's entries. A group is there while it has a turn coming, or is being consumed.
	entries   map[string][]port.Entry
	routes    map[routeKey]*route
	consumers int
	// limit says how many consumers a route may have.
	limit func(routeKey) int
	// folder is for the routes' overflows.
	folder string
	log    *slog.Logger
}

// routeKey names a route. A flow's notices count as one, since they have a receiver of their own.
type routeKey struct {
	flow, name string
	notices    bool
}

type route struct {
	key              routeKey
	turns            []string // groups
	overflow         overflow
	consumers, limit int
}

func newQueue(limit func(routeKey) int, folder string, log *slog.Logger) queue {
	return queue{entries: map[string][]port.Entry{}, routes: map[routeKey]*route{}, limit: limit, folder: folder, log: log}
}

// consumersFor is how many consumers a flow may have, as it is along one route.
func consumersFor(f *flow.Flow) int {
	if len(f.Steps) == 0 && (connector.KindOf(f.To().Scheme).Local || f.To().Scheme == flow.Outbox) {
		return folderConsumers
	}
	return routeConsumers
}

// add queues an entry. If it returns a route, the caller must start a consumer for it.
func (q *queue) add(entry port.Entry) *route {
	if q.join(entry) {
		return nil
	}
	key := routeKey{entry.Flow, entry.Route, entry.Notice != ""}
	r := q.routes[key]
	if r == nil {
		r = &route{key: key, limit: q.limit(key), overflow: overflow{folder: q.folder}}
		q.routes[key] = r
	}
	if len(r.turns) < maxTurns && r.overflow.empty() {
		q.giveTurn(r, entry)
	} else {
		r.overflow.push(entry)
	}
	if r.consumers >= r.limit || r.consumers >= fewestConsumers && q.consumers >= allConsumers {
		return nil
	}
	r.consumers++
	q.consumers++
	return r
}

// join adds an entry to its group, if that is in memory. The same entry, still waiting, does for both.
func (q *queue) join(entry port.Entry) bool {
	queued, known := q.entries[entry.Group]
	if known && (len(queued) == 0 || queued[len(queued)-1] != entry) {
		q.entries[entry.Group] = append(queued, entry)
	}
	return known
}

func (q *queue) giveTurn(r *route, entry port.Entry) {
	q.entries[entry.Group], r.turns = []port.Entry{entry}, append(r.turns, entry.Group)
}

func (q *queue) refill(r *route) {
	for len(r.turns) < maxTurns-blockEntries && !r.overflow.empty() {
		entries, err := r.overflow.pop()
		if err != nil {
			q.log.Warn("cannot read the queue; the sweep will find its work", "flow", r.key.flow, "error", err)
		}
		for _, entry := range entries {
			if !q.join(entry) {
				q.giveTurn(r, entry)
			}
		}
	}
}

// take gives a consumer its next entry. If there is none, the consumer must end.
func (q *queue) take(r *route) (port.Entry, bool) {
	if q.refill(r); len(r.turns) == 0 {
		q.consumers--
		if r.consumers--; r.consumers == 0 {
			delete(q.routes, r.key)
		}
		return port.Entry{}, false
	}
	group := r.turns[0]
	entry := q.entries[group][0]
	r.turns, q.entries[group] = r.turns[1:], q.entries[group][1:]
	return entry, true
}

// finish unlocks the group of an entry that was taken.
func (q *queue) finish(r *route, group string) {
	if len(q.entries[group]) > 0 {
		r.turns = append(r.turns, group)
	} else {
		delete(q.entries, group)
	}
}
