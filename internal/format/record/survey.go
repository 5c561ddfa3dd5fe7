package record

import (
	"hash/maphash"
	"strings"
)

// The bounds on what a Tally remembers.
const (
	MaxDistinct    = 100_000
	maxSamples     = 3
	maxSampleBytes = 60
)

// Survey is what a file looks like to someone who has yet to write its flow.
type Survey struct {
	Format    string `json:"format"`              // a flow's format
	Encoding  string `json:"encoding,omitempty"`  // set if the flow must state it
	Delimiter string `json:"delimiter,omitempty"` // likewise
	// Candidates are the parts that repeat, the likeliest record first.
	Candidates []Candidate `json:"candidates"`
	Notes      []string    `json:"notes,omitempty"` // anything else worth telling, such as what was left out

	// Standard names the published layout that the file follows. The survey has then settled the flow's record and key.
	Standard string `json:"standard,omitempty"`
	// Unknown says why no record can be told in the file.
	Unknown string `json:"unknown,omitempty"`
	// Guessed means that the layout is only a guess, and so is wrong if the file does not fit it.
	Guessed bool `json:"-"`
}

// Candidate is something that a flow could take as its record.
type Candidate struct {
	Record string `json:"record,omitempty"` // as a flow's record; empty for the rows of a CSV file
	Count  int64  `json:"count"`
	// Keys are the values that could group these records, the likeliest first.
	Keys []CandidateKey `json:"keys,omitempty"`
	// Documents means that each record is whole, as an order with its lines is. Its key should name it, not group it.
	Documents bool `json:"-"`
	// List names the element that holds only these records, if there is one.
	List string `json:"-"`
}

// CandidateKey is something that a flow could take as its key.
type CandidateKey struct {
	Key      string   `json:"key"`     // as a flow's key
	Present  int64    `json:"present"` // how many records have a value for it
	Distinct int64    `json:"distinct"`
	Capped   bool     `json:"capped,omitempty"`  // there are more than Distinct
	Samples  []string `json:"samples,omitempty"` // the file's own text: quote it for a terminal
	Pattern  Pattern  `json:"-"`
}

// IsUnique reports whether each of so many records has a value of its own, as far as they were counted.
func (k CandidateKey) IsUnique(records int64) bool {
	return k.Present == records && (k.Distinct == records || k.Capped)
}

var tallySeed = maphash.MakeSeed()

// Tally counts one key's values in bounded memory, about 20 bytes for each distinct one.
// The zero value is ready to use.
type Tally struct {
	// Limit is how many distinct values are counted; zero is MaxDistinct. It may be lowered at any time.
	Limit int

	present int64
	seen    map[uint64]struct{}
	capped  bool
	samples []string
	numbers numbers
}

// Add counts one record's value, which is already trimmed. An empty value is not counted.
func (t *Tally) Add(value []byte) {
	if len(value) == 0 {
		return
	}
	t.present++
	t.numbers.add(value)
	if t.capped {
		return
	}
	hash := maphash.Bytes(tallySeed, value)
	if _, known := t.seen[hash]; known {
		return
	}
	if len(t.seen) >= MaxDistinct || t.Limit > 0 && len(t.seen) >= t.Limit {
		t.capped = true
		return
	}
	if t.seen == nil {
		t.seen = map[uint64]struct{}{}
	}
	t.seen[hash] = struct{}{}
	if len(t.samples) < maxSamples {
		t.samples = append(t.samples, sample(value))
	}
}

// Distinct is how many different values have been counted.
func (t *Tally) Distinct() int { return len(t.seen) }

// Result gives the counts so far, under the key's name.
func (t *Tally) Result(key string) CandidateKey {
	return CandidateKey{Key: key, Present: t.present, Distinct: int64(len(t.seen)), Capped: t.capped, Samples: t.samples, Pattern: t.numbers.pattern()}
}

func sample(value []byte) string {
	if len(value) <= maxSampleBytes {
		return string(value)
	}
	return strings.ToValidUTF8(string(value[:maxSampleBytes]), "") + "…"
}
