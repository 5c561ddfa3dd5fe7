package state

import (
	"slices"
	"strings"
)

// A message of a flow with one destination is delivered as it is. For each route, and for each
// resend, it has a delivery: a message of its own that shares the document, and takes its own
// place in a convoy. So routes and resends are ordered, retried and suspended like any message.
//
// A delivery's id is that of the message that it was made from, a dot, and the route's name or the
// resend's number: 3c5e9qk1v0ht7m2a-7.north.2 is the second resend along the route north.

// RouteOutcome is what a message knows of its delivery along one route.
type RouteOutcome struct {
	Name string `json:"name"`
	// State is Delivered or Skipped, or empty until then.
	State MessageState `json:"state,omitempty"`
	// Removed is its delivery's: see Message.Removed.
	Removed int64 `json:"removed,omitempty"`
}

// DeliveryID names a message's delivery along a route.
func DeliveryID(message, route string) string { return message + "." + route }

// AlongRoute turns the id of a message or a convoy into that of its counterpart along a route,
// unless it is that already or route is empty. It reports false for any other id.
func AlongRoute(id, route string) (string, bool) {
	key, isConvoy := ParseConvoyID(id)
	switch {
	case route == "":
		return id, true
	case isConvoy:
		key.Route = route
		return key.ID(), true
	case KindOf(id) != KindMessage:
		return "", false
	case slices.Contains(strings.Split(id, "."), route):
		return id, true
	default:
		return DeliveryID(id, route), true
	}
}

// OriginalID is the id of the message that a delivery was made from. A message's is its own.
func OriginalID(id string) string {
	original, _, _ := strings.Cut(id, ".")
	return original
}

// Original is OriginalID of the message's id.
func (m *Message) Original() string { return OriginalID(m.ID) }

// IsDelivery reports whether it was made from another message.
func (m *Message) IsDelivery() bool { return m.Original() != m.ID }

// RoutedFrom returns the id of the message that waits for this delivery, if one does.
func (m *Message) RoutedFrom() (id string, waits bool) {
	id, waits = strings.CutSuffix(m.ID, DeliveryID("", m.Route))
	return id, waits && m.Route != ""
}

// RouteIDs names the message's deliveries along routes. A member of a merged message has none.
func (m *Message) RouteIDs() (ids []string) {
	if m.MergedInto != "" {
		return nil
	}
	for _, route := range m.Routes {
		ids = append(ids, DeliveryID(m.ID, route.Name))
	}
	return ids
}

// DeliveryIDs names every delivery that was made straight from the message.
func (m *Message) DeliveryIDs() []string {
	return append(m.RouteIDs(), ResendIDs(m.ID, m.Resends)...)
}

// delivery passes the nonce on, so that what a resend or a repair sends along routes has new keys too.
func (m *Message) delivery(suffix string, event Event) *Message {
	d := &Message{
		ID: DeliveryID(m.ID, suffix), Flow: m.Flow, Batch: m.Batch, Ordinal: m.Ordinal, Key: m.Key, OneConvoy: m.OneConvoy,
		Generation: m.Generation, Sequence: m.Sequence, Route: m.Route, Resend: m.Resend, Nonce: m.Nonce,
		State: Ready, History: History{Events: []Event{event}},
	}
	d.takeContent(m)
	return d
}

// takeContent copies another message's document, and what is known of it.
func (m *Message) takeContent(from *Message) {
	m.Document, m.Type, m.Syntax = from.Document, from.Type, from.Syntax
	m.Records, m.Bytes, m.Repair = from.Records, from.Bytes, from.Repair
	m.Fields, m.Spread = from.Fields, from.Spread
	if r := from.Repair; r != nil && (from.Route == "" || from.State == Delivered) {
		m.Repair = &Repair{Records: r.Records, Found: r.Found} // its fields chose its routes, or have been let through
	}
}

// RouteTo hands a ready message to some routes, and returns its deliveries, which have no place yet.
func (m *Message) RouteTo(routes []string, event Event) (deliveries []*Message) {
	for _, route := range routes {
		d := m.delivery(route, event)
		d.Route = route
		deliveries, m.Routes = append(deliveries, d), append(m.Routes, RouteOutcome{Name: route})
	}
	m.State, m.Tries, m.Faults, m.Steps = Routed, Tries{}, Faults{}, Steps{}
	m.Unschedule()
	event.Text = "to " + strings.Join(routes, ", ")
	m.Log(event)
	return deliveries
}

// RouteFinished notes the outcome of a delivery. With the last, the message is finished too:
// it counts as delivered only if every route has delivered it.
func (m *Message) RouteFinished(d *Message, event Event) {
	for i := range m.Routes {
		if m.Routes[i].Name == d.Route {
			m.Routes[i].State, m.Routes[i].Removed = d.State, d.Removed()
		}
	}
	anyIs := func(s MessageState) bool {
		return slices.ContainsFunc(m.Routes, func(r RouteOutcome) bool { return r.State == s })
	}
	switch {
	case anyIs(""):
	case anyIs(Skipped):
		event.Kind, event.Text = EventSkipped, "on at least one route"
		m.Finish(Skipped, event)
	default:
		event.Kind, event.Text = EventDelivered, "on every route"
		m.Finish(Delivered, event)
	}
}
