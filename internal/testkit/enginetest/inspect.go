package enginetest

import (
	"fmt"
	"strings"

	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/report"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
)

// ExpectArrivals ends the test unless an endpoint accepted just these keys and sequence numbers, as in "a1 b1 a2".
func (e *Engine) ExpectArrivals(endpoint, want string) {
	e.t.Helper()
	var arrivals []string
	for _, c := range e.Accepted {
		if c.Endpoint == endpoint {
			arrivals = append(arrivals, fmt.Sprint(c.Key, c.Sequence))
		}
	}
	if got := strings.Join(arrivals, " "); got != want {
		e.t.Fatalf("%s got %q, want %q", endpoint, got, want)
	}
}

// Batch reads a batch.
func (e *Engine) Batch(id string) *state.Batch {
	e.t.Helper()
	b, err := store.Batch(id).Get(e.t.Context(), e.Table)
	Check(e.t, err)
	return b
}

// Suspended lists what waits for an operator.
func (e *Engine) Suspended() []report.Suspended {
	e.t.Helper()
	items, err := report.Collect(report.Reporter{Env: e.Env}.Suspended(e.t.Context(), report.Filter{}))
	Check(e.t, err)
	return items
}

// Row reads an item as it is stored.
func (e *Engine) Row(key port.Key) port.Item {
	e.t.Helper()
	rows, err := e.Table.Get(e.t.Context(), key)
	Check(e.t, err)
	return rows[0]
}

// Overwrite replaces an item's data, and leaves the item in its lane.
func (e *Engine) Overwrite(key port.Key, data string) {
	e.t.Helper()
	item := e.Row(key)
	item.Data = []byte(data)
	Check(e.t, e.Table.Write(e.t.Context(), port.Write{Item: item}))
}
