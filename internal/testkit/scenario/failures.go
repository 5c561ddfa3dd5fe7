package scenario

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/debatch/debatch/examples/erp"
	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/report"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/testkit/inputtest"
)

func refusedMessage(c *Case) {
	c.Refuse("A2")
	c.HeldUntilResumed(c.UploadThree())
}

// UploadThree uploads three files, each with a message for orders A and B.
func (c *Case) UploadThree() [3]string {
	return [3]string{c.Upload(c.Orders("A1", "B1")), c.Upload(c.Orders("A2", "B2")), c.Upload(c.Orders("A3", "B3"))}
}

// HeldUntilResumed follows UploadThree's batches, of which A2 is being refused, to their delivery.
func (c *Case) HeldUntilResumed(batches [3]string) {
	refused := c.Suspended("A")
	c.Contains(refused.Cause+" "+refused.Detail, "422", "no such article")
	c.Await("order B's delivery, and A3's readiness", func() bool {
		third, err := c.Report.RowsOf(c.Context(), state.MessageIDs(batches[2], 0, 2))
		c.Must(err)
		return len(third) == 2 && third[0].State == state.Ready && third[1].State == state.Delivered
	})
	c.Equal("A", c.Received("/to", "A"), "A1")
	c.Equal("B", c.Received("/to", "B"), "B1 B2 B3")
	convoy := c.awaitConvoy("A", "its hold", func(v report.Convoy) bool { return v.Held })
	c.Equal("A's next message and backlog", []any{convoy.Next, convoy.Backlog}, []any{refused.ID, int64(2)})
	second, err := c.Report.Batch(c.Context(), batches[1])
	c.Must(err)
	c.Equal("the second batch", second.Reconciliation, state.Reconciliation{Records: 2, Delivered: 1, Suspended: 1})

	c.Answer(nil)
	c.Resume(refused.ID)
	c.Delivered(batches[:]...)
	c.Equal("A", c.Received("/to", "A"), "A1 A2 A3")
	c.Equal("B", c.Received("/to", "B"), "B1 B2 B3")
	c.Equal("calls, the refusal included", len(c.Calls("/to")), 7)
	c.Equal("idempotency keys", len(idempotencyKeys(c.Calls("/to"))), 6)
}

func idempotencyKeys(calls []Call) map[string]bool {
	keys := map[string]bool{}
	for _, call := range calls {
		keys[call.Header.Get("Idempotency-Key")] = true
	}
	return keys
}

func outage(c *Case) {
	var calls atomic.Int32
	c.Answer(func(w http.ResponseWriter, _ *http.Request, _ Call) {
		if calls.Add(1) <= 2 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	c.Delivered(c.Upload(c.Orders("A1")), c.Upload(c.Orders("A2")))
	c.Equal("A", c.Received("/to", "A"), "A1 A2")
	c.Equal("calls", len(c.Calls("/to")), 4)
	c.Equal("idempotency keys", len(idempotencyKeys(c.Calls("/to"))), 2)
}

func continuePastFailure(c *Case) {
	c.Refuse("A1")
	first := c.Upload(c.Orders("A1"))
	c.Delivered(c.Upload(c.Orders("A2")))
	c.Answer(nil)
	c.Resume(c.Suspended("A").ID)
	c.Delivered(first)
	c.Equal("A", c.Received("/to", "A"), "A2 A1")
}

func repairAndSkip(c *Case) {
	c.Refuse("A1", "B1")
	first, second := c.Upload(c.Orders("A1", "B1")), c.Upload(c.Orders("A2", "B2"))
	c.Must(c.operator.ResumeWith(c.Context(), c.Suspended("A").ID, decision, inputtest.File("repaired.xml", orders("A1-repaired"))))
	c.skip(c.Suspended("B").ID)
	c.Delivered(second)
	c.Equal("the first batch", c.Closed(first).Reconciliation, state.Reconciliation{Records: 2, Delivered: 1, Skipped: 1})
	c.Equal("A", c.Received("/to", "A"), "A1-repaired A2")
	c.Equal("A's versions", c.versions(state.MessageID(first, 0)), []string{"A1", "A1-repaired"})
	c.Equal("B", c.Received("/to", "B"), "B2")
}

// versions returns the labels of each document that a message has had.
func (c *Case) versions(id string) (labels []string) {
	versions, err := c.Report.Versions(c.Context(), id)
	c.Must(err)
	for _, v := range versions {
		body, err := v.Reader(c.Context())
		c.Must(err)
		var text strings.Builder
		c.Must(errors.Join(body.CopyTo(&text), body.Close()))
		labels = append(labels, Labels(text.String()))
	}
	return labels
}

func pause(c *Case) {
	c.Must(c.operator.Pause(c.Context(), c.Flow, decision))
	id := c.Upload(c.Orders("A1"))
	c.Await("the message to be put by", func() bool {
		return len(collect(c, c.Report.Table.InLane(c.Context(), state.LanePaused(c.Flow), port.Forever))) > 0
	})
	c.Equal("calls while paused", len(c.Calls("")), 0)
	c.Must(c.operator.Unpause(c.Context(), c.Flow, decision))
	c.Delivered(id)
	c.Equal("A", c.Received("/to", "A"), "A1")
}

// divideByZero takes the calls that order B must have had by the end.
func divideByZero(wantCalls string) func(*Case) {
	return func(c *Case) {
		serve := func(mended bool) {
			c.Answer(func(w http.ResponseWriter, r *http.Request, _ Call) { erp.Handler(mended).ServeHTTP(w, r) })
		}
		serve(false)
		id := c.Upload(c.example("divide-by-zero/orders.xml"))
		failed := c.Suspended("B")
		c.Contains(failed.Detail, "divide by zero")
		c.Equal("the endpoint that failed", failed.Endpoint, flow.Endpoint{Scheme: flow.HTTP, Target: c.world.URL + "/price"}.String())

		serve(true)
		c.Resume(failed.ID)
		c.Delivered(id)
		paths := map[string][]string{}
		for _, call := range c.Calls("") {
			paths[call.Key] = append(paths[call.Key], call.Path)
		}
		c.Equal("calls", paths, map[string][]string{"A": {"/reserve", "/price"}, "B": strings.Fields(wantCalls)})
		c.Equal("the outbox", c.Outbox(), map[string]string{"A/1.xml": "<UnitPrice>30</UnitPrice>\n", "B/1.xml": "<UnitPrice>50</UnitPrice>\n"})
	}
}

func notify(c *Case) {
	c.Refuse("A1")
	bad, good := c.Upload(c.File("empty.xml", "")), c.Upload(c.Orders("A1"))
	message := c.Suspended("A").ID
	c.Answer(nil)
	c.Resume(message)

	news := map[state.NoticeType]state.NoticeBody{}
	c.Await("four kinds of notice", func() bool {
		for _, call := range c.Calls("/notify") {
			var n state.NoticeBody
			c.Must(json.Unmarshal([]byte(call.Body), &n))
			if earlier, repeated := news[n.Type]; repeated {
				c.Equal("a repeat's id", n.ID, earlier.ID)
			}
			c.Equal("the idempotency key", call.Header.Get("Idempotency-Key"), n.ID)
			news[n.Type] = n
		}
		return len(news) >= 4
	})
	subjects := map[state.NoticeType]string{}
	for kind, n := range news {
		subjects[kind] = n.Subject
	}
	c.Equal("the notices", subjects, map[state.NoticeType]string{
		"batch.rejected": bad, "message.suspended": message, "convoy.ended": c.Flow + "/A", "batch.delivered": good,
	})
	c.Equal("the reconciliation", news["batch.delivered"].Reconciliation, &state.Reconciliation{Records: 1, Delivered: 1})
}

func expiry(c *Case) {
	c.Refuse("A1")
	unfinished, finished := c.Upload(c.Orders("A1")), c.Upload(c.Orders("B1"))
	c.Suspended("A")
	c.Await("the finished batch's expiry", func() bool {
		return !slices.ContainsFunc(c.Batches(), func(b report.Batch) bool { return b.ID == finished })
	})
	c.Equal("B", c.Received("/to", "B"), "B1")
	for id, want := range map[string]error{unfinished: nil, finished: port.ErrNotFound} {
		document, err := c.Report.Objects.Open(c.Context(), state.DocumentFolder(id)+"1.xml")
		if !errors.Is(err, want) {
			c.Fatalf("opening the document of batch %s gave %v, want %v", id, err, want)
		}
		if err == nil {
			c.Must(document.Close())
		}
	}
}
