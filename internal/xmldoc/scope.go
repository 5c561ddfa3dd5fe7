package xmldoc

// Scope holds the namespace declarations that are in force. Its zero value has only XML's own.
type Scope struct {
	spaces map[string]string
	hidden []hiddenBinding
	depth  int
}

// hiddenBinding is what a prefix stands for again when the element at depth ends.
type hiddenBinding struct {
	prefix, space string
	depth         int
}

// Enter starts an element.
func (s *Scope) Enter() { s.depth++ }

// Bind puts a declaration of the innermost element in force. The default namespace has the empty prefix.
func (s *Scope) Bind(prefix, space string) {
	if s.spaces == nil {
		s.spaces = map[string]string{}
	}
	s.hidden = append(s.hidden, hiddenBinding{prefix, s.spaces[prefix], s.depth})
	s.spaces[prefix] = space
}

// Leave ends the innermost element.
func (s *Scope) Leave() {
	for n := len(s.hidden) - 1; n >= 0 && s.hidden[n].depth == s.depth; n-- {
		if b := s.hidden[n]; b.space == "" {
			delete(s.spaces, b.prefix)
		} else {
			s.spaces[b.prefix] = b.space
		}
		s.hidden = s.hidden[:n]
	}
	s.depth--
}

// Lookup returns the namespace that a prefix stands for, or "".
func (s *Scope) Lookup(prefix string) string {
	switch prefix {
	case "xml":
		return XMLNamespace
	case "xmlns":
		return XMLNSNamespace
	}
	return s.spaces[prefix]
}
