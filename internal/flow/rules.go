package flow

import (
	"cmp"
	"encoding/json"
	"time"
)

// Rules say how a file is split and ordered. They are pinned on each batch, so
// their JSON is a stored format.
type Rules struct {
	Reading  Reading  `json:"reading"`
	Ordering Ordering `json:"ordering,omitzero"`
}

// Format is the syntax of a flow's files.
type Format string

// The first formats. Package format has the list of them all.
const (
	XML   Format = "xml"
	CSV   Format = "csv"
	Lines Format = "lines"
)

// Reading says how to find the records of a file and their keys.
type Reading struct {
	Format Format `json:"format"`
	// Types has at least one. A flow with a plain record and key has one, with no name.
	Types     []Type   `json:"types"`
	Encoding  string   `json:"encoding,omitempty"`
	Delimiter string   `json:"delimiter,omitempty"`
	Drop      []string `json:"drop,omitempty"`
	Count     string   `json:"count,omitempty"`     // where the file states its record count
	NumberAt  string   `json:"number_at,omitempty"` // number.from
	SetAside  bool     `json:"set_aside,omitempty"` // on_bad_record: set_aside
	// Duplicates is how long a file's content is remembered; zero turns the check off.
	Duplicates time.Duration `json:"duplicates,omitempty"`
	Flat       Flat          `json:"flat,omitzero"`
	// Options is the JSON of the format's own options struct, if any of them is set.
	Options     json.RawMessage `json:"options,omitempty"`
	RejectEmpty bool            `json:"reject_empty,omitempty"` // on_empty: reject
	Shape       `json:"shape,omitzero"`
	// PinnedAt is the revision of a reading that an earlier release pinned, and otherwise zero. See Predates.
	PinnedAt int `json:"-"`
	// Found is what the scanner of a file found out that the flow does not say, such as a
	// delimiter. The file's messages are read by it, and never guessed at again.
	Found json.RawMessage `json:"-"`
	// IsMessage marks the reading of one of the flow's own messages, whose file was in FileEncoding.
	IsMessage    bool   `json:"-"`
	FileEncoding string `json:"-"`
	// Outside is set for a corrected message, whose totals are restated and not checked.
	Outside *Outside `json:"-"`
}

// Outside holds the values that a message took from parts of its file that it lacks.
// They stand in where a record of its correction has none.
type Outside struct {
	Key    string
	Fields map[string]string
	// KeptKey, by part, and KeptFields were read from the sender's control numbers, which the message
	// no longer has. They stand whatever a record has.
	KeptKey    map[int][]byte
	KeptFields map[string]string
	// Controls are the message's own control numbers: those of its interchanges, and of its groups.
	Controls [2][]string
}

// readingRevision is that of the stored format.
const readingRevision = 3

// Predates reports whether the reading was pinned before a revision. Its file must give the
// messages that it gave then, so that revision's corrections to them do not apply.
func (r Reading) Predates(revision int) bool { return r.PinnedAt != 0 && r.PinnedAt < revision }

// storedReading is a Reading's JSON.
type storedReading struct {
	readingFields
	Revision int `json:"revision,omitempty"`
}

// readingFields is a Reading without its methods.
type readingFields Reading

// MarshalJSON adds the revision.
func (r Reading) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedReading{readingFields(r), cmp.Or(r.PinnedAt, readingRevision)})
}

// UnmarshalJSON notes an earlier revision. The first was not written down.
func (r *Reading) UnmarshalJSON(data []byte) error {
	var stored storedReading
	err := json.Unmarshal(data, &stored)
	*r = Reading(stored.readingFields)
	if stored.Revision < readingRevision {
		r.PinnedAt = max(stored.Revision, 1)
	}
	return err
}

// Type is one kind of record.
type Type struct {
	Name   string   `json:"name,omitempty"`
	Record string   `json:"record,omitempty"`
	Key    []string `json:"key,omitempty"`
	// Match is empty, or has for each part of Key a pattern whose group is taken from it, or "".
	Match []string `json:"match,omitempty"`
	// ExpectAt is end.count given as a path. Only the start type has it.
	ExpectAt string `json:"expect_at,omitempty"`
}

// Keyed reports whether records are grouped by key. If not, each is a message of its own,
// unless Limit says how many go together.
func (r Reading) Keyed() bool { return len(r.Types[0].Key) > 0 }
