package config

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/debatch/debatch/internal/step/files"
	"github.com/debatch/debatch/internal/step/libxml"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format"
	"github.com/debatch/debatch/internal/format/record"
)

func (d *decoder) readingKeys(r *flow.Reading) keys {
	plain := &r.Types[0]
	known := keys{
		"record":        set(&plain.Record, d.text),
		"key":           d.key(plain),
		"types":         set(&r.Types, d.types),
		"format":        func(n *node) { r.Format = flow.Format(d.oneOf(n, format.Names(nil)...)) },
		"encoding":      set(&r.Encoding, d.text),
		"delimiter":     set(&r.Delimiter, d.delimiter),
		"drop":          set(&r.Drop, d.texts),
		"count":         set(&r.Count, d.text),
		"on_bad_record": func(n *node) { r.SetAside = d.oneOf(n, "reject", "set_aside") == "set_aside" },
		"on_empty":      func(n *node) { r.RejectEmpty = d.oneOf(n, "accept", "reject") == "reject" },
		"duplicates":    set(&r.Duplicates, d.durationOr("off")),
	}
	maps.Copy(known, d.shapeKeys(&r.Shape))
	maps.Copy(known, d.taggedKeys(reflect.ValueOf(&r.Flat).Elem()))
	// A format's own options are decoded by resolveReading, once the format is known.
	for _, f := range format.All() {
		for _, key := range optionKeys(f) {
			known[key] = func(*node) {}
		}
	}
	return known
}

// taggedKeys has a key for each field of a struct, named by its yaml tag.
func (d *decoder) taggedKeys(options reflect.Value) keys {
	known := keys{}
	for field, value := range options.Fields() {
		known[field.Tag.Get("yaml")] = func(n *node) { d.tagged(n, value) }
	}
	return known
}

// tagged decodes text, or lists and structs of it. A struct's field with the tag config:"alone"
// may be given in the place of the struct.
func (d *decoder) tagged(n *node, value reflect.Value) {
	switch value.Kind() {
	case reflect.Struct:
		for field, inner := range value.Fields() {
			if n.kind != mapping && field.Tag.Get("config") == "alone" {
				d.tagged(n, inner)
				return
			}
		}
		d.fields(n, d.taggedKeys(value))
	case reflect.Slice:
		for i, item := range items(n) {
			value.Set(reflect.Append(value, reflect.Zero(value.Type().Elem())))
			d.tagged(item, value.Index(i))
		}
	case reflect.Int:
		value.SetInt(int64(d.positive(n)))
	default:
		value.SetString(d.text(n))
	}
}

func (d *decoder) delimiter(n *node) string {
	if n.kind == scalar && n.text == "" {
		d.fail(n, `delimiter has no value: put it in quotes, as in delimiter: "|"`)
	}
	if n.text == `\t` || strings.EqualFold(n.text, "tab") {
		return "\t"
	}
	return d.text(n)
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
		takers := format.Names(func(f record.Format) bool { return slices.Contains(slices.Concat(f.Keys, optionKeys(f)), child.name) })
		if len(takers) > 0 && !slices.Contains(takers, string(r.Format)) {
			d.fail(child, "%s is not for format %s: set format to %s, or remove it", child.name, r.Format, strings.Join(takers, " or "))
		}
	}
	if format.Named(r.Format).KeepsEncoding {
		r.OutputEncoding = cmp.Or(r.OutputEncoding, r.Encoding)
	}
	r.Options = d.formatOptions(n, format.Named(r.Format))
}

// formatOptions returns the JSON of a format's own options, or nil if the flow sets none.
func (d *decoder) formatOptions(n *node, f record.Format) json.RawMessage {
	if f.Options == nil {
		return nil
	}
	options := reflect.New(reflect.TypeOf(f.Options)).Elem()
	known := d.taggedKeys(options)
	var first *node
	for _, child := range n.children {
		if decode := known[child.name]; decode != nil {
			decode(child)
			first = cmp.Or(first, child)
		}
	}
	if first == nil {
		return nil
	}
	kept := options.Interface()
	if f.Load != nil {
		set := files.NewSet(d.dir(first))
		var err error
		if kept, err = f.Load(kept, func(name string) ([]byte, error) { return libxml.AddXML(set, set.Name(name)) }); err != nil {
			d.fail(first, "%w", err)
		}
	}
	encoded, _ := json.Marshal(kept) // structs and lists of text always encode
	return encoded
}

// dir returns the folder of the config that a node is in.
func (d *decoder) dir(n *node) string {
	dir, err := filepath.Abs(filepath.Dir(n.file))
	if err != nil {
		d.fail(n, "%w", err)
	}
	return dir
}

func optionKeys(f record.Format) (names []string) {
	if f.Options != nil {
		for field := range reflect.TypeOf(f.Options).Fields() {
			names = append(names, field.Tag.Get("yaml"))
		}
	}
	return names
}
