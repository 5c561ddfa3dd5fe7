package importer

import (
	"slices"
	"strings"

	"github.com/debatch/debatch/internal/biztalk"
	"github.com/debatch/debatch/internal/format/record"
)

// reservedFields are the words of conditions and of placeholders.
var reservedFields = strings.Fields(`key type source records flow route batch id sequence convoy
	and or not in matches contains startsWith endsWith let if else true false nil float date`)

// promoted is a property that the messages of some kind have.
type promoted struct {
	biztalk.Promotion
	schema *biztalk.Schema
	// place is empty if a field cannot read the value.
	place string
}

func (b *flowBuilder) findPromotions() {
	for _, k := range b.kinds {
		if b.promotes {
			k.promotions = b.promotionsOf(k)
		}
	}
}

func (b *flowBuilder) promotionsOf(k *kind) (all []promoted) {
	add := func(root *biztalk.Root, place func(steps []string) string) {
		if root == nil {
			return
		}
		for _, p := range root.Promotions {
			all = append(all, promoted{p, root.Schema, place(biztalk.Steps(p.XPath))})
		}
		if root.Distinguished > 0 {
			b.schemaEntry(root.Schema).add(changed, "Its distinguished fields are left out, since only orchestrations read them.")
		}
	}
	if k.inbound != nil {
		// Fields are read before any step, so a map's result can only give what it copies.
		add(k.published.Root, func(steps []string) string { return inRecord(k.inbound.Origin(steps)) })
	}
	add(k.received.Root, inRecord)
	for _, e := range slices.Backward(k.envelopes) {
		add(e.root, func(steps []string) string {
			if steps == nil {
				return ""
			}
			return e.parent + "/" + strings.Join(steps, "/")
		})
	}
	return all
}

func inRecord(steps []string) string {
	if len(steps) == 1 {
		return "."
	}
	return strings.Join(steps[min(1, len(steps)):], "/")
}

// field returns the name of the field at a place, which it adds if need be.
func (b *flowBuilder) field(name, place string) string {
	key := [2]string{name, place}
	if b.fieldOf[key] == "" {
		b.fieldOf[key] = b.fieldNames.take(name, "_")
		b.Fields[b.fieldOf[key]] = place
	}
	return b.fieldOf[key]
}

// promote returns the field of a property that has a place.
func (b *flowBuilder) promote(p promoted) string {
	name, e := b.field(p.Name, p.place), b.schemaEntry(p.schema)
	e.add(carried, "Its property %s is the field %s.", code(p.Name), code(name))
	if strings.HasPrefix(p.place, "/") {
		e.add(changed, "%s is empty for the messages that come before it in the file.", code(name))
	}
	if declared := b.app.PropertySchema(p.Promotion); declared != nil {
		b.schemaEntry(declared).add(carried, "Its properties are `fields` where a message's schema promotes them.")
	}
	return name
}

// promoteTheRest adds the properties that no filter tests, for as long as there is room.
func (b *flowBuilder) promoteTheRest() {
	for _, k := range b.kinds {
		for _, p := range k.promotions {
			switch {
			case p.place == "":
				b.schemaEntry(p.schema).add(changed, "Its property %s is not a field of flow %s: %s.", code(p.Name), code(b.name), whyNoPlace)
			case len(b.Fields) < record.MaxFields || b.fieldOf[[2]string{p.Name, p.place}] != "":
				b.promote(p)
			default:
				b.schemaEntry(p.schema).add(changed, "Its property %s is not a field of flow %s, which has the most that a flow may.", code(p.Name), code(b.name))
			}
		}
	}
}

const whyNoPlace = "a map computes it, or its XPath is more than a plain path"
