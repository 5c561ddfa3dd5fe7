package importer

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/debatch/debatch/internal/biztalk"
)

// kind is the messages of one type that stand at one place in a flow's files.
type kind struct {
	// record is that place, and name is the flow's type for it.
	record, name string
	// envelopes are those that it is within, outermost first.
	envelopes []envelope
	// Its type as it comes, and after any inbound map. One that no schema describes has no name.
	received, published biztalk.MessageType
	inbound             *biztalk.Transform
	// refused means that BizTalk would suspend it. No route takes it.
	refused bool
	// promotions are its properties, once its inbound map is known. Where two have one name, the first counts.
	promotions []promoted
	// namesake means that another kind differs from it only in its namespace.
	namesake bool
}

type envelope struct {
	root *biztalk.Root
	// parent is the path to the body that it is in, if any.
	parent string
}

const anyRoot = "/*"

func newKind(record string, t biztalk.MessageType, envelopes []envelope) *kind {
	return &kind{record: record, envelopes: envelopes, received: t, published: t}
}

func received(k *kind) biztalk.MessageType { return k.received }

// readXML finds the kinds of message that an XML disassembler gives. One that names no schemas
// knows all of the application's.
func (b *flowBuilder) readXML(e *entry, c biztalk.Component) {
	envelopes, _ := b.schemas(c, "EnvelopeSpecNames")
	named, _ := b.schemas(c, "DocumentSpecNames")
	var documents []biztalk.MessageType
	for _, root := range named {
		if root.BodyXPath == "" {
			documents = append(documents, root.Type())
		} else {
			envelopes = append(envelopes, root)
		}
	}
	lenient := c.Settings.IsTrue("AllowUnrecognizedMessage")
	listed := documents != nil
	if !listed {
		documents = b.knownTypes()
		if !lenient && len(b.app.Documents()) == 0 {
			lenient = true
			b.withoutSchemas()
		}
	}
	x := xmlReader{flowBuilder: b, documents: documents, envelopes: envelopes, listed: listed, lenient: lenient}
	if len(c.List("EnvelopeSpecNames")) == 0 {
		if len(c.List("DocumentSpecNames")) == 0 && b.promotes {
			x.envelopes = b.app.Envelopes()
		}
		x.add("", documents, nil)
	}
	for _, root := range x.envelopes {
		isInner := func(outer *biztalk.Root) bool { return slices.Contains(x.bodyNames(outer), root.Name) && outer != root }
		if len(c.List("EnvelopeSpecNames")) == 0 || !slices.ContainsFunc(x.envelopes, isInner) {
			x.open("", root, nil)
		}
	}
	switch {
	case b.kinds == nil || lenient && b.Message == "":
		b.kinds = append(b.kinds, &kind{record: anyRoot})
	case lenient:
		e.add(changed, "A file whose root element is unknown is rejected, although unrecognized messages were allowed.")
		fallthrough
	default:
		b.OnEmpty = "reject"
	}
	b.nameKinds()
	if c.Settings.IsTrue("ValidateDocument") {
		b.validateEach(e, c)
	}
}

func (b *flowBuilder) withoutSchemas() {
	if absent := b.absentSchemas(); len(absent) > 0 && b.promotes {
		b.hold(b.entry.todo("schemas", "the application's schemas were not found, and one may be an envelope",
			"Put their `.xsd` files in the folder, and import again. If no file is to be debatched, you can remove the step instead."))
		return
	}
	b.entry.add(changed, "The folder has no schemas, so any XML is taken, and none is debatched. If an envelope schema applies, add it and import again.")
}

// knownTypes are those of the folder's schemas, and any others that the ports' maps and filters name.
func (b *flowBuilder) knownTypes() []biztalk.MessageType {
	types, mapNames := b.app.Documents(), slices.Clone(b.port.Maps)
	for _, s := range b.subscribers {
		if s.port != nil {
			mapNames = append(mapNames, s.port.Maps...)
		}
		for _, statement := range slices.Concat(s.filter...) {
			if statement.Property == messageType && statement.Value != "" {
				types = append(types, b.app.Type(statement.Value))
			}
		}
	}
	for _, name := range mapNames {
		types = append(types, b.transform(name).Source)
	}
	return slices.DeleteFunc(types, func(t biztalk.MessageType) bool {
		return len(biztalk.Steps("/"+t.Name)) != 1 || t.Root != nil && t.Root.BodyXPath != ""
	})
}

type xmlReader struct {
	*flowBuilder
	documents []biztalk.MessageType
	envelopes []*biztalk.Root
	// listed means that the pipeline names its documents, and lenient that it takes others too.
	listed, lenient bool
}

func (x xmlReader) add(parent string, types []biztalk.MessageType, envelopes []envelope) {
	for _, t := range types {
		k := newKind(parent+"/"+t.Name, t, envelopes)
		if slices.ContainsFunc(x.kinds, func(other *kind) bool { return other.record == k.record && other.received.Is(t) }) {
			continue
		}
		x.kinds = append(x.kinds, k)
		if t.Root != nil {
			x.schemaEntry(t.Root.Schema).add(carried, "Flows know its messages by their root element.")
		}
	}
}

// bodyNames returns the elements that an envelope's body may hold, with * for any.
func (x xmlReader) bodyNames(root *biztalk.Root) (names []string) {
	steps, body := biztalk.Steps(root.BodyXPath), root.Declaration()
	for _, name := range steps[min(1, len(steps)):] {
		children := x.app.Children(body)
		i := slices.IndexFunc(children, func(d biztalk.Declaration) bool { return d.Name == name })
		if i < 0 {
			return []string{"*"}
		}
		body = children[i]
	}
	for _, child := range x.app.Children(body) {
		if !strings.HasPrefix(child.Name, "@") {
			names = append(names, child.Name)
		}
	}
	if names == nil {
		return []string{"*"}
	}
	return names
}

// open adds the kinds in an envelope's body.
func (x xmlReader) open(parent string, root *biztalk.Root, outer []envelope) {
	e, steps := x.schemaEntry(root.Schema), biztalk.Steps(root.BodyXPath)
	if steps == nil {
		x.hold(e.todo("envelope", "the body XPath of envelope "+code(root.Name)+" is not a plain path",
			"It is %s. Give flow %s a `record` for its children.", code(root.BodyXPath), code(x.name)))
		return
	}
	body, within := parent+"/"+strings.Join(steps, "/"), append(slices.Clone(outer), envelope{root, parent})
	x.Message, x.Envelope = "record", "none"
	e.add(carried, "Flow %s makes a message of each element in %s, without the envelope.", code(x.name), code(body))
	e.add(changed, "An envelope with no messages is rejected, as is any file with no known record. `on_empty: accept` takes both.")
	nests := false
	for _, name := range x.bodyNames(root) {
		inner := slices.IndexFunc(x.envelopes, func(r *biztalk.Root) bool {
			return r.Name == name && !slices.ContainsFunc(within, func(e envelope) bool { return e.root == r })
		})
		types := slices.DeleteFunc(slices.Clone(x.documents), func(t biztalk.MessageType) bool { return name != "*" && t.Name != name })
		switch {
		case inner >= 0:
			nests = true
			x.open(body, x.envelopes[inner], within)
		case len(types) == 0 && name != "*" && !x.listed:
			x.add(body, []biztalk.MessageType{{Name: name, AnyNamespace: true}}, within)
		default:
			x.add(body, types, within)
		}
	}
	if nests {
		e.add(changed, "An unknown element beside an inner envelope is left out, with a warning.")
	} else if !slices.ContainsFunc(x.kinds, func(k *kind) bool { return k.record == body+anyRoot }) {
		x.kinds = append(x.kinds, &kind{record: body + anyRoot, envelopes: within, refused: !x.lenient})
	}
}

// nameKinds gives each record a type. The first type that matches an element is its own, so those
// that match any go last. Those in envelopes get the plain names.
func (b *flowBuilder) nameKinds() {
	rank := func(k *kind) int {
		if k.received.Name == "" {
			return 1
		}
		return -len(k.envelopes)
	}
	slices.SortStableFunc(b.kinds, func(k, other *kind) int { return rank(k) - rank(other) })
	taken := newNames()
	for i, k := range b.kinds {
		if first := slices.IndexFunc(b.kinds[:i], func(other *kind) bool { return other.record == k.record }); first >= 0 {
			k.name, k.namesake, b.kinds[first].namesake = b.kinds[first].name, true, true
		} else {
			k.name = taken.take(cmp.Or(k.received.Name, "unknown"), "-")
		}
	}
}

func (b *flowBuilder) setRecords() {
	if b.Format != "" {
		return
	}
	for _, k := range b.kinds {
		if !slices.ContainsFunc(b.Types, func(t yaml.MapItem) bool { return t.Key == k.name }) {
			b.Types = append(b.Types, yaml.MapItem{Key: k.name, Value: recordType(k.record)})
		}
	}
	if len(b.Types) > 1 {
		return
	}
	if b.Types = nil; b.kinds[0].record != anyRoot {
		b.Record = b.kinds[0].record
	}
}

// only returns the condition that tells some kinds from the others among which they stand.
func (b *flowBuilder) only(chosen, among []*kind) string {
	others := slices.DeleteFunc(slices.Clone(among), func(k *kind) bool { return slices.Contains(chosen, k) })
	if len(others) == 0 {
		return always
	}
	var plain, tests []string
	for _, k := range chosen {
		if !k.namesake {
			plain = append(plain, k.name)
			continue
		}
		test := b.field("namespace", "namespace-uri()") + " == " + strconv.Quote(k.received.Namespace)
		if slices.ContainsFunc(b.kinds, func(other *kind) bool { return other.name != k.name }) {
			test = both(typeIn([]string{k.name}, false), test)
		}
		tests = append(tests, test)
	}
	if len(others) < len(chosen) && !slices.ContainsFunc(others, func(k *kind) bool { return k.namesake }) {
		var excluded []string
		for _, k := range others {
			excluded = append(excluded, k.name)
		}
		return typeIn(excluded, true)
	}
	if plain != nil {
		tests = append(tests, typeIn(plain, false))
	}
	return either(tests...)
}

func typeIn(names []string, negated bool) string {
	switch list := `"` + strings.Join(names, `", "`) + `"`; {
	case len(names) == 1 && negated:
		return "type != " + list
	case len(names) == 1:
		return "type == " + list
	case negated:
		return "type not in [" + list + "]"
	default:
		return "type in [" + list + "]"
	}
}

// stepsFor returns the step that each kind needs, if any, on condition that a message is of a kind that needs it.
func (b *flowBuilder) stepsFor(kinds []*kind, stepOf func(*kind) step) (steps []step) {
	among := slices.DeleteFunc(slices.Clone(kinds), func(k *kind) bool { return k.refused })
	needs := map[step][]*kind{}
	for _, k := range among {
		s := stepOf(k)
		if needs[s] == nil && s != (step{}) {
			steps = append(steps, s)
		}
		needs[s] = append(needs[s], k)
	}
	for i, s := range steps {
		steps[i].When = written(b.only(needs[s], among))
	}
	return steps
}
