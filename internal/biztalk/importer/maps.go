package importer

import (
	"slices"
	"strings"

	"github.com/debatch/debatch/internal/biztalk"
)

func (im *importer) transform(name string) *biztalk.Transform {
	if im.transforms[name] == nil {
		im.transforms[name] = im.app.Transform(name)
	}
	return im.transforms[name]
}

func (im *importer) mapEntry(t *biztalk.Transform) *entry {
	if t.File != nil {
		return im.report.file("Map", t.File.Path)
	}
	return im.report.entry("Map", t.Name)
}

// addInboundMaps adds a step for each of the port's maps, and changes the type of what they take.
func (b *flowBuilder) addInboundMaps() {
	chosen, steps := b.portMaps(b.port.Maps, b.report.entry("Receive port", b.port.Name), b.kinds, received)
	b.Steps = append(b.Steps, steps...)
	if slices.ContainsFunc(steps, func(s step) bool { return s.Todo != "" }) {
		b.entry.add(left, "Its port, %s, needs a map that is left for you.", code(b.port.Name))
	}
	var unmapped []string
	for _, k := range b.kinds {
		if t := chosen[k]; t != nil {
			k.inbound, k.published = t, t.Target
		} else if !k.refused {
			unmapped = append(unmapped, k.name)
		}
	}
	if len(chosen) > 0 && unmapped != nil {
		b.entry.add(carried, "As in BizTalk, the types that none of the port's maps takes pass unchanged: %s.", codes(distinct(unmapped, "")))
	}
}

// outboundMaps returns the steps of a send port's maps, and the type of each kind after them.
func (b *flowBuilder) outboundMaps(p *biztalk.SendPort, e *entry, kinds []*kind) (typeOf func(*kind) biztalk.MessageType, steps []step) {
	chosen, steps := b.portMaps(p.Maps, e, kinds, func(k *kind) biztalk.MessageType { return k.published })
	return func(k *kind) biztalk.MessageType {
		if t := chosen[k]; t != nil {
			return t.Target
		}
		return k.published
	}, steps
}

// portMaps chooses for each kind the first map that takes its type, as BizTalk does. Where a map's
// source or a kind's type is unknown, the map may be the one, so the kind is held.
func (b *flowBuilder) portMaps(names []string, port *entry, kinds []*kind, typeOf func(*kind) biztalk.MessageType) (map[*kind]*biztalk.Transform, []step) {
	chosen := map[*kind]*biztalk.Transform{}
	steps := b.stepsFor(kinds, func(k *kind) step {
		i := slices.IndexFunc(names, func(name string) bool { return b.transform(name).Source.Is(typeOf(k)) })
		if i < 0 {
			return step{}
		}
		chosen[k] = b.transform(names[i])
		return b.mapStep(chosen[k], port)
	})
	for _, name := range names {
		t := b.transform(name)
		steps = append(steps, b.stepsFor(kinds, func(k *kind) step {
			unknownType := typeOf(k).Name == "" && (b.opaque || k.inbound != nil)
			if chosen[k] != nil && chosen[k].Name != "" || t.Source.Name != "" && !unknownType {
				return step{}
			}
			chosen[k] = &biztalk.Transform{}
			if s := b.mapStep(t, port); s.Todo != "" {
				return s
			}
			return b.mapEntry(t).todo(biztalk.ShortName(t.Name), "it is not known which messages map "+code(biztalk.ShortName(t.Name))+" takes",
				"Make the step %s, with a `when` if it takes only some.", code("xslt: "+b.stylesheets[t].name))
		})...)
	}
	return chosen, steps
}

const howToGetXSLT = "In Visual Studio, right-click the `.btm` and choose Validate Map: the Output window names the XSLT that it writes. " +
	"Save that beside the map as %s, and import again. Or build the project first, which leaves the XSLT in a `.btm.cs` file. " +
	"To mend this config instead, put the stylesheet in its folder and make the step an `xslt`."

// mapStep returns the step that runs a map, or else a todo of the same name.
func (im *importer) mapStep(t *biztalk.Transform, port *entry) step {
	e, name := im.mapEntry(t), biztalk.ShortName(t.Name)
	e.add(carried, "Used by %s %s.", strings.ToLower(port.kind), code(port.name))
	s := im.stylesheetStep(t, e, name)
	if s.Todo != "" {
		port.add(left, "It needs the map %s, which has an entry here.", code(name))
	}
	return s
}

func (im *importer) stylesheetStep(t *biztalk.Transform, e *entry, name string) step {
	for _, end := range []biztalk.MessageType{t.Source, t.Target} {
		if end.Root != nil {
			im.schemaEntry(end.Root.Schema).add(unused, "Only a map names it, and a stylesheet needs no schema.")
		}
	}
	if t.XSLT == "" {
		stem := name
		if t.File == nil {
			e.add(left, "Its `.btm` was not found either. %s", howToFind(t.Name, ".btm"))
		} else {
			stem = biztalk.Stem(t.File.Path)
		}
		if t.Scripts > 0 {
			e.add(left, "It has scripting functoids. Any C# in them will have to be rewritten.")
		} else if t.Functoids > 0 {
			e.add(left, "It has functoids. Most kinds become C# in the XSLT, which will have to be rewritten in XPath.")
		}
		return e.todo(name, "map "+code(name)+" has no XSLT", howToGetXSLT, code(stem+".xsl"))
	}
	copied := im.copyStylesheet(t)
	s := step{Name: name, XSLT: copied.name}
	if t.Compiled {
		e.add(carried, "Its XSLT is that of the last build, from %s. If the map has changed since, build it and import again.", code(t.XSLTFrom))
	}
	outcome, replace := left, "Mend "+code(copied.name)+", and make the step "+code("xslt: "+copied.name)+"."
	if err := im.checkStep(s); err != nil {
		s = e.todo(name, "the XSLT of map "+code(name)+" cannot run as it is", "%s. %s", code(err.Error()), replace)
	} else if !copied.hadSecret {
		outcome = carried
		e.add(carried, "It is the step %s.", code("xslt: "+copied.name))
	}
	if copied.hadSecret {
		s = e.todo(name, "the XSLT of map "+code(name)+" has a password, which was not copied", "The copy has `%s` in its place. %s", removed, replace)
	}
	if !t.Compiled {
		im.report.file("Stylesheet", t.XSLTFrom).add(outcome, "The XSLT of map %s, which has an entry here. Its copy is %s.", code(name), code(copied.name))
	}
	return s
}
