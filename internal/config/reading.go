package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format"
	"github.com/debatch/debatch/internal/format/record"
	"github.com/debatch/debatch/internal/option"
)

func (d *decoder) readingKeys(r *flow.Reading) keys {
	plain := &r.Types[0]
	known := keys{
		"record":        set(&plain.Record, d.text),
		"key":           d.key(plain),
		"types":         set(&r.Types, d.types),
		"format":        func(n *node) { r.Format = flow.Format(d.oneOf(n, format.Names(nil)...)) },
		"encoding":      set(&r.Encoding, d.text),
		"drop":          set(&r.Drop, d.texts),
		"count":         set(&r.Count, d.text),
		"on_bad_record": func(n *node) { r.SetAside = d.oneOf(n, "reject", "set_aside") == "set_aside" },
		"on_empty":      func(n *node) { r.RejectEmpty = d.oneOf(n, "accept", "reject") == "reject" },
		"duplicates":    set(&r.Duplicates, d.durationOr("off")),
	}
	maps.Copy(known, d.shapeKeys(&r.Shape))
	// A format's own options are decoded by resolveReading, once the format is known.
	for _, f := range format.All() {
		known.allow(option.Keys(f.Options)...)
	}
	return known
}

func (d *decoder) types(n *node) []flow.Type {
	entries := d.entries(n, "the names of types")
	d.checkNames("type", entries)
	types := make([]flow.Type, len(entries))
	for i, entry := range entries {
		t := &types[i]
		t.Name = entry.name
		d.fields(entry, keys{"record": set(&t.Record, d.text), "key": d.key(t)})
		if t.Record == "" {
			d.fail(entry, "type %s has no record: add one, to tell it from the other types", t.Name)
		}
		if first := types[0]; len(t.Key) != len(first.Key) {
			d.fail(entry, "the key of type %s has %d parts and that of type %s has %d, so they would never match: give every type the same number",
				t.Name, len(t.Key), first.Name, len(first.Key))
		}
		for _, earlier := range types[:i] {
			if earlier.Record == t.Record {
				d.fail(entry, "types %s and %s have the same record: give each its own", earlier.Name, t.Name)
			}
		}
	}
	return types
}

// resolveReading makes the checks that need all of a flow's keys, and decodes its format's own options.
func (d *decoder) resolveReading(n *node, r *flow.Reading) {
	if plain := cmp.Or(n.child("record"), n.child("key")); plain != nil && n.child("types") != nil {
		d.fail(plain, "a flow with types has no %s of its own: set it on each type", plain.name)
	}
	for _, child := range n.children {
		takers := format.Names(func(f record.Format) bool { return slices.Contains(option.Keys(f.Options), child.name) })
		if len(takers) > 0 && !slices.Contains(takers, string(r.Format)) {
			d.fail(child, "%s is not for format %s: set format to %s, or remove it", child.name, r.Format, strings.Join(takers, " or "))
		}
	}
	if format.Named(r.Format).KeepsEncoding {
		r.OutputEncoding = cmp.Or(r.OutputEncoding, r.Encoding)
	}
	d.formatOptions(n, r)
}

// formatOptions decodes the keys that are the format's own, if the flow has any.
// A fault that is not one key's is reported at the first of them.
func (d *decoder) formatOptions(n *node, r *flow.Reading) {
	options := option.New(format.Named(r.Format).Options)
	first := slices.IndexFunc(n.children, func(child *node) bool { return slices.Contains(option.Keys(options), child.name) })
	if first < 0 {
		return
	}
	own := *n
	own.where = n.children[first].where
	d.options(&own, options)
	if keeper, ok := options.(record.Keeper); ok {
		keeper.KeepIn(r)
	} else {
		r.Options = option.Keep(options)
	}
}
