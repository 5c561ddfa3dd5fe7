package schema

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/debatch/debatch/internal/xmldoc"
	"github.com/debatch/debatch/internal/xmldoc/xsd"
)

const bizTalk = "http://schemas.microsoft.com/BizTalk/2003"

// element is an element of an XSD.
type element = xmldoc.Element

// parts returns the children that are XSD's own, but for annotations.
func parts(e *element) []*element {
	return slices.DeleteFunc(slices.Clone(e.Children), func(child *element) bool {
		return child.Name.Space.String() != xsd.Namespace || child.Name.Local == "annotation"
	})
}

// part returns the first of the parts with a name, or nil.
func part(e *element, name string) *element {
	if at := slices.IndexFunc(e.Children, func(child *element) bool { return child.Is(xsd.Namespace, name) }); at >= 0 {
		return e.Children[at]
	}
	return nil
}

// qualifiedName is a name with its namespace.
type qualifiedName struct{ space, local string }

// global names a declaration at the top of a schema.
type global struct {
	kind string // such as element or complexType
	qualifiedName
}

// library is a schema's files, and what they declare.
type library struct {
	*xsd.Set
	globals map[global]*element
}

// literalCharacters matches an attribute in which a tab or line break means itself, where XML would read a space.
var (
	literalCharacters = regexp.MustCompile(`_(?:delimiter|char)\s*=\s*(?:"[^"<]*"|'[^'<]*')`)
	characterEscapes  = strings.NewReplacer("\t", "&#9;", "\r\n", "&#10;", "\n", "&#10;")
)

func load(name string, read func(name string) ([]byte, error)) (l library, err error) {
	l.Set, err = xsd.Load(name, func(name string) ([]byte, error) {
		text, err := read(name)
		return []byte(literalCharacters.ReplaceAllStringFunc(string(text), characterEscapes.Replace)), err
	})
	if err != nil {
		return l, err
	}
	if l.globals = map[global]*element{}; l.Fault != nil {
		return l, l.Fault
	}
	for _, root := range slices.Backward(l.Roots) {
		if !root.Is(xsd.Namespace, "schema") {
			return l, fmt.Errorf("%s is not an XSD: its root element must be xs:schema", root.File)
		}
		if redefine := part(root, "redefine"); redefine != nil {
			return l, redefine.Errorf("xs:redefine is not supported: include a copy of the file with the changes made")
		}
		for _, e := range parts(root) {
			l.globals[global{e.Name.Local, qualifiedName{l.Namespaces[e.File], e.Get("name")}}] = e
		}
	}
	return l, nil
}

// qualified resolves an attribute whose value is a prefixed name.
func (l library) qualified(e *element, attribute string) qualifiedName {
	prefix, local, found := strings.Cut(e.Get(attribute), ":")
	if !found {
		prefix, local = "", prefix
	}
	// A file with no target namespace takes that of the file which includes it.
	if e.Declared(prefix) == "" && l.Files[e.File].Get("targetNamespace") == "" {
		return qualifiedName{l.Namespaces[e.File], local}
	}
	return qualifiedName{e.Declared(prefix), local}
}
