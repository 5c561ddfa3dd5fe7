package json

import (
	"encoding/json"
	"fmt"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/input"
	"github.com/debatch/debatch/internal/format/record"
)

// eofMark is the Ctrl-Z that ends a DOS file.
const eofMark = "\x1a"

// scanner is what the two formats share.
type scanner struct {
	picker
	state
	file  *input.Reader
	event record.Event
	began input.Location // of the latest record
}

// state is all that a scanner remembers. Its JSON is the checkpoint, a stored format.
type state struct {
	At      input.Location `json:"at"`
	Records int64          `json:"records"`
	documentState
}

func (s *scanner) open(src record.Source, reading flow.Reading, checkpoint []byte) (err error) {
	if s.rules, err = compile(reading); err != nil {
		return err
	}
	if len(checkpoint) > 0 {
		if err := json.Unmarshal(checkpoint, &s.state); err != nil {
			return fmt.Errorf("read the checkpoint: %w", err)
		}
	}
	s.file, err = input.NewReader(src, reading.Encoding, s.At)
	return err
}

func (s *scanner) Checkpoint() ([]byte, error) {
	s.At = s.file.At
	return json.Marshal(s.state)
}

func (s *scanner) Position() (line, offset int64) { return s.file.Locate(s.began) }
func (s *scanner) Close() error                   { return s.file.Close() }
