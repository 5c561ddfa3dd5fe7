package spec

import (
	"context"
	"io"
	"log/slog"
	"time"

	"github.com/debatch/debatch/internal/flow"
)

// Source describes a connector as a flow's from.
type Source struct {
	// Form is an address for errors to show. If it has ://, so must every address.
	Form string
	// Parse is as Kind.Parse. Its error may name the key that has the address.
	Parse func(key, address, rest string) (target string, err error)
	// Options is as Kind.Options. The keys url, match and settle are every source's.
	Options any
	// Settle, if set, is how long a file must by default stay as it is before it is taken.
	Settle time.Duration
	// Feeds, if set, reports whether a flow writes files that a source of this kind takes.
	Feeds func(f *flow.Flow, source flow.Source) bool
	// Same, if set, reports whether two targets are one, of which only one flow can have each file.
	Same func(a, b string) bool
	// New returns what makes the poller of each target. It is nil if a stack is told of the files by events.
	New func(Env, Intake) func(target string) Poller
}

// Poller takes the files at one target, for whichever flows the config then gives it.
// Its polls never overlap.
type Poller interface {
	Poll(context.Context) Polled
	Close()
}

// Polled is how a poll went. Its errors are by flow, and each is a trouble until a poll is without it.
type Polled struct {
	// Faults keep files from being taken, or from leaving. Changed tells of files that changed once taken.
	Faults, Changed map[string]error
	// Pause is the wait before the next poll.
	Pause time.Duration
}

// Intake is the engine as a poller sees it. A poller lets go of a file only once Admit has
// returned, and then forgets its note. So a kill at any moment neither loses a file nor takes it twice.
type Intake interface {
	// Flows returns those whose source is of this kind, in the order of their names.
	Flows() []*flow.Flow
	// Current reports whether a flow is still the config's, which a reload replaces.
	Current(*flow.Flow) bool
	Log() *slog.Logger
	// Draft copies content into the store.
	Draft(content io.Reader) (Draft, error)
	// Content returns the size and SHA-256 of a batch's file, or zeros if there is no such batch.
	Content(ctx context.Context, batch string) (size int64, sha256 string, err error)

	// Note returns the note of a file's name, which has no Batch if the file has not been admitted.
	Note(ctx context.Context, target, name string) (Note, error)
	// Notes returns the notes at a target, except those of the names that are given.
	Notes(ctx context.Context, target string, except []string) ([]Note, error)
	Forget(context.Context, Note) error
}

// Draft is a file's content in the store. It must be discarded, even once it is admitted.
type Draft interface {
	Content() (size int64, sha256 string)
	// Admit makes it a new batch, however like an earlier one, and stores the note in the same write.
	Admit(ctx context.Context, flowName, address string, note Note) (batch string, err error)
	Discard()
}

// Note says that a file has become a batch, and has yet to leave its source.
type Note struct {
	// Target and Key are the engine's, and identify the note.
	Target, Key string
	// Version is the poller's own text, by which it tells the file from a later one of that name.
	Version string
	Batch   string
}
