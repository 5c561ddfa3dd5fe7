package xml

import (
	"io"

	"github.com/debatch/debatch/internal/format/record"
)

// maxNodes bounds an outline. Paths that first show up after it is full are left out.
const maxNodes = 5000

// node is all the elements, or all the attributes, at one path.
type node struct {
	name     string // local; an attribute's starts with @
	parent   *node
	depth    int
	children []*node // attributes too, in order of first appearance
	byName   map[string]*node
	follower *node // the sibling that came next the last time, and so is likely to again

	count   int64
	bytes   int64
	repeats bool  // some parent has several
	hasText bool  // that is not white space
	parentN int64 // the parent's count when this was last seen
	tag     int64 // of an attribute: the outline's tags when it was last seen

	surveyed
}

func (n *node) isAttribute() bool { return n.depth > 0 && n.name[0] == '@' }

// pathFrom spells the way from an ancestor to n.
func (n *node) pathFrom(ancestor *node) string {
	switch ancestor {
	case n:
		return "."
	case n.parent:
		return n.name
	}
	return n.parent.pathFrom(ancestor) + "/" + n.name
}

// outline is the tree of a file's paths.
type outline struct {
	document node
	nodes    []*node
	full     bool
	tags     int64  // how many start tags have been visited
	name     []byte // room for an attribute's name
}

// child finds or adds a path. It returns nil for one that is left out.
func (o *outline) child(parent, previous *node, name []byte) *node {
	if parent == nil {
		return nil
	}
	if previous != nil && previous.follower != nil && previous.follower.name == string(name) {
		return previous.follower
	}
	n := parent.byName[string(name)]
	if n == nil {
		if len(o.nodes) == maxNodes {
			o.full = true
			return nil
		}
		if parent.byName == nil {
			parent.byName = map[string]*node{}
		}
		n = &node{name: string(name), parent: parent, depth: parent.depth + 1}
		parent.byName[n.name], parent.children, o.nodes = n, append(parent.children, n), append(o.nodes, n)
	}
	if previous != nil {
		previous.follower = n
	}
	return n
}

// visitor is told of each element and attribute that has a node.
type visitor interface {
	enter(n *node)
	attribute(n *node, raw []byte)
	text(n *node, l *lexer, tok token)
	leave(n *node, size int64)
}

// walk reads a whole file, which may be several documents in a row.
func (o *outline) walk(src record.Source, v visitor) error {
	l, opening, err := openLexer(src, defaultSizes)
	if err != nil {
		return err
	}
	defer l.source.Close()
	var open [record.MaxDepth + 1]struct {
		node, lastChild *node
		start           int64
	}
	open[0].node = &o.document
	var offset int64
	for {
		if l.depth == 0 && l.phase == rootSeen {
			_, err = l.restart(opening.encoding)
		}
		var tok token
		if l.consume(); err == nil {
			tok, err = l.next()
		}
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is the source's failure
			return nil
		} else if err != nil {
			return err
		}
		offset += int64(len(l.held()))
		switch e := &open[l.depth]; tok {
		case startTag:
			parent := &open[l.depth-1]
			e.node, e.lastChild, e.start = o.child(parent.node, parent.lastChild, l.local(l.depth)), nil, offset-int64(len(l.held()))
			if parent.lastChild = e.node; e.node == nil {
				continue
			}
			v.enter(e.node)
			o.visitAttributes(l, e.node, v)
		case endTag:
			if closed := &open[l.depth+1]; closed.node != nil {
				v.leave(closed.node, offset-closed.start)
			}
		case text, cdata:
			if e.node != nil && l.depth > 0 {
				v.text(e.node, l, tok)
			}
		}
	}
}

// visitAttributes visits one attribute of each local name: the one that a key would find.
func (o *outline) visitAttributes(l *lexer, element *node, v visitor) {
	o.tags++
	var n *node
	for _, prefixed := range []bool{false, true} {
		for i := range l.attributes {
			a := &l.attributes[i]
			if prefixed != (a.local != a.name) || l.declares(a) {
				continue
			}
			o.name = append(append(o.name[:0], '@'), l.localOf(a)...)
			if n = o.child(element, n, o.name); n != nil && n.tag != o.tags {
				n.tag = o.tags
				v.attribute(n, l.valueOf(a))
			}
		}
	}
}

// measurer is the visitor that counts.
type measurer struct{}

func (measurer) enter(n *node) {
	n.repeats = n.repeats || n.count > 0 && n.parentN == n.parent.count
	n.count, n.parentN = n.count+1, n.parent.count
}

func (measurer) attribute(n *node, _ []byte) { n.count, n.hasText = n.count+1, true }

func (measurer) text(n *node, l *lexer, _ token) { n.hasText = n.hasText || !isBlank(l.held()) }

func (measurer) leave(n *node, size int64) { n.bytes += size }
