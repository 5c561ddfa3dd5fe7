package state

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// SendAgain returns a new delivery of a finished message, which has no place yet. random makes its
// idempotency keys new, even in a restored store that has forgotten a resend with its number.
func (m *Message) SendAgain(event Event, random string) *Message {
	m.Resends++
	d := m.delivery(strconv.Itoa(m.Resends), event)
	d.Resend, d.Processed = m.Resends, m.State == Delivered
	d.Step, d.Steps = m.Step, m.Steps
	d.renewKeys(random)
	event.Subject = d.ID
	m.Log(event)
	return d
}

// renewKeys keeps the nonce short, as a FIFO queue takes a key of at most 128 characters.
func (m *Message) renewKeys(seed string) { m.Nonce = Digest(m.Nonce, seed)[:8] }

// ResendIDs names the first n resends of a message.
func ResendIDs(id string, n int) (ids []string) {
	for i := range n {
		ids = append(ids, DeliveryID(id, strconv.Itoa(i+1)))
	}
	return ids
}

// ResentID is the id of the message, or the route's delivery, that a resend repeats.
func ResentID(id string, resend int) string {
	resent, _, _ := strings.Cut(id+".", "."+strconv.Itoa(resend)+".")
	return resent
}

// LastDelivered picks the resend whose version this one is to repeat, or nil, from all the resends
// of its message and their deliveries along routes.
func (m *Message) LastDelivered(resends []*Message) (last *Message) {
	// routedVersion is the document that a resend had when it went by routes.
	routedVersion := func(d *Message) string {
		id, _ := d.RoutedFrom()
		if i := slices.IndexFunc(resends, func(r *Message) bool { return r.ID == id && r.Routes != nil }); i >= 0 {
			return resends[i].Document.SHA256
		}
		return ""
	}
	updated := func(d *Message) time.Time { return d.Events[len(d.Events)-1].Time }
	for _, d := range resends {
		sent := d.State == Delivered || d.Routes != nil
		if sent && d.Route == m.Route && routedVersion(d) == routedVersion(m) && (last == nil || !updated(d).Before(updated(last))) {
			last = d
		}
	}
	return last
}

// Repeat makes a resend the same as one that was delivered, and reports whether that changed it.
func (m *Message) Repeat(delivered *Message) bool {
	if m.Processed && *m.Document == *delivered.Document {
		return false
	}
	if m.Document.SHA256 != delivered.Document.SHA256 {
		m.renewKeys(delivered.Document.SHA256) // a receiver may have seen the version that it had
		m.Refused = nil
	}
	m.takeContent(delivered)
	m.Processed, m.Step, m.Steps = true, delivered.Step, Steps{}
	return true
}
