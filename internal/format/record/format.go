package record

import (
	"io"

	"golang.org/x/text/encoding"

	"github.com/debatch/debatch/internal/flow"
)

// Format describes one format to the registry. Unless it is Opaque, its sources are already unpacked.
type Format struct {
	Name      flow.Format
	Extension string // with its dot
	MediaType string
	// Opaque means that a file is taken as it is: an archive is neither unpacked nor refused.
	Opaque bool
	// KeepsEncoding means that a flow's output_encoding defaults to its encoding.
	KeepsEncoding bool

	// Options is the struct that declares the format's own config keys, or nil: see package option.
	// It is kept in flow.Reading.Options, unless it is a Keeper.
	Options any

	// Validate reports the first option that makes no sense for the format.
	Validate func(flow.Reading) error
	// Open returns a scanner that starts at checkpoint or, if that is empty, at the start.
	Open func(src Source, reading flow.Reading, checkpoint []byte) (Scanner, error)
	// Finish, if set, writes a message, given the text that the splitter gathered for it with its
	// envelope. It stands in for totals, and writes UTF-8 if the flow has an output_encoding.
	Finish func(w io.Writer, text Source, reading flow.Reading, controls Controls) error
	// ControlNeed is set if Finish takes control numbers: see NeedsControls.
	ControlNeed func(reading flow.Reading, read Progress) ControlNeed
	// Declare, if set, makes the start of a message say which encoding it is written in.
	Declare func(head []byte, enc encoding.Encoding) []byte
	// Records visits each record of a message, as a value of package tree. The message is UTF-8,
	// unless it declares another character set itself and the flow has no output_encoding.
	// If it is nil, a record's values are the flow's fields.
	Records func(message Source, reading flow.Reading, visit func(value any) error) error
	// Member streams a message that is XML as it stands inside a merged document.
	Member func(message io.Reader) (io.Reader, error)
}

// A Keeper is an options struct whose values have fields of their own in a reading.
type Keeper interface {
	KeepIn(*flow.Reading)
}
