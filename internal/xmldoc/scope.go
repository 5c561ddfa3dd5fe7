package xmldoc

import "unique"

// Namespace is a namespace's name, which takes constant time to compare or hash however long it is.
// The zero value is no namespace.
type Namespace struct{ handle unique.Handle[string] }

// The namespaces that XML and XML Schema define.
var (
	XMLNamespace   = NamespaceOf("http://www.w3.org/XML/1998/namespace")
	XMLNSNamespace = NamespaceOf("http://www.w3.org/2000/xmlns/")
	XSINamespace   = NamespaceOf("http://www.w3.org/2001/XMLSchema-instance")
)

func NamespaceOf(name string) Namespace {
	if name == "" {
		return Namespace{}
	}
	return Namespace{unique.Make(name)}
}

func (n Namespace) IsZero() bool { return n == Namespace{} }

func (n Namespace) String() string {
	if n.IsZero() {
		return ""
	}
	return n.handle.Value()
}

// scope holds the namespace declarations that are in force. Its zero value has only XML's own.
type scope struct {
	spaces map[string]Namespace
	hidden []hiddenBinding
	depth  int
}

// hiddenBinding is what a prefix stands for again when the element at depth ends.
type hiddenBinding struct {
	prefix string
	space  Namespace
	depth  int
}

func (s *scope) enter() { s.depth++ }

// bind puts a declaration of the innermost element in force. The default namespace has the empty prefix.
func (s *scope) bind(prefix string, space Namespace) {
	if s.spaces == nil {
		s.spaces = map[string]Namespace{}
	}
	s.hidden = append(s.hidden, hiddenBinding{prefix, s.spaces[prefix], s.depth})
	s.spaces[prefix] = space
}

func (s *scope) leave() {
	for n := len(s.hidden) - 1; n >= 0 && s.hidden[n].depth == s.depth; n-- {
		if b := s.hidden[n]; b.space.IsZero() {
			delete(s.spaces, b.prefix)
		} else {
			s.spaces[b.prefix] = b.space
		}
		s.hidden = s.hidden[:n]
	}
	s.depth--
}

func (s *scope) lookup(prefix string) Namespace {
	switch prefix {
	case "xml":
		return XMLNamespace
	case "xmlns":
		return XMLNSNamespace
	}
	return s.spaces[prefix]
}
