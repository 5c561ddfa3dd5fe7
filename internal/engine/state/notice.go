package state

import (
	"fmt"
	"time"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/flow"
)

// NoticeType says what a notice tells of.
type NoticeType string

// The types of notice.
const (
	NoticeBatchDelivered   NoticeType = "batch.delivered"
	NoticeBatchRejected    NoticeType = "batch.rejected"
	NoticeBatchSuspended   NoticeType = "batch.suspended"
	NoticeMessageSuspended NoticeType = "message.suspended"
	NoticeConvoyEnded      NoticeType = "convoy.ended"
	NoticeConvoySuspended  NoticeType = "convoy.suspended"
)

// NoticeBody is the JSON that a flow's notify endpoint gets.
type NoticeBody struct {
	// ID is the same each time that this notice is sent.
	ID   string     `json:"id"`
	Type NoticeType `json:"type"`
	Time time.Time  `json:"time"`
	Flow string     `json:"flow"`
	// Subject is the id of the batch, message or convoy, as show, resume and skip take it.
	Subject string `json:"subject"`

	Batch          string          `json:"batch,omitempty"`
	Source         string          `json:"source,omitempty"`
	Key            string          `json:"key,omitempty"`
	Route          string          `json:"route,omitempty"`
	Convoy         int64           `json:"convoy,omitempty"`
	Messages       int64           `json:"messages,omitempty"`
	Cause          string          `json:"cause,omitempty"`
	Reconciliation *Reconciliation `json:"reconciliation,omitempty"`
}

// NoticeID is unique to the write of an item that gives rise to a notice, in any store.
func NoticeID(t NoticeType, about *Meta, now time.Time) string {
	return noticePrefix + Digest(string(t), about.Row.Partition, about.Row.Sort, fmt.Sprint(about.Version, now.UnixNano()))
}

// Notice is an event that has yet to be sent to a flow's notify endpoint. It is written with the change that it tells of.
type Notice struct {
	Meta
	Body       NoticeBody  `json:"news"`
	Tries      Tries       `json:"tries,omitzero"`
	Suspension *Suspension `json:"suspension,omitempty"`
}

// Entry asks for the notice to be sent.
func (n *Notice) Entry() port.Entry {
	return port.Entry{Group: n.Body.ID, Flow: n.Body.Flow, Notice: n.Body.ID}
}

// Fail sets the timer for the next attempt, or suspends the notice.
func (n *Notice) Fail(attempt Event, f *outbound.Failure, policy flow.Retry, jitter float64) {
	if next, again := n.Tries.Fail(attempt.Time, f, policy, jitter); again {
		n.Schedule(LaneTimer, next)
		return
	}
	n.Suspension = &Suspension{Time: attempt.Time, Cause: f.Cause, Detail: f.Detail, Endpoint: attempt.Endpoint}
	n.Schedule(LaneSuspended, attempt.Time)
}

// NoticeBody is the part of any notice about the batch that does not depend on its type.
func (b *Batch) NoticeBody(t NoticeType) NoticeBody {
	return NoticeBody{Type: t, Flow: b.Flow(), Subject: b.ID, Batch: b.ID, Source: b.Source()}
}
