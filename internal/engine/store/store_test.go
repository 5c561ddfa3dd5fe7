package store_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/debatch/debatch/internal/backend/memory"
	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
)

func commit(t *testing.T, table port.Table, items ...state.Item) error {
	var tx store.Tx
	tx.Put(items...)
	return tx.Commit(t.Context(), table)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func message(id string) *state.Delivery {
	d := store.Delivery(id).New()
	d.Begin(state.Message{ID: id}, state.Content{}, state.Event{Text: "0"})
	return d
}

// holding returns a table with one row.
func holding(t *testing.T, key port.Key, data string) port.Table {
	t.Helper()
	table := memory.NewTable()
	check(t, table.Write(t.Context(), port.Write{Item: port.Item{Key: key, Data: []byte(data)}}))
	return table
}

func TestCommit_WritesNothingIfAnyItemHasChanged(t *testing.T) {
	for name, restOn := range map[string]func(tx *store.Tx, outdated *state.Delivery){
		"one that is put":       func(tx *store.Tx, d *state.Delivery) { tx.Put(d) },
		"one that is deleted":   func(tx *store.Tx, d *state.Delivery) { tx.Delete(d) },
		"one that is confirmed": func(tx *store.Tx, d *state.Delivery) { tx.Confirm(d) },
		"one that was absent":   func(tx *store.Tx, d *state.Delivery) { tx.Confirm(store.Delivery(d.ID).New()) },
	} {
		t.Run(name, func(t *testing.T) {
			table, d := memory.NewTable(), message("b-1")
			check(t, commit(t, table, d))
			outdated := *d
			check(t, commit(t, table, d))

			var tx store.Tx
			tx.Put(message("b-2"))
			restOn(&tx, &outdated)
			if err := tx.Commit(t.Context(), table); !errors.Is(err, port.ErrConflict) || len(table.Items()) != 1 {
				t.Errorf("got %v, and %d rows", err, len(table.Items()))
			}
		})
	}
}

func TestCommit_RefusesADeliveryAfterAMoveThatIsNotAllowed(t *testing.T) {
	table, d := memory.NewTable(), message("b-1")
	d.Finish(state.Delivered, state.Event{})
	d.Suspend(state.Suspension{})
	err := commit(t, table, message("b-2"), d)
	if err == nil || err.Error() != "b-1 is delivered, so it cannot be suspended" || len(table.Items()) > 0 {
		t.Errorf("got %v, and %d rows", err, len(table.Items()))
	}
}

func TestHistory_MovesToPagesAndIsReadWhole(t *testing.T) {
	const n = 100
	table, d := memory.NewTable(), message("b-1")
	for i := 1; i < n; i++ {
		d.Log(state.Event{Text: fmt.Sprint(i)})
		check(t, commit(t, table, d))
	}
	d, err := store.Delivery(d.ID).Get(t.Context(), table)
	check(t, err)
	events, err := store.Events(t.Context(), table, d)
	if err != nil || len(events) != n || len(d.Events) > 8 {
		t.Fatalf("%d events were read, %d of them from the item: %v", len(events), len(d.Events), err)
	}
	for i, event := range events {
		if event.Text != fmt.Sprint(i) {
			t.Fatalf("event %s is at %d", event.Text, i)
		}
	}
}

func TestGet_RefusesANewerFormatEvenIfItCannotBeDecoded(t *testing.T) {
	ref := store.Delivery("b-1")
	for _, rest := range []string{`"state":"ready"`, `"state":{}`} {
		table := holding(t, ref.Key, fmt.Sprintf(`{"format":%d,%s}`, state.Format+1, rest))
		if _, err := ref.Get(t.Context(), table); err == nil || !strings.Contains(err.Error(), "upgrade") {
			t.Errorf("with %s: %v", rest, err)
		}
	}
}

func TestGet_TakesAnUndecodableDeliveryForSuspendedAndKeepsItsRow(t *testing.T) {
	const damaged = `{"format":2,"id":`
	ref := store.Delivery("b-3.erp")
	d, err := ref.Get(t.Context(), holding(t, ref.Key, damaged))
	check(t, err)
	if d.State != state.Suspended || d.Batch != "b" || d.Ordinal != 2 || d.Route != "erp" {
		t.Errorf("it reads as %+v", d)
	}
	if row, err := store.Encode(d); err != nil || string(row.Data) != damaged || row.Lane != state.LaneSuspended {
		t.Errorf("it is saved as %q in lane %q: %v", row.Data, row.Lane, err)
	}
}

func TestGetAny_NamesAnUndecodableRowAndReturnsTheRestOnce(t *testing.T) {
	damaged, sound := store.Batch("b").Key, message("c-1")
	table := holding(t, damaged, "{")
	check(t, commit(t, table, sound))
	items, err := store.GetAny(t.Context(), table, []port.Key{damaged, sound.Row, sound.Row})
	if len(items) != 1 || err == nil || !strings.Contains(err.Error(), "batch/b cannot be decoded") {
		t.Errorf("got %v, %v", items, err)
	}
}
