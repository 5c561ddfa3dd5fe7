package outbound

// MaxReplyBytes is how much of a successful reply is kept.
const MaxReplyBytes = 200

// Receipt is what a receiver answered to a call that succeeded. The router makes its text one
// short line, and it never holds a secret.
type Receipt struct {
	// Status is HTTP's, such as "201 Created", or a word or two for any other endpoint.
	Status string `json:"status"`
	// Reply is the start of the answer, the address of a file or object, or the id of a queue's message.
	Reply string `json:"reply,omitempty"`
}

// The statuses whose Reply says where the document is.
const (
	Written       = "written"
	Stored        = "stored"
	AlreadyStored = "already stored"
	Queued        = "queued"
)

// String is the receipt as history tells it.
func (r Receipt) String() string {
	switch r.Status {
	case Written:
		return "wrote " + r.Reply
	case Stored, AlreadyStored, Queued:
		return r.Status + " as " + r.Reply
	default:
		return r.Status
	}
}
