package state

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/debatch/debatch/internal/flow"
)

// Repair is how a message differs from what its file gave, since an operator corrected its document.
type Repair struct {
	// Records is how many the corrected document holds.
	Records int64 `json:"records"`
	// NewFields means that a field's value has changed, perhaps since its route was chosen.
	NewFields bool `json:"new_fields,omitempty"`
	// Found takes the place of its batch's.
	Found json.RawMessage `json:"found,omitempty"`
}

// Correction is a corrected document, and what was read from it.
type Correction struct {
	Document Document
	Records  int64
	Fields   map[string]string
	Spread   flow.Spread
	Found    json.RawMessage
	Nonce    string
}

// Holds is the number of records in the message's document. Records is the number that its file gave it.
func (m *Message) Holds() int64 {
	if m.Repair != nil {
		return m.Repair.Records
	}
	return m.Records
}

// Removed is how many of its file's records a repair has taken out, on any route. They count as skipped.
func (m *Message) Removed() int64 {
	removed := max(m.Records-m.Holds(), 0) // rule: removed records count as skipped
	for _, route := range m.Routes {
		removed = max(removed, route.Removed)
	}
	return removed
}

// ShareOutcome gives a member of a merged message the outcome of that, and its share of the removed records.
func (m *Message) ShareOutcome(merged *Message, removed int64, event Event) {
	m.Routes = slices.Clone(merged.Routes)
	for i := range m.Routes {
		m.Routes[i].Removed = min(m.Routes[i].Removed, removed)
	}
	if removed > 0 {
		m.Repair = &Repair{Records: min(m.Holds(), m.Records-removed)}
	}
	m.Finish(merged.State, event)
}

// Reading is how the message's document is read, until a step changes it. Its batch must have Rules.
func (m *Message) Reading(b *Batch) flow.Reading {
	reading := b.Reading()
	if m.Repair != nil && m.Repair.Found != nil {
		reading.Found = m.Repair.Found
	}
	return reading
}

func (m *Message) correct(now time.Time, d Decision, c Correction) {
	// Whatever became of the last try, no receiver may take the correction for a repeat.
	if m.Document != nil && m.Document.SHA256 != c.Document.SHA256 { // rule: a correction has new keys
		m.Revision, m.Refused = m.Revision+1, nil
		m.renewKeys(c.Nonce)
	}
	m.Log(Event{Time: now, Kind: EventRepaired, By: d.By, SHA256: c.Document.SHA256, Before: m.Document, After: &c.Document})
	newFields := !maps.Equal(m.Fields, c.Fields)
	m.Repair = &Repair{Records: c.Records, Found: c.Found, NewFields: newFields || m.Repair != nil && m.Repair.NewFields}
	m.Document, m.Fields, m.Spread = &c.Document, c.Fields, c.Spread
	for i, call := range m.Steps.Calls {
		if call.Needless && !c.Document.Mapped { // rule: a correction's fields decide its steps
			m.Steps.Calls[i].Done, m.Steps.Calls[i].Needless, m.Step = false, false, max(m.Step-1, 0)
		}
	}
	if m.State == Numbered {
		m.State = Assembled
	}
}
