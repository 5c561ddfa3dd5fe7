package xml

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/debatch/debatch/internal/format/record"
)

const checkpointVersion = 1

// progress is what a scanner has learned so far.
type progress struct {
	Encoding string      `json:"encoding,omitempty"`
	Records  int64       `json:"records"` // bad ones too
	Stated   statedCount `json:"stated,omitzero"`
	Number   value       `json:"number,omitzero"`
	Dropped  []bool      `json:"dropped,omitempty"` // which of the drop paths have matched
	// Parents counts the elements outside records: see countOf.
	Parents map[string]*parentCount `json:"parents,omitempty"`
	// Outer has a value for each of plan.outer, for the document and then for each open element.
	Outer []value `json:"outer,omitempty"`
	// Groups are those that are open, outermost first.
	Groups []group `json:"groups,omitempty"`
	// KeyDepth and KeyByHead say where the latest records' keys are read from: see keyDepth.
	KeyDepth  int  `json:"key_depth,omitempty"`
	KeyByHead bool `json:"key_by_head,omitempty"`
	LastType  int  `json:"last_type,omitempty"`
	// Deepest is the depth of the deepest element that has held a record.
	Deepest int `json:"deepest,omitempty"`
	// Headless says that a record had no key before it, and Standard that there was one of standardHeaders.
	Headless bool `json:"headless,omitempty"`
	Standard bool `json:"standard,omitempty"`
	// Defaults has the default namespace in each open element, if records leave their envelope.
	Defaults []string `json:"defaults,omitempty"`
	// These are for a file with many roots.
	InDocument     bool  `json:"in_document,omitempty"`
	EmptyDocuments int64 `json:"empty_documents,omitempty"`
}

// checkpoint is a stored format. It is taken after a record, when no envelope is pending
// and every open element is a scope.
type checkpoint struct {
	Version int `json:"version"`
	progress
	At       location       `json:"at"`
	Phase    phase          `json:"phase"`
	Section  section        `json:"section,omitempty"`
	Open     []string       `json:"open,omitempty"`
	Bindings []savedBinding `json:"bindings,omitempty"`
}

type savedBinding struct {
	Depth  int    `json:"depth"`
	Prefix string `json:"prefix"`
	URI    string `json:"uri"`
}

func (s *scanner) Checkpoint() ([]byte, error) {
	if s.given == 0 || s.events[s.given-1].Kind < record.Record {
		return nil, errors.New("a checkpoint can only follow a record")
	}
	l := s.lex
	c := checkpoint{Version: checkpointVersion, progress: s.progress, At: l.position(l.pos), Phase: l.phase, Section: l.section}
	for depth := 1; depth <= l.depth; depth++ {
		c.Open = append(c.Open, string(l.name(depth)))
	}
	for _, b := range l.bindings {
		c.Bindings = append(c.Bindings, savedBinding{Depth: b.depth, Prefix: b.prefix.name, URI: string(l.uris[b.start:b.end])})
	}
	return json.Marshal(c)
}

func (s *scanner) restore(src record.Source, saved []byte, size sizes) error {
	var c checkpoint
	if err := json.Unmarshal(saved, &c); err != nil {
		return fmt.Errorf("read the XML checkpoint: %w", err)
	}
	if c.Version != checkpointVersion {
		return fmt.Errorf("the XML checkpoint has version %d, and this release reads %d: upgrade debatch", c.Version, checkpointVersion)
	}
	if len(c.Open) > record.MaxDepth || int(c.Section) >= len(sections) || len(c.Dropped) != len(s.drop) || s.seesDefaults && len(c.Defaults) < len(c.Open) ||
		!s.whole && len(c.Outer) != (len(c.Open)+1)*len(s.outer) {
		return errors.New("the XML checkpoint is damaged, or was taken under other reading options")
	}
	l, err := newLexer(src, c.Encoding, c.At, size)
	if err != nil {
		return err
	}
	l.phase, l.section = c.Phase, c.Section
	for _, name := range c.Open {
		l.push([]byte(name), strings.IndexByte(name, ':')+1)
	}
	for _, b := range c.Bindings {
		start := len(l.uris)
		l.uris = append(l.uris, b.URI...)
		l.bind([]byte(b.Prefix), start, b.Depth)
	}
	c.Outer = append(s.Outer[:0], c.Outer...)
	s.lex, s.progress, s.envelope.opened = l, c.progress, l.depth
	return nil
}
