package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/debatch/debatch/internal/engine/parallel"
	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
)

// WaitKind says who or what can end a wait. The later kinds matter more to an operator.
type WaitKind int

// The kinds of wait.
const (
	OnItsWay  WaitKind = iota // the engine has only to get to it
	Gathering                 // for more messages of its convoy
	Retrying
	Paused
	Held // until an operator decides, or a missing file comes
)

// Wait is what something unfinished waits for. The zero value is nothing.
type Wait struct {
	Kind WaitKind
	// For completes "waits for".
	For string
	// On is the id of the message, batch, convoy or gap to look at, if there is one.
	On    string
	Since time.Time
}

// messageWait is what the next message of a convoy waits for.
func messageWait(d *state.Delivery, paused bool) Wait {
	w := Wait{On: d.ID, Since: d.Latest().Time}
	switch {
	case d.State == state.Suspended:
		w.Kind, w.Since = Held, d.Suspension.Time
		w.For = fmt.Sprintf("an operator: message %s is suspended: %s", d.ID, d.Suspension.Cause)
	case d.Finished() || d.State == state.Routed:
		w.For = "its consumer"
	case d.WithConsumer() && paused && d.Route != "":
		w.Kind, w.For = Paused, "an operator: the route or its flow is paused"
	case d.WithConsumer() && paused:
		w.Kind, w.For = Paused, "an operator: the flow is paused"
	case d.Tries.Failed > 0:
		w.Kind, w.Since = Retrying, d.Tries.Since
		w.For = fmt.Sprintf("attempt %d at message %s, after: %s", d.Tries.Failed+1, d.ID, d.Tries.Cause)
	case d.Failing():
		w.Kind, w.Since = Retrying, d.Faults.Since
		w.For = fmt.Sprintf("another try at message %s, after: %s", d.ID, d.Faults.Cause)
	case d.State == state.Numbered:
		w.For = "the assembly of message " + d.ID
	case d.State == state.Assembled:
		w.For = fmt.Sprintf("step %d of message %s", d.Step+1, d.ID)
	default:
		w.For = "the delivery of message " + d.ID
	}
	return w
}

// openWait is what a convoy that has yet to end waits for.
func openWait(g *state.Gathering, o *OpenConvoy) Wait {
	w := Wait{Kind: Gathering, On: g.ID(), Since: o.Opened}
	switch {
	case o.Decided:
		w.Kind, w.For = OnItsWay, "its end, which an operator has decided"
	case o.Cause != "":
		w.Kind, w.For = Held, "an operator or the missing part: "+o.Cause
	case len(o.Missing) > 0:
		w.For = strings.Join(o.Missing, " and ")
	case !o.TimesOut.IsZero():
		w.For = "more messages, or its time"
	default:
		return Wait{}
	}
	return w
}

func gravest(waits ...Wait) (w Wait) {
	for _, other := range waits {
		if w.For == "" || other.Kind > w.Kind {
			w = other
		}
	}
	return w
}

// Waits says what each of some messages waits for. That may be another message, ahead of it in its convoy.
func (r Reporter) Waits(ctx context.Context, ids []string) (map[string]Wait, error) {
	deliveries, err := store.PartDeliveries(ctx, r.Table, port.Part{Messages: ids})
	if err != nil {
		return nil, err
	}
	flows := map[string]Flow{}
	for _, d := range deliveries {
		if _, read := flows[d.Flow]; !read {
			if flows[d.Flow], err = r.Flow(ctx, d.Flow); err != nil {
				return nil, err
			}
		}
	}
	var mu sync.Mutex
	waits := map[string]Wait{}
	err = parallel.Each(deliveries, r.Tuning.Width, func(d *state.Delivery) error {
		w, err := r.waitOf(ctx, d, flows[d.Flow])
		mu.Lock()
		defer mu.Unlock()
		waits[d.ID] = w
		return err
	})
	return waits, err
}

func (r Reporter) waitOf(ctx context.Context, d *state.Delivery, f Flow) (Wait, error) {
	if d.Finished() {
		return Wait{}, nil
	}
	// Its deliveries, or the message that it has been merged into, wait in its place.
	others := d.RouteIDs()
	if d.MergedInto != "" && d.State != state.Suspended {
		others = []string{d.MergedInto}
	}
	standIns, err := store.PartDeliveries(ctx, r.Table, port.Part{Messages: others})
	if err != nil {
		return Wait{}, err
	}
	if len(standIns) == 0 {
		return r.waitInConvoy(ctx, d, f)
	}
	waits := make([]Wait, len(standIns))
	for i, other := range standIns {
		if waits[i], err = r.waitOf(ctx, other, f); err != nil {
			return Wait{}, err
		}
	}
	return gravest(waits...), nil
}

func (r Reporter) waitInConvoy(ctx context.Context, d *state.Delivery, f Flow) (Wait, error) {
	own := messageWait(d, f.Holds(d.Route))
	if own.Kind == Held || own.Kind == Retrying || d.Position == 1 { // the first has nothing ahead of it
		return own, nil
	}
	items, err := r.convoyItemsOf(ctx, d.ConvoyKey())
	if err != nil {
		return Wait{}, err
	}
	c, err := r.convoyView(ctx, items, f)
	switch {
	case d.Position == 0 && c.Wait.For != "":
		return cmp.Or(c.open, c.Wait), err
	case d.Position > c.Position && c.next.For != "":
		return gravest(c.next, own), err
	default:
		return own, err
	}
}

// BatchWaits says why an unfinished batch is not finished, the gravest reason first, with one
// example of each kind. It looks at a few of the messages that the count left open.
func (r Reporter) BatchWaits(ctx context.Context, b Batch, c Counts) ([]Wait, error) {
	var waits []Wait
	switch {
	case !b.Closed.IsZero():
		return nil, nil
	case b.State == state.BatchSuspended:
		return []Wait{{Kind: Held, For: "an operator: " + b.Cause}}, nil
	case b.Gap != "":
		waits = append(waits, Wait{Kind: Held, For: b.WaitsFor, On: b.Gap})
	case b.failing:
		waits = append(waits, Wait{Kind: Retrying, For: b.WaitsFor})
	case b.WaitsFor != "":
		held, err := r.Blocked(ctx, b, c)
		if err != nil {
			return nil, err
		}
		w := Wait{For: b.WaitsFor, On: cmp.Or(b.Behind, b.after)}
		if held {
			w.Kind = Held
		}
		waits = append(waits, w)
	}

	ids := c.examples(b.ID)
	found, err := r.Waits(ctx, ids)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		if w := found[id]; w.Kind != OnItsWay {
			waits = append(waits, w)
		}
	}
	if b.Estimated && b.MessagesSuspended > 0 {
		waits = append(waits, Wait{Kind: Held, For: "an operator: " + english.Plural(b.MessagesSuspended, "message is", "messages are") + " suspended"})
	}
	f, err := r.Flow(ctx, b.Flow)
	if f.Paused {
		waits = append(waits, Wait{Kind: Paused, For: "an operator: the flow is paused"})
	}
	if errors.Is(err, ErrUnknown) {
		err = nil // a file in no flow's folder
	}
	slices.SortStableFunc(waits, func(a, b Wait) int { return cmp.Compare(b.Kind, a.Kind) })
	return slices.CompactFunc(waits, func(a, b Wait) bool { return a.Kind == b.Kind }), err
}

// Overdue returns when the oldest work that the sweep should have restarted long ago fell due, or zero.
// On a stack, that is how it shows that nothing is running.
func (r Reporter) Overdue(ctx context.Context) (time.Time, error) {
	const longAgo = 15 * time.Minute
	for _, lane := range []port.Lane{state.LaneDue, state.LaneTimer} {
		for entry, err := range r.Table.InLane(ctx, lane, r.Now().Add(-longAgo)) {
			return entry.At, err
		}
	}
	return time.Time{}, nil
}
