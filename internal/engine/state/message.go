package state

import (
	"strconv"
	"strings"
	"time"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format"
)

// MessageState is a message's persistence point; within Assembled, Steps says more.
type MessageState string

// The states of a message.
const (
	Numbered  MessageState = "numbered"  // it has no document yet
	Assembled MessageState = "assembled" // its steps remain, or it has no position yet
	Ready     MessageState = "ready"
	Routed    MessageState = "routed" // each of its routes has a delivery of it, and not all are finished
	Delivered MessageState = "delivered"
	Suspended MessageState = "suspended"
	Skipped   MessageState = "skipped"
)

// Document is a message's body in the object store.
type Document struct {
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
	CRC32C uint32 `json:"crc32c,omitempty"`
	// Pack, if set, is an object in the same folder that holds it, at Offset, among other small ones.
	// An object of its own Name is then made only for whoever needs one.
	Pack   string `json:"pack,omitempty"`
	Offset int64  `json:"offset,omitempty"`
	// Merged marks the document of an ended convoy as it was before any step or repair.
	Merged bool `json:"merged,omitempty"`
	// Mapped marks a document that a step made, or a correction of one.
	Mapped bool `json:"mapped,omitempty"`
	// MediaType is empty while it is that of the file's format.
	MediaType string `json:"media_type,omitempty"`
}

// Message is one batch's records with one key, the merged document of an ended convoy, or a
// delivery of either: see delivery.go.
type Message struct {
	Meta
	ID      string            `json:"id"`
	Flow    string            `json:"flow"`
	Batch   string            `json:"batch"`
	Ordinal int               `json:"ordinal"`
	Key     string            `json:"key,omitempty"`
	Type    string            `json:"type,omitempty"`
	Syntax  flow.Format       `json:"syntax"`
	Records int64             `json:"records"`
	Bytes   int64             `json:"bytes,omitempty"`  // of its first document; zero if that is not known
	Expect  int64             `json:"expect,omitempty"` // the count that a start message states
	Fields  map[string]string `json:"fields,omitempty"`
	flow.Spread
	// OneConvoy means that its convoy is the flow's, not its key's.
	OneConvoy bool `json:"one_convoy,omitempty"`

	// Position is its place, from 1, among all that its convoy key has ever had. It is zero
	// while it waits for a start message, and for good if it is merged into another.
	Position int64 `json:"position,omitempty"`
	// Generation says which of the key's convoys it is in, where convoys end.
	Generation int64 `json:"generation,omitempty"`
	// Sequence, if set, is its number within that convoy.
	Sequence int64 `json:"sequence,omitempty"`
	// MergedInto is the message that it is, or will be, a member of.
	MergedInto string `json:"merged_into,omitempty"`
	Merge      *Merge `json:"merge,omitempty"`

	// Route and Resend are a delivery's. Routes and Resends list the deliveries that were made of it.
	Route   string         `json:"route,omitempty"`
	Resend  int            `json:"resend,omitempty"`
	Routes  []RouteOutcome `json:"routes,omitempty"`
	Resends int            `json:"resends,omitempty"`
	// Processed means that it is a resend of what was delivered, so that no step runs again.
	Processed bool `json:"processed,omitempty"`

	State    MessageState `json:"state"`
	Document *Document    `json:"document,omitempty"`
	Step     int          `json:"step,omitempty"` // how many are done
	Steps    Steps        `json:"steps,omitzero"`
	Faults   Faults       `json:"faults,omitzero"`
	Tries    Tries        `json:"tries,omitzero"`
	Lease    Lease        `json:"lease,omitzero"`

	// Revision counts the times that a document was corrected after a receiver may have seen it.
	Revision int `json:"revision,omitempty"`
	// Repair is nil unless an operator has corrected the document.
	Repair *Repair `json:"repair,omitempty"`
	// Nonce is new for each resend and repair. It keeps their idempotency keys apart from those of
	// a like decision that a restored store has forgotten.
	Nonce string `json:"nonce,omitempty"`
	// Refused holds, by call as in Facts, the SHA-256 of the first document that its receiver refused.
	Refused map[string]string `json:"refused,omitempty"`
	// Rebuilds counts the times that its document was lost, and made again.
	Rebuilds int `json:"rebuilds,omitempty"`

	Suspension *Suspension `json:"suspension,omitempty"`
	// SuspendedIn is the state that a suspended message goes back to.
	SuspendedIn MessageState `json:"stopped_at,omitempty"`
	// Salvaged means that it was Undecodable, and has been skipped.
	Salvaged bool `json:"salvaged,omitempty"`
	// Watched means that its batch is waiting to hear when it is finished.
	Watched bool `json:"watched,omitempty"`
	History
}

// Merge is what a merged message has besides.
type Merge struct {
	// Root and Namespaces are flow.Ordering's Merge and MergeNamespaces.
	Root       string `json:"root"`
	Namespaces string `json:"namespaces,omitempty"`
	Members    int64  `json:"members"`
	// Assembled, Copied and Told count the members, from the first, that have a document,
	// that are in Pieces, and that know the outcome.
	Assembled int64 `json:"assembled,omitempty"`
	Copied    int64 `json:"copied,omitempty"`
	Told      int64 `json:"told,omitempty"`
	// Pieces are the parts of the document that tasks wrote before their time was up.
	// They hold Records records.
	Pieces  []Document `json:"pieces,omitempty"`
	Records int64      `json:"records,omitempty"`
	// Closed is when every member had been told the outcome.
	Closed time.Time `json:"closed,omitzero"`
	// Resends counts those of it and of its deliveries, as a Batch's does.
	Resends int `json:"resends,omitempty"`
	// Expired means that it is being removed.
	Expired bool `json:"expired,omitempty"`
}

// ConvoyKey says which convoy the message is in.
func (m *Message) ConvoyKey() ConvoyKey {
	if m.OneConvoy {
		return ConvoyKey{Flow: m.Flow, Route: m.Route}
	}
	return ConvoyKey{Flow: m.Flow, Key: m.Key, Route: m.Route}
}

// Entry asks for the message's convoy to be drained, and the message sent if it was passed over.
func (m *Message) Entry() port.Entry {
	entry := m.ConvoyKey().Entry()
	entry.Position = m.Position
	return entry
}

// Finished reports whether nothing more will happen to the message.
func (m *Message) Finished() bool { return m.State == Delivered || m.State == Skipped }

// Paused reports whether only a pause keeps the message from being sent.
func (m *Message) Paused() bool { return strings.HasPrefix(string(m.Lane), string(LanePaused(""))) }

// WithConsumer reports whether its convoy's consumer is the one to take the message further.
// A route's steps run there, which keeps them in order.
func (m *Message) WithConsumer() bool {
	return m.State == Ready || m.State == Assembled && m.Route != ""
}

// ReliesOnBatch reports whether the message has work left, and is in no lane of its own.
func (m *Message) ReliesOnBatch() bool {
	placed := m.Position > 0 && (m.State == Assembled || m.State == Ready)
	return m.Lane == "" && (m.State == Numbered || placed)
}

// Failing reports whether the last try at the message failed, and another is to come.
func (m *Message) Failing() bool { return m.Tries.Failed > 0 || m.CurrentFaults().Cause != "" }

// Job takes the message alone through whatever it has left before delivery.
func (m *Message) Job() port.Job {
	return port.Job{Next: port.FanOut, Flow: m.Flow, Parts: []port.Part{{Messages: []string{m.ID}, Key: port.Label(m.Key)}}}
}

// Hold is what keeps a message from moving.
type Hold int

// The holds.
const (
	NotHeld        Hold = iota // it is on its way, or finished
	HeldByTimer                // a retry, or a convoy that time will end
	HeldByOperator             // only an operator or another file can help
)

// Hold looks at the message alone. store.HoldOn looks at what it waits behind too.
func (m *Message) Hold() Hold {
	switch {
	case m.State == Suspended || m.Paused():
		return HeldByOperator
	case m.Failing():
		return HeldByTimer
	default:
		return NotHeld
	}
}

// Facts are what an endpoint is told. call tells this call from the message's others: it is
// a StepCall's Key, or "to".
func (m *Message) Facts(call string) outbound.Facts {
	// An id is unique only within its store. Another store, or a stack deployed afresh, may give
	// it to a merged document of other files, or to another piece of a file that is split otherwise.
	origin := Digest(m.Batch, m.Key, m.Type, strconv.FormatInt(m.Records, 10))
	facts := outbound.Facts{
		IdempotencyKey: m.ID + "-" + origin + "-" + call,
		ID:             m.Original(), Route: m.Route, Resend: m.Resend, Flow: m.Flow, Batch: m.Batch, Key: m.Key, Type: m.Type,
		Convoy: max(m.Generation, 1), Sequence: m.Position, Records: m.Holds(),
	}
	if m.Revision > 0 {
		facts.IdempotencyKey += "-r" + strconv.Itoa(m.Revision)
	}
	if m.Nonce != "" {
		facts.IdempotencyKey += "-" + m.Nonce
	}
	if m.Sequence > 0 {
		facts.Sequence = m.Sequence
	}
	return facts
}

// FactsWith is Facts for a call that sends some document. If the receiver has refused another,
// as before a step was added or mended, this one gets a key of its own, or it might be dropped as a repeat.
func (m *Message) FactsWith(call string, doc Document) outbound.Facts {
	facts := m.Facts(call)
	if refused := m.Refused[call]; refused != "" && refused != doc.SHA256 {
		facts.IdempotencyKey += "-" + Digest(doc.SHA256)[:8]
	}
	return facts
}

// FileName is the message's name in its key's folder at a destination.
func (m *Message) FileName(extension string) string {
	name := strconv.FormatInt(m.Position, 10)
	if m.Sequence > 0 {
		name = strconv.FormatInt(m.Generation, 10) + "-" + strconv.FormatInt(m.Sequence, 10)
		if m.Resend > 0 { // it has the number of the message that it repeats
			name += "-resend" + strconv.Itoa(m.Resend)
		}
	}
	return name + extension
}

// IsMerged reports whether it is a merged message, or a delivery of one.
func (m *Message) IsMerged() bool { return !strings.HasPrefix(m.ID, m.Batch+"-") }

// DocumentFolder holds a batch's documents, or a merged message's, which expire together.
func DocumentFolder(id string) string { return "documents/" + id + "/" }

// DocumentName names a version of the message's document. Only what is the same every time
// may have the empty version, because a worker that has lost its lease may still write it.
func (m *Message) DocumentName(version string) string {
	owner := m.Batch
	if m.IsMerged() {
		owner = m.Original()
	}
	if version != "" {
		version = "-" + version
	}
	return DocumentFolder(owner) + strconv.Itoa(m.Ordinal+1) + version + format.Named(m.Syntax).Extension
}

// Assemble gives a numbered message its document. One that has no position rests until it gets one.
// One that is in no lane stays so, since the sweep finds it through its batch.
func (m *Message) Assemble(now, due time.Time, doc Document, hasSteps bool) {
	m.State, m.Document, m.Lease = Assembled, &doc, Lease{}
	m.Log(Event{Time: now, Kind: EventAssembled})
	if m.Position == 0 {
		m.Unschedule()
		return
	}
	if !hasSteps {
		m.State = Ready
	}
	if m.Lane != "" {
		m.MarkDue(due)
	}
}

// Rebuildable reports whether assembling the message again gives the document that it has. That is
// not so after a step or a repair, and a resend comes when its batch may have no chunks left.
func (m *Message) Rebuildable() bool {
	switch {
	case m.Resend > 0:
		return false
	case m.Document == nil:
		return true
	case m.Document.Merged:
		return m.Merge != nil
	default:
		return m.Document.Name == m.DocumentName("")
	}
}

// Fail records a failed attempt, and sets the timer for the next or suspends the message.
func (m *Message) Fail(call string, attempt Event, f *outbound.Failure, policy flow.Retry, jitter float64) {
	attempt.Kind, attempt.Text = EventFailed, f.Error()
	m.Log(attempt)
	m.Lease = Lease{}
	if !f.Temporary && attempt.SHA256 != "" && m.Refused[call] == "" {
		if m.Refused == nil {
			m.Refused = map[string]string{}
		}
		m.Refused[call] = attempt.SHA256
	}
	if next, again := m.Tries.Fail(attempt.Time, f, policy, jitter); again {
		m.Schedule(LaneTimer, next)
		return
	}
	m.Suspend(Suspension{Time: attempt.Time, Cause: f.Cause, Detail: f.Detail, Endpoint: attempt.Endpoint})
}

// Suspend stops the message at its persistence point.
func (m *Message) Suspend(s Suspension) {
	m.SuspendedIn, m.State, m.Suspension, m.Lease = m.State, Suspended, &s, Lease{}
	m.Schedule(LaneSuspended, s.Time)
	m.Log(Event{Time: s.Time, Kind: EventSuspended, Text: s.Cause})
}

// Resume carries on from the persistence point, with a new round of attempts.
// correction, if not nil, replaces the document as it stood there.
func (m *Message) Resume(now, due time.Time, d Decision, correction *Correction) {
	if m.State == Suspended {
		m.State = m.SuspendedIn
	}
	if correction != nil {
		m.correct(now, d, *correction)
	}
	m.SuspendedIn, m.Suspension, m.Tries, m.Lease = "", nil, Tries{}, Lease{}
	m.Faults, m.Rebuilds = Faults{}, 0
	m.MarkDue(due)
	m.Log(d.Event(now, EventResumed))
}

// Finish ends the message as Delivered or Skipped.
func (m *Message) Finish(outcome MessageState, event Event) {
	m.State, m.SuspendedIn, m.Suspension, m.Tries, m.Lease = outcome, "", nil, Tries{}, Lease{}
	m.Faults, m.Refused = Faults{}, nil
	if outcome == Delivered {
		m.Steps = Steps{} // a skipped one may be resent, and must then run those that it had left
	}
	m.Unschedule()
	m.Log(event)
}
