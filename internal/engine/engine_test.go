package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
	"github.com/debatch/debatch/internal/testkit/enginetest"
)

const byKey = enginetest.ByKey

var records = enginetest.Records

func batch(t *testing.T, e *enginetest.Engine, id string) *state.Batch {
	t.Helper()
	b, err := store.Batch(id).Get(t.Context(), e.Table)
	enginetest.Check(t, err)
	return b
}

// A receiver ignores a key that it has seen, and may hear from several stores in its time.
func TestStoresGiveOtherDocumentsOtherIdempotencyKeys(t *testing.T) {
	seen := map[string]bool{}
	for i, file := range []string{"orders/monday.xml", "orders/tuesday.xml"} {
		e := enginetest.New(t, byKey+", end: {count: 1}, merge: All, notify: 'lambda:body'")
		e.Wait(time.Duration(i) * 24 * time.Hour)
		e.UploadAs(file, records("a"))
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
			name: "a key's records form one message, numbered across files", options: byKey,
			files: []string{records("a", "b", "a"), records("a")},
			want:  []string{"erp a 1.1 " + records("a", "a"), "erp b 1.1 " + records("b"), "erp a 1.2 " + records("a")},
		},
		{
			name: "steps come before the destination", options: byKey + ", steps: ['lambda:check'], concurrency: {batches: 1, steps: 1, to: 1}",
			files: []string{records("a")},
			want:  []string{"check a 1.1 " + records("a"), "erp a 1.1 " + records("a")},
		},
		{
			name: "a count ends a convoy", options: byKey + ", end: {count: 2}",
			files: []string{records("a"), records("a"), records("a")},
			want:  []string{"erp a 1.1 " + records("a"), "erp a 1.2 " + records("a"), "erp a 2.1 " + records("a")},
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
				if b := batch(t, e, id); b.State != state.BatchFinished {
					t.Errorf("batch %s is %s", id, b.State)
				}
			}
		})
	}
}
