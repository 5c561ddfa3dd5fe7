package config

import (
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/flow/condition"
)

func (d *decoder) shapeKeys(s *flow.Shape) keys {
	return keys{
		"message":         set(&s.Limit, d.limit),
		"envelope":        func(n *node) { s.NoEnvelope = d.oneOf(n, "keep", "none") == "none" },
		"fields":          set(&s.Fields, d.recordFields),
		"blank_fields":    func(n *node) { s.BlankFields = d.oneOf(n, flow.BlankPrevious, flow.BlankEmpty) },
		"where":           set(&s.Where, d.text),
		"totals":          set(&s.Totals, d.totals),
		"output_encoding": set(&s.OutputEncoding, d.text),
	}
}

// resolveBlankFields gives blank_fields its default, once the flow's choices are known.
func (d *decoder) resolveBlankFields(n *node, r *flow.Reading) {
	chooser, err := condition.NewChooser(r.Choices, r.FieldNames())
	if err != nil || d.err != nil {
		return // a condition is wrong, which has been reported
	}
	decides := slices.ContainsFunc(r.FieldNames(), chooser.Uses)
	grouped := slices.ContainsFunc(r.Types, func(t flow.Type) bool { return len(t.Key) > 0 }) || r.Limit != flow.Limit{} && r.Limit.Records != 1
	switch at := n.child("blank_fields"); {
	case at != nil && !decides:
		d.fail(at, "blank_fields has no effect, because no route, step or placeholder goes by a field: remove it")
	case at != nil && !grouped:
		d.fail(at, "blank_fields has no effect, because with no key each record is a message: remove it")
	case at == nil && decides && grouped && (r.Format == flow.Lines || r.Flat.BlankKey == "previous"):
		r.BlankFields = flow.BlankPrevious
	}
}

func (d *decoder) limit(n *node) (limit flow.Limit) {
	switch {
	case n.kind == mapping:
		d.fields(n, keys{
			"records": func(n *node) { limit.Records = int64(d.positive(n)) },
			"bytes":   set(&limit.Bytes, d.size),
		})
	case strings.EqualFold(n.text, "record"):
		limit.Records = 1
	case !strings.EqualFold(n.text, "key"):
		d.fail(n, "message cannot be %q: use key, record, {records: 500} or {bytes: 1MB}", n.text)
	}
	return limit
}

func (d *decoder) size(n *node) int64 {
	size, err := humanize.ParseBytes(d.text(n))
	if err != nil || size < 1 || size > math.MaxInt64/2 {
		d.fail(n, "%s cannot be %q: use a size such as 4000, 256KiB or 1MB", n.name, n.text)
	}
	return int64(size)
}

func (d *decoder) recordFields(n *node) (fields []flow.Field) {
	entries := d.entries(n, "the names of fields")
	d.checkNames("field", entries)
	for _, entry := range entries {
		if slices.Contains(condition.Builtins, entry.name) {
			d.fail(entry, "%q cannot name a field, as every message has its own %[1]s: rename it, such as to order_%[1]s", entry.name)
		}
		fields = append(fields, flow.Field{Name: entry.name, At: d.text(entry)})
	}
	return fields
}

func (d *decoder) totals(n *node) (totals []flow.Total) {
	d.value(n, reflect.ValueOf(&totals).Elem(), "")
	for i, item := range items(n) {
		switch total := totals[i]; {
		case total.At == "":
			d.fail(item, "a total needs at: the place where the file states it")
		case total.Sum != "" && total.Count != "":
			d.fail(item, "a total is a sum or a count: remove one of them")
		case slices.ContainsFunc(totals[:i], func(earlier flow.Total) bool { return earlier.At == total.At }):
			d.fail(item, "totals has %q twice: remove one", total.At)
		}
	}
	return totals
}

// key decodes the parts of a type's key. Each is a place, or a place and a pattern.
func (d *decoder) key(t *flow.Type) func(*node) {
	return func(n *node) {
		var places, patterns []string
		for _, item := range items(n) {
			var place, pattern string
			if item.kind != mapping {
				place = d.text(item)
			} else if d.fields(item, keys{"from": set(&place, d.text), "match": set(&pattern, d.text)}); place == "" {
				d.fail(item, `a key with match needs from, as in key: {from: Ref, match: 'PO-(\d+)'}`)
			}
			for i := range places {
				if places[i] == place && patterns[i] == pattern {
					d.fail(item, "key has %q twice: remove one", place)
				}
			}
			places, patterns = append(places, place), append(patterns, pattern)
		}
		if t.Key = places; strings.Join(patterns, "") != "" {
			t.Match = patterns
		}
	}
}
