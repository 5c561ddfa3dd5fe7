package scenario

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/debatch/debatch/internal/engine/report"
	"github.com/debatch/debatch/internal/engine/state"
)

var anyLabel = regexp.MustCompile(`"([A-Z]\d)"`)

// sequenceOfA lists what a path has accepted for the key A, in XML or JSON, each with its sequence number.
func (c *Case) sequenceOfA(path string) string {
	var accepted []string
	for _, call := range c.Calls(path) {
		if call.Key == "A" && call.Status == http.StatusOK {
			accepted = append(accepted, fmt.Sprintf("%d:%s", call.Sequence, anyLabel.FindStringSubmatch(call.Body)[1]))
		}
	}
	return strings.Join(accepted, " ")
}

func routeCatchesUp(c *Case) {
	c.Answer(func(w http.ResponseWriter, _ *http.Request, call Call) {
		if call.Path == "/north" {
			http.Error(w, "closed for stocktaking", http.StatusForbidden)
		}
	})
	id := c.Upload(c.example("send-ports/orders.xml"))
	held := c.Suspended("A")
	c.Equal("the route that is held", held.Route, "north")
	want := []report.RouteCount{
		{Name: "archive", Records: 5, Delivered: 5},
		{Name: "north", Records: 3, Waiting: 2, Suspended: 1},
		{Name: "others", Records: 2, Delivered: 2},
	}
	c.AwaitBatch(id, "the other routes' deliveries", func(b report.Batch) bool { return show(b.Routes) == show(want) })
	c.Equal("A at the archive", c.sequenceOfA("/archive"), "1:A1 2:A2 3:A3 4:A4")
	c.Equal("A at the others", c.sequenceOfA("/others"), "1:A2")

	c.Answer(nil)
	c.Resume(held.ID)
	c.Delivered(id)
	c.Equal("A at north", c.sequenceOfA("/north"), "1:A1 2:A3 3:A4")
	header := c.Calls("/north")[0].Header
	c.Equal("north's headers", []string{header.Get("Debatch-Route"), header.Get("Content-Type"), header.Get("Plant")}, []string{"north", "application/json", "N"})
}

func resend(c *Case) {
	c.Refuse("A3")
	friday := c.Upload(c.Orders("A1", "B1"))
	c.Delivered(friday, c.Upload(c.Orders("A2")))
	monday := c.Upload(c.Orders("A3"))
	held := c.Suspended("A")

	found, err := c.Report.Resendable(c.Context(), report.Query{Flow: c.Flow, Key: "A"})
	c.Must(err)
	for _, id := range found.IDs {
		_, err := c.operator.Resend(c.Context(), id, decision)
		c.Must(err)
	}
	c.Answer(func(w http.ResponseWriter, _ *http.Request, call Call) {
		fmt.Fprint(w, "booked as no. ", call.Sequence)
	})
	c.Resume(held.ID)
	c.Delivered(monday)

	var rows []report.Row
	c.Await("the resend", func() bool {
		rows = collect(c, c.Report.Rows(c.Context(), report.Query{Flow: c.Flow, Key: "A", States: []state.DeliveryState{state.Delivered}}))
		return len(rows) == 5
	})
	c.Equal("A", c.sequenceOfA("/to"), "1:A1 2:A2 3:A3 4:A1 5:A2")
	c.Equal("the first resend's row", []any{rows[1].Resend, rows[1].Status, rows[1].Reply}, []any{1, "200 OK", "booked as no. 4"})
	calls, keys := c.Calls("/to"), map[string]bool{}
	for _, call := range calls {
		keys[call.Header.Get("Idempotency-Key")] = true
	}
	c.Equal("the idempotency keys", len(keys), 6)
	c.Equal("Debatch-Resend", calls[len(calls)-1].Header.Get("Debatch-Resend"), "1")
}

func packedDocuments(c *Case) {
	file, want := "<Orders>", map[string]string{}
	for n := range largeBatch + 1 {
		file += fmt.Sprintf(`<Order id="%d" label="order %[1]d"/>`, n)
		want[fmt.Sprintf("%d/1.xml", n)] = fmt.Sprint("order ", n)
	}
	c.Delivered(c.Upload(c.File("orders.xml", file+"</Orders>")))
	c.OutboxHolds(want)
}
