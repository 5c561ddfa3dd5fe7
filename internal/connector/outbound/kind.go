package outbound

import (
	"context"
	"net/http"
	"time"

	"github.com/debatch/debatch/internal/flow"
)

// Kind describes one kind of endpoint to the registry.
type Kind struct {
	Scheme flow.Scheme
	// Prefixes are what its addresses may have before the colon, and Form is an address for errors to show.
	Prefixes []string
	Form     string
	// Parse returns the target of an address, given also the part after its colon.
	// An error must not repeat a URL, which may hold a password.
	Parse func(address, rest string) (target string, err error)

	// Replies means that it can answer with a document, as a map step needs.
	Replies bool
	// Copies means that a call takes as long as its document's size needs, so no timeout applies.
	Copies bool
	// Pointer means that its receiver is given a document's address, and reads it from there.
	Pointer bool
	// StackOnly and LocalOnly mark a kind that only one of the two engines has.
	StackOnly, LocalOnly bool

	// New returns its caller. It is nil for a kind whose caller a backend supplies.
	New func(Env) Caller
}

// Env is what a backend lends to the callers.
type Env struct {
	// Secret, if set, fetches the value of secret:NAME. An error is retried, unless it is
	// a *Failure that is not temporary.
	Secret func(ctx context.Context, name string) (string, error)
	// Sign, if set, adds AWS Signature Version 4 to a request whose body has that hash, in hex.
	Sign func(request *http.Request, sha256 string, as flow.AWS) error
	Now  func() time.Time
}
