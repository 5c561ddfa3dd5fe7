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

// bindings hold the namespace declarations that are in force. The zero value has only XML's own.
type bindings struct {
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

func (in *bindings) enter() { in.depth++ }

// bind puts a declaration of the innermost element in force. The default namespace has the empty prefix.
func (in *bindings) bind(prefix string, space Namespace) {
	if in.spaces == nil {
		in.spaces = map[string]Namespace{}
	}
	in.hidden = append(in.hidden, hiddenBinding{prefix, in.spaces[prefix], in.depth})
	in.spaces[prefix] = space
}

func (in *bindings) leave() {
	for n := len(in.hidden) - 1; n >= 0 && in.hidden[n].depth == in.depth; n-- {
		if b := in.hidden[n]; b.space.IsZero() {
			delete(in.spaces, b.prefix)
		} else {
			in.spaces[b.prefix] = b.space
		}
		in.hidden = in.hidden[:n]
	}
	in.depth--
}

func (in *bindings) lookup(prefix string) Namespace {
	switch prefix {
	case "xml":
		return XMLNamespace
	case "xmlns":
		return XMLNSNamespace
	}
	return in.spaces[prefix]
}
