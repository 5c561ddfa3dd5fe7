package repair

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"github.com/debatch/debatch/internal/format/input"
	"github.com/debatch/debatch/internal/format/record"
	"github.com/debatch/debatch/internal/format/tree"
	"github.com/debatch/debatch/internal/step/mediatype"
	"github.com/debatch/debatch/internal/step/whole"
)

// place is all that two documents, the old and the new, have at one path of names.
type place struct {
	name     string
	children []*place
	byName   map[string]*place
	// count is how many elements or items each has here, and values are their texts.
	count  [2]int64
	values [2][]string
	// words means that the documents are no trees, and that values has all their words.
	// Then longer means that the new one has more lines.
	words, longer bool
}

// The indexes of the two documents.
const was, now = 0, 1

// compare lays two documents over each other. It returns nil if one is lost, or too big to hold.
func compare(documents [2]record.Source, mediaTypes [2]string) (*place, error) {
	var texts [2][]byte
	for i, document := range documents {
		if document.Open == nil {
			return nil, nil
		}
		text, err := input.Head(document, whole.MaxBytes+1)
		if err != nil || len(text) > whole.MaxBytes {
			return nil, err
		}
		texts[i] = text
	}
	root := &place{}
	if root.addTree(was, texts[was], mediaTypes[was]) && root.addTree(now, texts[now], mediaTypes[now]) {
		return root, nil
	}
	root = &place{words: true, longer: lineEnds(texts[now]) > lineEnds(texts[was])}
	for i, text := range texts {
		text, _ = whole.Text(text, mediaTypes[i]) // an unknown charset leaves the bytes as they are
		root.values[i] = word.FindAllString(string(text), -1)
	}
	return root, nil
}

func lineEnds(text []byte) int { return bytes.Count(bytes.TrimSpace(text), []byte("\n")) }

var word = regexp.MustCompile(`-?[\pL\pN]+(?:[._-][\pL\pN]+)*`)

// addTree reports false if a document is not XML, JSON or JSON Lines.
func (p *place) addTree(side int, document []byte, mediaType string) bool {
	if value, err := tree.FromXML(bytes.NewReader(document), mediatype.Charset(mediaType), false); err == nil {
		p.add(side, value)
		return true
	}
	text, _ := whole.Text(document, mediaType) // as in compare
	if value, fault := tree.FromJSON(text); fault == nil {
		p.add(side, value)
		return true
	}
	for _, line := range tree.Lines(text) {
		value, fault := tree.FromJSON(line)
		if fault != nil {
			return false
		}
		p.add(side, value)
	}
	return true
}

func (p *place) add(side int, value any) {
	for _, item := range tree.AsArray(value) {
		p.count[side]++
		p.addContent(side, item)
	}
}

func (p *place) addContent(side int, value any) {
	switch value := value.(type) {
	case tree.Object:
		for _, member := range value {
			if member.Name == tree.TextName {
				p.addContent(side, member.Value)
			} else if member.Name != tree.OrderName {
				p.child(member.Name).add(side, member.Value)
			}
		}
	case []any:
		for _, item := range value {
			p.addContent(side, item)
		}
	case nil:
		p.values[side] = append(p.values[side], "")
	default:
		p.values[side] = append(p.values[side], strings.TrimSpace(fmt.Sprint(value)))
	}
}

func (p *place) child(name string) *place {
	if p.byName == nil {
		p.byName = map[string]*place{}
	}
	if p.byName[name] == nil {
		p.byName[name] = &place{name: lastName(name)}
		p.children = append(p.children, p.byName[name])
	}
	return p.byName[name]
}

// walk visits a place and, if visit returns true, those within it.
func (p *place) walk(visit func(*place) bool) {
	if visit(p) {
		for _, child := range p.children {
			child.walk(visit)
		}
	}
}

// beyond lists the values that one document has here more often than the other.
func (p *place) beyond(side int) (values []string) {
	others := map[string]int{}
	for _, value := range p.values[1-side] {
		others[value]++
	}
	for _, value := range p.values[side] {
		if others[value]--; others[value] < 0 {
			values = append(values, value)
		}
	}
	return values
}

var (
	predicate = regexp.MustCompile(`\[[^\]]*\]|/text\(\)$`)
	notName   = regexp.MustCompile(`^.*[/:]|_x[0-9A-F]{4}_|[^\pL\pN]`)
)

// lastName is the end of a path, without what changes from one format to another.
func lastName(path string) string {
	return strings.ToLower(notName.ReplaceAllString(predicate.ReplaceAllString(path, ""), ""))
}
