package xml

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

const (
	maxKnownNames  = 200
	maxListedNames = 30
	// maxExplainedBytes is how much of a bad record is read again to say what it holds.
	maxExplainedBytes = 32 << 10
)

// nameList holds the first distinct names that it is given.
type nameList struct {
	names []string
	known map[string]bool
}

func (n *nameList) add(name []byte) {
	if len(n.names) == maxKnownNames || n.known[string(name)] {
		return
	}
	if n.known == nil {
		n.known = map[string]bool{}
	}
	n.names = append(n.names, string(name))
	n.known[string(name)] = true
}

func (n *nameList) String() string {
	const most = 600
	list := ""
	for i, name := range n.names {
		if i == maxListedNames || len(list) > most {
			return list + ", …"
		}
		if i > 0 {
			list += ", "
		}
		list += quote([]byte(name))
	}
	return list
}

// suggest offers the path in the list that is wanted but for letter case or being
// an attribute, or else one that ends in the same name.
func (n *nameList) suggest(wanted string) string {
	bare := func(path string) string { return strings.ReplaceAll(path, "@", "") }
	last := func(path string) string { return bare(path[strings.LastIndexByte(path, '/')+1:]) }
	for _, part := range []func(string) string{bare, last} {
		i := slices.IndexFunc(n.names, func(name string) bool { return strings.EqualFold(part(name), part(wanted)) })
		if i >= 0 {
			return fmt.Sprintf(" (did you mean %q?)", n.names[i])
		}
	}
	return ""
}

// spelled is a relative path with no prefixes or dots.
func (p *path) spelled() string {
	if p.attribute == "" {
		return strings.Join(p.steps, "/")
	}
	return strings.Join(append(slices.Clip(p.steps), "@"+p.attributeLocal), "/")
}

// explainMissing says why the held record has no value for a lookup.
func (s *scanner) explainMissing(look *lookup, search *search) string {
	remedy := "correct the file or the flow's " + look.option
	if !s.reading.SetAside {
		remedy += ", or use on_bad_record: set_aside"
	}
	found := search.result().Found
	switch {
	case search.outer != nil && found:
		return fmt.Sprintf("the record's %s %q is empty: %s", look.option, look.text, remedy)
	case search.outer != nil:
		return fmt.Sprintf("there is no %s %q before this record: %s", look.option, look.text, remedy)
	}
	paths := s.pathsIn(s.lex.held()[s.current.lead:])
	holds := "it has no attributes or children"
	if len(paths.names) > 0 {
		holds = "it has " + paths.String()
	}
	if found {
		return fmt.Sprintf("the record's %s %q is empty: %s; %s", look.option, look.text, remedy, holds)
	}
	return fmt.Sprintf("the record has no %s %q%s: %s; %s", look.option, look.text, paths.suggest(search.path.spelled()), remedy, holds)
}

// pathsIn lists the attributes and descendants of a record, as keys would name them.
func (s *scanner) pathsIn(element []byte) *nameList {
	paths := &nameList{}
	l := &lexer{sizes: defaultSizes}
	l.buf, l.err, l.prefixes = element[:min(len(element), maxExplainedBytes)], io.EOF, map[string]*prefix{}
	for _, b := range s.lex.bindings {
		start := len(l.uris)
		l.uris = append(l.uris, s.lex.uris[b.start:b.end]...)
		l.bind([]byte(b.prefix.name), start, 0)
	}
	open := []string{""} // by depth from 1, the paths of the open elements, ready for another step
	for {
		tok, err := l.next()
		if err != nil {
			return paths
		}
		if tok != startTag {
			continue
		}
		if l.depth > 1 {
			path := open[l.depth-2] + string(l.local(l.depth))
			paths.add([]byte(path))
			open = append(open[:l.depth-1], path+"/")
		}
		for i := range l.attributes {
			if a := &l.attributes[i]; !l.declares(a) {
				paths.add([]byte(open[l.depth-1] + "@" + string(l.localOf(a))))
			}
		}
	}
}

func (s *scanner) warnings() (warnings []string) {
	if s.Records == 0 && s.lex.translation != nil {
		warnings = append(warnings, "the file has no records")
	} else if s.Records == 0 {
		var wanted []string
		for _, t := range s.types {
			wanted = append(wanted, fmt.Sprintf("%q%s", t.record.text, s.contents.suggest(t.record.spelled())))
		}
		warnings = append(warnings, fmt.Sprintf("the file has no record %s; its elements are %s", strings.Join(wanted, " or "), &s.contents))
	}
	for i, dropped := range s.Dropped {
		if !dropped {
			warnings = append(warnings, fmt.Sprintf("drop %q matches nothing outside the records", s.drop[i].text))
		}
	}
	return append(warnings, s.envelopeWarnings()...)
}
