package biztalk

import (
	"cmp"
	"slices"

	"github.com/debatch/debatch/internal/xmldoc"
)

// Declaration is an element, an attribute or a wildcard that a schema allows at some place.
type Declaration struct {
	// Name starts with @ for an attribute, and is * for any element.
	Name string
	// Type is the built-in XSD type of its text, if it has only text.
	Type    string
	Repeats bool

	schema  *Schema
	element *xmldoc.Element
}

// Declaration returns that of the root element.
func (r *Root) Declaration() Declaration {
	return Declaration{Name: r.Name, schema: r.Schema, element: r.element}
}

// reachable returns a schema, and then all that it imports and includes.
func (a *Application) reachable(s *Schema) []*Schema {
	if s.reachable != nil {
		return s.reachable
	}
	all := []*Schema{s}
	for i := 0; i < len(all); i++ {
		for _, n := range all[i].tree.Children {
			if location := n.Attr("schemaLocation"); location != "" {
				if other := a.SchemaAt(all[i].Path, location); other != nil && !slices.Contains(all, other) {
					all = append(all, other)
				}
			}
		}
	}
	s.reachable = all
	return all
}

// global finds a named part of a schema, or of those that it refers to.
func (a *Application) global(s *Schema, kind, qualified string) (*Schema, *xmldoc.Element) {
	for _, other := range a.reachable(s) {
		for _, n := range other.tree.Children {
			if n.Name.Local == kind && n.Attr("name") == local(qualified) {
				return other, n
			}
		}
	}
	return s, nil
}

// maxDerivations ends the walk through types or groups that are defined by each other.
const maxDerivations = 16

// simpleType follows restrictions to a built-in type.
func (a *Application) simpleType(s *Schema, declaration *xmldoc.Element) string {
	name := cmp.Or(declaration.Attr("type"), declaration.First("simpleType", "restriction").Attr("base"))
	for range maxDerivations {
		var named *xmldoc.Element
		if s, named = a.global(s, "simpleType", name); named == nil {
			break
		}
		name = named.First("restriction").Attr("base")
	}
	return local(name)
}

// Children returns what an element may hold.
func (a *Application) Children(d Declaration) []Declaration {
	s, content := d.schema, d.element.First("complexType")
	if content == nil {
		s, content = a.global(s, "complexType", d.element.Attr("type"))
	}
	return a.particles(s, content, false, nil)
}

// particles is given the types and groups that it is within, which it does not enter again.
func (a *Application) particles(s *Schema, parent *xmldoc.Element, repeats bool, within []*xmldoc.Element) (all []Declaration) {
	if parent == nil || slices.Contains(within, parent) {
		return nil
	}
	within = append(within, parent)
	for _, n := range parent.Children {
		repeats := repeats || !slices.Contains([]string{"", "0", "1"}, n.Attr("maxOccurs"))
		switch kind := n.Name.Local; kind {
		case "element", "attribute":
			d := Declaration{Name: cmp.Or(n.Attr("name"), local(n.Attr("ref"))), Repeats: repeats, schema: s, element: n}
			if n.Attr("ref") != "" {
				d.schema, d.element = a.global(s, kind, n.Attr("ref"))
			}
			if d.Type = a.simpleType(d.schema, d.element); kind == "attribute" {
				d.Name = "@" + d.Name
			}
			all = append(all, d)
		case "any":
			all = append(all, Declaration{Name: "*", Repeats: repeats, schema: s})
		case "group", "attributeGroup":
			other, group := a.global(s, kind, n.Attr("ref"))
			all = append(all, a.particles(other, group, repeats, within)...)
		case "extension":
			other, base := a.global(s, "complexType", n.Attr("base"))
			all = append(all, a.particles(other, base, repeats, within)...)
			fallthrough
		case "sequence", "choice", "all", "complexContent", "simpleContent", "restriction":
			all = append(all, a.particles(s, n, repeats, within)...)
		}
	}
	return all
}

// Documents returns the types that messages are likely to have: every root that is not an
// envelope, and that no other document has as a part.
func (a *Application) Documents() (types []MessageType) {
	parts := map[string]bool{}
	for _, s := range a.Schemas {
		if !slices.ContainsFunc(s.Roots, func(r *Root) bool { return r.BodyXPath != "" }) {
			for _, n := range s.tree.Descendants("element") {
				parts[local(n.Attr("ref"))] = true
			}
		}
	}
	for _, s := range a.Schemas {
		for _, r := range s.Roots {
			if r.BodyXPath == "" && (len(s.Roots) == 1 || !parts[r.Name]) {
				types = append(types, r.Type())
			}
		}
	}
	return types
}

// Envelopes returns the roots that have a body.
func (a *Application) Envelopes() (roots []*Root) {
	for _, s := range a.Schemas {
		for _, r := range s.Roots {
			if r.BodyXPath != "" {
				roots = append(roots, r)
			}
		}
	}
	return roots
}
