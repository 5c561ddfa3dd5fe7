package console

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/debatch/debatch/internal/engine/report"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/terminal"
)

type convoysData struct {
	Flows   []string
	Convoys []report.Convoy
	Pager   pager
}

func (s *console) convoys(r *request) (_ view, err error) {
	var d convoysData
	if d.Flows, _, err = s.names(r.Context()); err != nil {
		return view{}, err
	}
	q := report.ConvoyQuery{Flow: r.text("flow"), KeyPrefix: r.text("key"), After: r.text("after")}
	if r.text("waiting") != "" {
		d.Convoys, d.Pager, err = s.waitingConvoys(r, q)
	} else {
		var more bool
		d.Convoys, more, err = take(s.report.Convoys(r.Context(), q), pageSize)
		d.Pager = r.cursor("")
		if more && err == nil {
			d.Pager = r.cursor(d.Convoys[pageSize-1].ID)
		}
	}
	return view{template: "convoys", Heading: "Convoys", Section: "/convoys", Data: d}, err
}

func (s *console) waitingConvoys(r *request, q report.ConvoyQuery) ([]report.Convoy, pager, error) {
	from := r.number("from", 0)
	found, err := collect(s, r, fmt.Sprintf("waiting %d %#v", from, q), func(ctx context.Context) iter.Seq2[report.Convoy, error] {
		return func(yield func(report.Convoy, error) bool) {
			left := from + pageSize + 1
			s.report.WaitingConvoys(ctx, q)(func(c report.Convoy, err error) bool {
				left--
				return yield(c, err) && left > 0
			})
		}
	})
	return window(found, from, pageSize), r.pager(from, len(found)), err
}

type convoyData struct {
	report.Convoy
	// Line is a stretch of the messages that have a position, and Gathered those that have none yet.
	Line, Gathered []report.Message
	Rows           []row
	// Holder is the next message, if an operator can act on it.
	Holder *report.Message
	Pager  pager
	Events []state.Event
}

// lookBack is how many finished messages the picture shows before the next one, at the least.
const lookBack = 10

func (s *console) convoy(r *request) (view, error) {
	ctx, id := r.Context(), r.text("id")
	c, err := s.report.Convoy(ctx, id)
	if err != nil {
		return view{}, err
	}
	total := int(c.Position + c.Backlog)
	from := r.number("from", max(min(int(c.Position)-lookBack, total-pageSize), 0))
	d := convoyData{Convoy: c, Pager: r.pager(from, total)}
	if d.Line, err = s.report.ConvoyMessages(ctx, id, int64(from+1), int64(from+pageSize)); err != nil {
		return view{}, err
	}
	if d.Gathered, err = s.report.Gathered(ctx, id, pageSize); err != nil {
		return view{}, err
	}
	if i := slices.IndexFunc(d.Line, func(m report.Message) bool { return m.ID == c.Next && m.Actionable() }); i >= 0 {
		d.Holder = &d.Line[i]
	}
	ids := idsOf(slices.Concat(d.Line, d.Gathered))
	if d.Rows, err = s.rowsOf(ctx, ids); err != nil {
		return view{}, err
	}
	// A resend comes after its message, and again at its own position. The second is the one to keep.
	for i := len(d.Rows) - 1; i > 0; i-- {
		if first := slices.IndexFunc(d.Rows, func(m row) bool { return m.ID == d.Rows[i].ID }); first < i {
			d.Rows = slices.Delete(d.Rows, first, first+1)
		}
	}
	d.Events, err = s.report.Events(ctx, id)
	heading := "Convoy " + terminal.Text(cmp.Or(c.Key, c.Flow))
	if c.Route != "" {
		heading += ", route " + c.Route
	}
	return view{template: "convoy", Heading: heading, Section: "/convoys", Data: d}, err
}
