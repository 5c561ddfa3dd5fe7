package tree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/debatch/debatch/internal/xmldoc"
)

// FromXML reads a document as an object whose only member is its root. Two documents give one
// tree only if they differ in nothing but their layout, comments, and which namespace a name is in.
func FromXML(document io.Reader, charset string, keepPrefixes bool) (any, error) {
	tokens, err := xmldoc.NewReader(document, charset)
	if err != nil {
		return nil, err
	}
	r := xmlReader{Reader: tokens, keepPrefixes: keepPrefixes}
	var top content
	if err := r.content(&top, false); !errors.Is(err, io.EOF) {
		return nil, err
	}
	return top.members, nil
}

// xmlReader recurses no deeper than the lexer lets elements nest.
type xmlReader struct {
	*xmldoc.Reader
	keepPrefixes bool
	values       budget
}

const xmlSpace = " \t\r\n"

// content reads up to the end of an element, or returns io.EOF at the end of the document.
// preserve says that xml:space makes all white space text.
func (r *xmlReader) content(c *content, preserve bool) error {
	for {
		token, err := r.Next()
		switch {
		case err != nil:
			return err
		case token == xmldoc.End:
			return nil
		case token == xmldoc.Text:
			c.text = append(c.text, r.Text()...)
			continue
		}
		name := r.Name
		if r.keepPrefixes {
			name = xmldoc.Name{Local: name.String()}
		}
		value, err := r.element(preserve)
		if err != nil {
			return err
		}
		c.addChild(name, value)
	}
}

// element reads the one that has just started.
func (r *xmlReader) element(preserve bool) (any, error) {
	if err := r.values.spend(1 + len(r.Attrs)); err != nil {
		return nil, err
	}
	var nilMark xmldoc.Attr
	for _, a := range r.Attrs {
		if a.Space == xmldoc.XMLNamespace && a.Local == "space" {
			preserve = a.Value == "preserve"
		} else if isNilMark(a) {
			nilMark = a
		}
	}
	object, name := r.attributes(), r.Name
	var c content
	if err := r.content(&c, preserve); err != nil {
		return nil, err
	}
	blank := len(bytes.Trim(c.text, xmlSpace)) == 0
	switch mark := strings.Trim(nilMark.Value, xmlSpace); {
	case mark == "" || mark == "false" || mark == "0":
	case (mark != "true" && mark != "1") || !blank || c.members != nil:
		object = append(object, Member{AttributeMark + nilMark.String(), nilMark.Value})
	case slices.ContainsFunc(object, func(m Member) bool { return m.Value != xmldoc.XSINamespace.String() }):
		return append(object, Member{TextName, nil}), nil
	default:
		return nil, nil
	}
	switch {
	case c.members != nil:
		if err := c.checkNames(); err != nil {
			return nil, fmt.Errorf("line %d: <%s> %w", r.Line(), name, err)
		}
		return c.object(object, preserve || !blank), nil
	case object == nil:
		return string(c.text), nil
	case len(c.text) == 0 || blank && !preserve && bytes.ContainsRune(c.text, '\n'):
		return object, nil // the tags of an empty element may be on two lines
	}
	return append(object, Member{TextName, string(c.text)}), nil
}

func isNilMark(a xmldoc.Attr) bool { return a.Space == xmldoc.XSINamespace && a.Local == "nil" }

// attributes leaves out xsi:nil and, unless prefixes are kept, what is only about namespaces and schemas.
func (r *xmlReader) attributes() (object Object) {
	kept := slices.DeleteFunc(r.Attrs, func(a xmldoc.Attr) bool {
		return isNilMark(a) || !r.keepPrefixes && (a.Space == xmldoc.XMLNSNamespace || a.Space == xmldoc.XSINamespace && a.Local != "type")
	})
	var uses map[string]int
	if slices.ContainsFunc(kept, func(a xmldoc.Attr) bool { return a.Prefix != "" }) {
		uses = make(map[string]int, len(kept))
		for _, a := range kept {
			uses[a.Local]++
		}
	}
	for _, a := range kept {
		name := a.Local
		if r.keepPrefixes || uses[name] > 1 {
			name = a.String()
		}
		object = append(object, Member{AttributeMark + name, a.Value})
	}
	return object
}
