package chunk

import (
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/debatch/debatch/internal/flow"
)

// node is an element of a generated file: a record, or anything else with its children.
type node struct {
	open, close string
	children    []*node

	record  bool
	typ     int
	key     string // empty makes it a bad record, if the flow has a key
	message int    // its ordinal, or -1 if it is bad
}

// model says what a file's messages are, straight from the definition.
type model struct {
	reading flow.Reading
	root    *node
	entries []Entry
	bad     []string
	records int64
}

func drawModel(t *rapid.T) *model {
	m := &model{reading: flow.Reading{Format: flow.XML, SetAside: true, Duplicates: 1, Options: []byte(`{"copy":["Note","Group"]}`), Types: []flow.Type{
		{Name: "order", Record: "Order", ExpectAt: "@n"},
		{Name: "payment", Record: "Payment"},
	}}}
	if rapid.IntRange(0, 4).Draw(t, "keyed") > 0 {
		m.reading.Types[0].Key, m.reading.Types[1].Key = []string{"@k"}, []string{"@k"}
	}
	m.root = m.drawParent(t, 0)
	m.root.open, m.root.close = declaration+"<!--first-->"+m.root.open, m.root.close+"<!--last-->"
	return m
}

func (m *model) drawParent(t *rapid.T, depth int) *node {
	parent := &node{open: fmt.Sprintf(`<Group at="%d">`, m.records), close: "</Group>"}
	for range rapid.IntRange(0, 7).Draw(t, "children") {
		// Some texts are longer than a small segment can hold.
		text := strings.Repeat("é", rapid.SampledFrom([]int{0, 1, 3, 20, 60, 900}).Draw(t, "length"))
		switch kind := rapid.IntRange(0, 5).Draw(t, "kind"); {
		case kind == 5:
			parent.children = append(parent.children, &node{open: fmt.Sprint("<Note>", m.records, text), close: "</Note>"})
		case kind >= 3 && depth < 3:
			parent.children = append(parent.children, m.drawParent(t, depth+1))
		default:
			parent.children = append(parent.children, m.drawRecord(t, text))
		}
	}
	return parent
}

func (m *model) drawRecord(t *rapid.T, text string) *node {
	m.records++
	n := &node{record: true, typ: rapid.IntRange(0, 1).Draw(t, "type"), message: -1}
	if m.reading.Keyed() {
		n.key = rapid.SampledFrom([]string{"a", "A", "b", "c", "07", "7", ""}).Draw(t, "key")
	}
	name := m.reading.Types[n.typ].Record
	n.open, n.close = fmt.Sprintf(`<%s k="%s" n="%d">%s`, name, n.key, m.records, text), "</"+name+">"

	if m.reading.Keyed() {
		if n.key == "" {
			m.bad = append(m.bad, n.open+n.close)
			return n
		}
		n.message = slices.IndexFunc(m.entries, func(e Entry) bool { return e.Type == n.typ && e.Key == n.key })
	}
	if n.message < 0 {
		n.message = len(m.entries)
		m.entries = append(m.entries, Entry{Ordinal: n.message, Key: n.key, Type: n.typ})
		if n.typ == 0 {
			m.entries[n.message].Expect = m.records
		}
	}
	m.entries[n.message].Records++
	return n
}

func (n *node) holds(wanted func(*node) bool) bool {
	return n.record && wanted(n) || slices.ContainsFunc(n.children, func(child *node) bool { return child.holds(wanted) })
}

func anyRecord(*node) bool { return true }

// text leaves out the records that are not wanted, and the ancestors that held only those.
func (n *node) text(wanted func(*node) bool) string {
	if n.holds(anyRecord) && !n.holds(wanted) {
		return ""
	}
	text := n.open
	for _, child := range n.children {
		text += child.text(wanted)
	}
	return text + n.close
}

func (m *model) file() string { return m.root.text(anyRecord) }

func (m *model) document(ordinal int) string {
	return m.root.text(func(n *node) bool { return n.message == ordinal })
}
