package deliver_test

import (
	"context"
	"testing"
	"time"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/engine/operator"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
	"github.com/debatch/debatch/internal/testkit/enginetest"
)

func TestANoticeIsRetriedThenSuspendedAndLeavesNoRow(t *testing.T) {
	const retry = enginetest.ByKey + ", retry: {for: 1h}"
	for _, test := range []struct {
		name, options string
		decide        func(operator.Operator, context.Context, string, state.Decision) error
		sent          int
	}{
		{"resumed", retry + ", notify: 'lambda:ops'", operator.Operator.Resume, 1},
		{"skipped", retry + ", notify: 'lambda:ops'", operator.Operator.Skip, 0},
		{"no longer wanted", retry, operator.Operator.Resume, 0},
	} {
		t.Run(test.name, func(t *testing.T) {
			e := enginetest.New(t, retry+", notify: 'lambda:ops'")
			e.Answer = func(c enginetest.Call) error {
				if c.Endpoint == "ops" {
					return &outbound.Failure{Cause: "503 Service Unavailable", Temporary: true}
				}
				return nil
			}
			e.Upload(enginetest.Records("a"))
			e.Wait(2 * time.Hour)
			e.ExpectArrivals("erp", "a1")
			held, tries := e.Suspended(), e.Calls[1:]
			if len(held) != 1 || state.KindOf(held[0].ID) != state.KindNotice || len(tries) < 10 { // enough to fill a page of history
				t.Fatalf("suspended after %d tries: %+v", len(tries), held)
			}

			e.Answer, e.Accepted = nil, nil
			e.Reconfigure(test.options)
			enginetest.Check(t, test.decide(operator.Operator{Env: e.Env}, t.Context(), held[0].ID, enginetest.OnCall))
			e.Wait(time.Hour)
			if len(e.Accepted) != test.sent {
				t.Errorf("accepted: %+v", e.Accepted)
			}
			for _, c := range e.Calls[1:] {
				if c.IdempotencyKey != held[0].ID || c.Body != tries[0].Body {
					t.Fatalf("a try is %+v, and the first was %+v", c, tries[0])
				}
			}
			notice := store.Delivery(held[0].ID).New()
			for _, row := range e.Table.Items() {
				if store.IsNotice(row.Key) || row.Partition == store.HistoryPages(notice).Partition {
					t.Errorf("%v is left", row.Key)
				}
			}
		})
	}
}
