package xmldoc

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Element is the tree of a document that is small enough to hold, such as a schema or a binding file.
// Its methods find names in any namespace, and a nil Element has nothing in it.
type Element struct {
	Name     Name
	Attrs    []Attr
	Children []*Element
	Text     string // all that is directly inside it

	Parent *Element // nil for the root
	// File and Line say where it stands, and Start and End are the offsets of its start tag in the text, as UTF-8.
	File             string
	Line, Start, End int64
}

// ParseFile returns a document's root element. With a fault comes as much as was read, or nil.
func ParseFile(name string, text []byte) (*Element, error) {
	tokens, err := NewReader(bytes.NewReader(text), "")
	if err != nil {
		return nil, err
	}
	document := Element{File: name}
	if err = document.read(tokens); errors.Is(err, io.EOF) {
		err = nil
	}
	if document.Children == nil {
		return nil, err
	}
	document.Children[0].Parent = nil
	return document.Children[0], err
}

// read recurses no deeper than the lexer lets elements nest.
func (e *Element) read(r *Reader) error {
	var text []byte
	for {
		switch token, err := r.Next(); token {
		case Start:
			child := &Element{Name: r.Name, Attrs: slices.Clone(r.Attrs), Parent: e, File: e.File, Line: r.Line()}
			child.Start, child.End = r.tokens.Span()
			e.Children = append(e.Children, child)
			if err := child.read(r); err != nil {
				return err
			}
		case Text:
			text = append(text, r.Text()...)
		default:
			e.Text = string(text)
			return err
		}
	}
}

// Attr returns an attribute's value, or "".
func (e *Element) Attr(name string) string {
	if e != nil {
		for _, a := range e.Attrs {
			if a.Local == name && a.Space != XMLNSNamespace {
				return a.Value
			}
		}
	}
	return ""
}

// Get returns the trimmed value of an attribute that has no namespace, or "".
func (e *Element) Get(name string) string {
	for _, a := range e.Attrs {
		if a.Name == (Name{Local: name}) {
			return strings.TrimSpace(a.Value)
		}
	}
	return ""
}

// Is reports whether the element has a name in a namespace.
func (e *Element) Is(space, local string) bool {
	return e != nil && e.Name.Local == local && e.Name.Space.String() == space
}

// Declared returns the namespace that a prefix has at the element, or "".
func (e *Element) Declared(prefix string) string {
	for ; e != nil; e = e.Parent {
		for _, a := range e.Attrs {
			if declared, ok := a.Declares(); ok && declared == prefix {
				return a.Value
			}
		}
	}
	return ""
}

// Errorf returns an error that starts with the element's file and line.
func (e *Element) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", e.File, e.Line, fmt.Errorf(format, args...))
}

// All returns the elements at a path of children.
func (e *Element) All(path ...string) (found []*Element) {
	if e == nil {
		return nil
	}
	if len(path) == 0 {
		return []*Element{e}
	}
	for _, child := range e.Children {
		if child.Name.Local == path[0] {
			found = append(found, child.All(path[1:]...)...)
		}
	}
	return found
}

// First returns the first element at a path of children, or nil.
func (e *Element) First(path ...string) *Element {
	if found := e.All(path...); found != nil {
		return found[0]
	}
	return nil
}

// Value returns the trimmed text at a path of children.
func (e *Element) Value(path ...string) string {
	if found := e.First(path...); found != nil {
		return strings.TrimSpace(found.Text)
	}
	return ""
}

// Descendants returns the elements of a name at any depth, or all of them for *.
func (e *Element) Descendants(name string) (found []*Element) {
	if e == nil {
		return nil
	}
	for _, child := range e.Children {
		if child.Name.Local == name || name == "*" {
			found = append(found, child)
		}
		found = append(found, child.Descendants(name)...)
	}
	return found
}

// Markup writes elements so that they can be parsed on their own. Each one's text follows its children.
func Markup(elements ...*Element) (string, error) {
	var markup strings.Builder
	out := bufio.NewWriter(&markup)
	w := NewWriter(out)
	for _, e := range elements {
		if err := e.write(w); err != nil {
			return "", err
		}
	}
	err := out.Flush()
	return markup.String(), err
}

func (e *Element) write(w *Writer) error {
	// A namespace that an ancestor declared is declared again where it is used.
	attrs := slices.Clip(e.Attrs)
	for i, a := range append([]Attr{{Name: e.Name}}, e.Attrs...) {
		declaration := Name{XMLNSNamespace, "xmlns", a.Prefix}
		if a.Prefix == "" {
			declaration = Name{Space: XMLNSNamespace, Local: "xmlns"}
		}
		if (i == 0 || a.Prefix != "") && w.bindings.lookup(a.Prefix) != a.Space && !slices.ContainsFunc(attrs, func(b Attr) bool { return b.Name == declaration }) {
			attrs = append(attrs, Attr{declaration, a.Space.String()})
		}
	}
	err := w.Start(e.Name, attrs)
	for i := 0; i < len(e.Children) && err == nil; i++ {
		err = e.Children[i].write(w)
	}
	if err == nil {
		err = w.Text(e.Text)
	}
	if err != nil {
		return err
	}
	return w.End()
}
