package lifecycle_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/debatch/debatch/internal/engine/lifecycle"
	"github.com/debatch/debatch/internal/engine/operator"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
	"github.com/debatch/debatch/internal/testkit/enginetest"
)

// asFormat2 rewrites a delivery's row without what format 3 added.
func asFormat2(t *testing.T, e *enginetest.Engine, id string) {
	t.Helper()
	key := store.Delivery(id).Key
	var row map[string]any
	enginetest.Check(t, json.Unmarshal(e.Row(key).Data, &row))
	for _, added := range []string{"purpose", "message", "mixed", "disputed", "unchecked"} {
		delete(row, added)
	}
	row["format"] = 2
	data, err := json.Marshal(row)
	enginetest.Check(t, err)
	e.Overwrite(key, string(data))
}

// Format 2 gave a message its first record's fields, and did not look at the others'.
func TestAMessageOfFormat2IsRoutedOnlyIfItsRecordsAgree(t *testing.T) {
	const (
		reading = "record: R, key: '@k', fields: {plant: '@p'}, "
		routes  = `routes: {north: {when: 'plant == "N"', to: 'lambda:north'}, rest: {otherwise: true, to: 'lambda:rest'}}`
		file    = `<B><R k="A" p="N"/><R k="A" p="S"/><R k="B" p="N"/><R k="B" p="N"/><R k="C" p="S"/><R k="C" p="W"/></B>`
	)
	for _, stored := range []string{"its batch", "its batch and itself"} {
		t.Run("with "+stored+" stored by format 2", func(t *testing.T) {
			e := enginetest.New(t, reading+"to: 'lambda:rest'") // so the file is read undivided
			o := operator.Operator{Env: e.Env}
			enginetest.Check(t, o.Pause(t.Context(), "orders", enginetest.OnCall))
			b := e.Batch(e.Admit("orders/batch.xml", file))
			b.Rules.Reading.PinnedAt = 2
			enginetest.Check(t, e.Env.WriteIfUnchanged(t.Context(), b))
			e.Drain()
			if stored != "its batch" {
				for _, id := range state.MessageIDs(b.ID, 0, 3) {
					asFormat2(t, e, id)
				}
			}

			e.Reconfigure(reading + routes)
			enginetest.Check(t, o.Unpause(t.Context(), "orders", enginetest.OnCall))
			e.Wait(time.Hour)
			held := e.Suspended()
			if len(held) != 1 || held[0].Key != "A" || held[0].Cause != lifecycle.CauseRecordsDisagree {
				t.Fatalf("suspended: %+v", held)
			}
			enginetest.Check(t, o.Resume(t.Context(), held[0].ID, enginetest.OnCall)) // which changes nothing
			e.Drain()
			e.ExpectArrivals("north", "B1")
			e.ExpectArrivals("rest", "C1") // its two plants take one route
		})
	}
}
