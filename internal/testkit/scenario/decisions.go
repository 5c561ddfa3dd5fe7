package scenario

import (
	"slices"

	"github.com/debatch/debatch/internal/engine/report"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/testkit/inputtest"
)

func dismissal(c *Case) {
	rejected, empty := c.Upload(c.File("cut-short.xml", "<Orders>")), c.Upload(c.Orders())
	setAside := c.Upload(c.File("keyless.xml", `<Orders><Order id="A" label="A1"/><Order label="keyless"/></Orders>`))
	kept := []string{rejected, empty, setAside}
	for _, id := range kept {
		c.Closed(id)
	}
	// This one closes last, so keep has passed for all once it has expired.
	good, err := c.engine.Upload(c.Context(), c.Flow, c.Orders("B1"))
	c.Must(err)
	c.Await("its delivery", func() bool { return c.Received("/to", "B") == "B1" })
	c.Await("its expiry", func() bool {
		return !slices.ContainsFunc(c.Batches(), func(b report.Batch) bool { return b.ID == state.BatchID(good) })
	})

	c.Equal("what is undismissed", len(collect(c, c.Report.Outlines(c.Context(), report.BatchQuery{Flow: c.Flow, Undismissed: true}))), len(kept))
	c.Equal("the record that was set aside", Labels(collect(c, c.Report.SetAside(c.Context(), setAside))[0].Text), "keyless")
	for _, id := range kept {
		c.Must(c.operator.Dismiss(c.Context(), id, decision))
	}
	c.Await("their expiry", func() bool { return len(c.Batches()) == 0 })
}

func resendOfARepair(c *Case) {
	c.Refuse("B1")
	id := c.Upload(c.Orders("A1", "B1"))
	c.skip(c.Suspended("B").ID)
	c.Closed(id)
	resendAll := func() {
		found, err := c.Report.Resendable(c.Context(), report.Query{Flow: c.Flow})
		c.Must(err)
		c.Equal("what is resent", found, report.Resends{IDs: []string{state.MessageID(id, 0)}, LeftOut: 1})
		_, err = c.operator.Resend(c.Context(), found.IDs[0], decision)
		c.Must(err)
	}

	c.Refuse("A1")
	resendAll()
	refused := c.Suspended("A").ID
	resendAll() // which waits behind the one that was refused
	c.Must(c.operator.ResumeWith(c.Context(), refused, decision, inputtest.File("repaired.xml", orders("A2"))))
	c.Await("both resends", func() bool { return c.Received("/to", "A") == "A1 A2 A2" })
	resendAll()
	c.Await("the third resend", func() bool { return c.Received("/to", "A") == "A1 A2 A2 A2" })
	c.Equal("B", c.Received("/to", "B"), "")
}
