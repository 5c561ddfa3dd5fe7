package local

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/testkit/enginetest"
)

func usualLimit(routeKey) int { return routeConsumers }

// fill queues entries of as many groups, and returns how many consumers they are given.
func fill(q *queue, flow string, entries int) (last *route, consumers int) {
	for i := range entries {
		if r := q.add(port.Entry{Flow: flow, Group: flow + strconv.Itoa(i)}); r != nil {
			last, consumers = r, consumers+1
		}
	}
	return last, consumers
}

func TestQueue_GivesAFlowConsumersThoughOthersHang(t *testing.T) {
	q := newQueue(usualLimit, "", nil)
	for i, want := range []int{routeConsumers, routeConsumers, routeConsumers, routeConsumers, fewestConsumers, fewestConsumers} {
		if _, got := fill(&q, "flow-"+strconv.Itoa(i)+"-", 1000); got != want {
			t.Errorf("flow %d has %d consumers, want %d", i, got, want)
		}
	}
}

func TestQueue_GivesARouteConsumersThoughAnotherHangs(t *testing.T) {
	q := newQueue(usualLimit, "", nil)
	for i := range 1000 {
		q.add(port.Entry{Flow: "orders", Route: "hangs", Group: strconv.Itoa(i)})
	}
	if q.add(port.Entry{Flow: "orders", Route: "works", Group: "other"}) == nil {
		t.Error("the second route got no consumer")
	}
	for i := range 1000 {
		q.add(port.Entry{Flow: "orders", Notice: "hangs", Group: "notice" + strconv.Itoa(i)})
	}
	if q.add(port.Entry{Flow: "orders", Group: "own"}) == nil {
		t.Error("notices left the flow no consumer")
	}
}

func TestQueue_GivesMoreConsumersOnlyToARouteThatCallsNobody(t *testing.T) {
	folder, url := flow.Endpoint{Scheme: "dir"}, flow.Endpoint{Scheme: flow.HTTP}
	flows := map[string]*flow.Flow{"files": {Routes: flow.OneRoute(folder)}, "posts": {Routes: flow.OneRoute(url)}, "steps": {Routes: flow.OneRoute(folder), Steps: make([]flow.Step, 1)}}
	for name, want := range map[string]int{"files": folderConsumers, "posts": routeConsumers, "steps": routeConsumers} {
		q := newQueue(func(key routeKey) int { return consumersFor(flows[key.flow]) }, "", nil)
		if _, got := fill(&q, name, 1000); got != want {
			t.Errorf("%s has %d consumers, want %d", name, got, want)
		}
	}
}

func TestQueue_GivesOutAGroupInOrderAndOneAtATime(t *testing.T) {
	for _, group := range []string{"g", ""} {
		q := newQueue(usualLimit, "", nil)
		r := q.add(port.Entry{Group: group, Position: 1})
		first, _ := q.take(r)
		if q.add(port.Entry{Group: group, Position: 2}) != nil || len(r.turns) > 0 {
			t.Fatal("a group that is being consumed got another turn")
		}
		q.finish(r, group)
		second, _ := q.take(r)
		q.finish(r, group)
		if _, more := q.take(r); more || first.Position != 1 || second.Position != 2 || len(q.entries)+len(q.routes)+q.consumers > 0 {
			t.Errorf("took %v and %v, and left %+v", first, second, q)
		}
	}
}

func TestQueue_KeepsABacklogInOrderAndOutOfMemory(t *testing.T) {
	const entries = 3*maxTurns + 7
	blocked := filepath.Join(t.TempDir(), "file")
	enginetest.Check(t, os.WriteFile(blocked, nil, 0o600))
	for folder, inMemory := range map[string]int{t.TempDir(): maxTurns + 7, blocked: entries} {
		q := newQueue(usualLimit, folder, nil)
		r, _ := fill(&q, "slow", entries)
		if got := len(q.entries) + len(r.overflow.newest); got != inMemory {
			t.Errorf("%d entries are in memory, want %d", got, inMemory)
		}
		for i := range entries {
			entry, _ := q.take(r)
			if entry.Group != "slow"+strconv.Itoa(i) {
				t.Fatalf("entry %d is %v", i, entry)
			}
			q.finish(r, entry.Group)
		}
		left, _ := os.ReadDir(folder)
		if _, more := q.take(r); more || len(left) > 0 {
			t.Errorf("left %v and %+v", left, q)
		}
	}
}

func TestQueue_DoesNotGrowWithAHungConvoy(t *testing.T) {
	q := newQueue(usualLimit, "", nil)
	q.take(q.add(port.Entry{Group: "g"}))
	for range 3 {
		q.add(port.Entry{Group: "g"})
	}
	if len(q.entries["g"]) != 1 {
		t.Errorf("%v are waiting", q.entries)
	}
}
