package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/debatch/debatch/internal/engine/operator"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
	"github.com/debatch/debatch/internal/testkit/enginetest"
)

// A receiver ignores a key that it has seen, and may hear from several stores in its time.
func TestStoresGiveOtherDocumentsOtherIdempotencyKeys(t *testing.T) {
	seen := map[string]bool{}
	for i, file := range []string{"orders/monday.xml", "orders/tuesday.xml"} {
		e := enginetest.New(t, enginetest.ByKey+", end: {count: 1}, merge: All, notify: 'lambda:body'")
		e.Wait(time.Duration(i) * 24 * time.Hour)
		e.UploadAs(file, enginetest.Records("a"))
		for _, c := range e.Accepted {
			seen[c.IdempotencyKey] = true
		}
	}
	if len(seen) != 2*3 {
		t.Errorf("two merged documents, each with two notices, have the keys %v", seen)
	}
}

func TestFilesBecomeOrderedMessages(t *testing.T) {
	tests := []struct {
		name, options string
		files         []string
		want          []string // endpoint, key, convoy.sequence and body
	}{
		{
			name: "a key's records form one message, numbered across files", options: enginetest.ByKey,
			files: []string{enginetest.Records("a", "b", "a"), enginetest.Records("a")},
			want:  []string{"erp a 1.1 " + enginetest.Records("a", "a"), "erp b 1.1 " + enginetest.Records("b"), "erp a 1.2 " + enginetest.Records("a")},
		},
		{
			name: "steps come before the destination", options: enginetest.ByKey + ", steps: ['lambda:check'], concurrency: {batches: 1, steps: 1, to: 1}",
			files: []string{enginetest.Records("a")},
			want:  []string{"check a 1.1 " + enginetest.Records("a"), "erp a 1.1 " + enginetest.Records("a")},
		},
		{
			name: "a count ends a convoy", options: enginetest.ByKey + ", end: {count: 2}",
			files: []string{enginetest.Records("a"), enginetest.Records("a"), enginetest.Records("a")},
			want:  []string{"erp a 1.1 " + enginetest.Records("a"), "erp a 1.2 " + enginetest.Records("a"), "erp a 2.1 " + enginetest.Records("a")},
		},
		{
			name: "a merged convoy begins with its start message", options: enginetest.Types + ", start: order, end: {types: [order, payment]}, merge: All",
			files: []string{`<B><P k="a"/></B>`, `<B><O k="a"/></B>`},
			want:  []string{`erp a 1.1 <All><B><O k="a"/></B><B><P k="a"/></B></All>`},
		},
		{
			name: "a merge of EDI in another encoding is UTF-8", options: "format: edifact, encoding: latin1, key: BGM02, to: 'lambda:erp', end: {count: 1}, merge: All",
			files: []string{"UNB+UNOC:3'UNH+1+ORDERS'BGM++\xe9'UNT+3+1'UNZ+1'"},
			want: []string{"erp é 1.1 <All><Record><UNB><UNB01>UNOW</UNB01><UNB01.2>3</UNB01.2></UNB>" +
				"<Segment><UNH><UNH01>1</UNH01><UNH02>ORDERS</UNH02></UNH></Segment><Segment><BGM><BGM02>é</BGM02></BGM></Segment>" +
				"<Segment><UNT><UNT01>3</UNT01><UNT02>1</UNT02></UNT></Segment></Record></All>"},
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			e := enginetest.New(t, test.options)
			var batches, got []string
			for _, file := range test.files {
				batches = append(batches, e.Upload(file))
			}
			for _, c := range e.Calls {
				body := strings.TrimPrefix(c.Body, `<?xml version="1.0" encoding="UTF-8"?>`)
				got = append(got, fmt.Sprintf("%s %s %d.%d %s", c.Endpoint, c.Key, c.Convoy, c.Sequence, strings.ReplaceAll(body, "\n", "")))
			}
			if !slices.Equal(got, test.want) {
				t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(test.want, "\n"))
			}
			for _, id := range batches {
				if b := e.Batch(id); b.State != state.BatchFinished {
					t.Errorf("batch %s is %s", id, b.State)
				}
			}
		})
	}
}

func TestAnUndecodableMessageHoldsOnlyItsConvoyAndCanBeSkipped(t *testing.T) {
	for _, test := range []struct{ name, options, route, suffix, data string }{
		{name: "cut short", options: enginetest.EachRecord + "to: 'lambda:erp'", suffix: "-1", data: `{"format":2,"id":`},
		{name: "empty", options: enginetest.EachRecord + "to: 'lambda:erp'", suffix: "-1", data: `{}`},
		{name: "on a route", options: enginetest.TwoRoutes, route: "erp", suffix: "-1.erp", data: "\x00"},
	} {
		t.Run(test.name, func(t *testing.T) {
			e := enginetest.New(t, test.options)
			o, scope := operator.Operator{Env: e.Env}, state.Scope("orders", test.route)
			enginetest.Check(t, o.Pause(t.Context(), scope, enginetest.OnCall))
			id := e.Upload(enginetest.Records("a", "a", "b"))
			damaged := store.Delivery(id + test.suffix).Key
			e.Overwrite(damaged, test.data)
			enginetest.Check(t, o.Unpause(t.Context(), scope, enginetest.OnCall))
			e.Wait(time.Hour)

			e.ExpectArrivals("erp", "b1")
			held := e.Suspended()
			if len(held) != 1 || held[0].ID != id+test.suffix || held[0].Cause != state.CauseUndecodable {
				t.Fatalf("suspended: %+v", held)
			}
			if err := o.Resume(t.Context(), held[0].ID, enginetest.OnCall); !operator.Refused(err) || string(e.Row(damaged).Data) != test.data {
				t.Fatalf("resume gives %v, and leaves the row as %q", err, e.Row(damaged).Data)
			}

			enginetest.Check(t, o.Skip(t.Context(), held[0].ID, enginetest.OnCall))
			e.Wait(time.Hour)
			e.ExpectArrivals("erp", "b1 a2")
			want := state.Reconciliation{Records: 3, Delivered: 2, Skipped: 1}
			if b := e.Batch(id); b.State != state.BatchFinished || b.Reconciliation() != want {
				t.Errorf("the batch is %s, and reconciles as %+v", b.State, b.Reconciliation())
			}
		})
	}
}
