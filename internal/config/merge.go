package config

import (
	"html"
	"regexp"
	"strings"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format"
)

// elementPattern is XML's name without a prefix.
var elementPattern = regexp.MustCompile(`^[` + nameStart + `][` + nameStart + `.0-9\x{B7}\x{300}-\x{36F}\x{203F}\x{2040}-]*$`)

const nameStart = `A-Z_a-z\x{C0}-\x{D6}\x{D8}-\x{F6}\x{F8}-\x{2FF}\x{370}-\x{37D}\x{37F}-\x{1FFF}\x{200C}\x{200D}` +
	`\x{2070}-\x{218F}\x{2C00}-\x{2FEF}\x{3001}-\x{D7FF}\x{F900}-\x{FDCF}\x{FDF0}-\x{FFFD}\x{10000}-\x{EFFFF}`

// merge reads the wrapper of a merged document: a path, or {root: PATH, namespaces: {PREFIX: URI}}.
// It takes no default namespace, which would capture the messages that have none.
func (d *decoder) merge(n *node) (path, declarations string) {
	root, declared := n, map[string]bool{}
	if n.kind == mapping {
		d.fields(n, keys{
			"root": func(n *node) { root = n },
			"namespaces": func(n *node) {
				for _, entry := range d.entries(n, "prefixes") {
					if !elementPattern.MatchString(entry.name) || entry.name == "xml" || entry.name == "xmlns" {
						d.fail(entry, "%q cannot be a prefix: use a name such as ns0", entry.name)
					}
					declared[entry.name] = true
					declarations += " xmlns:" + entry.name + `="` + html.EscapeString(d.text(entry)) + `"`
				}
			},
		})
	}
	if root.kind == mapping {
		d.fail(root, "merge needs root: an element's name, such as Shipment")
	}
	path = strings.TrimPrefix(d.text(root), "/")
	for name := range strings.SplitSeq(path, "/") {
		prefix, local, prefixed := strings.Cut(name, ":")
		if !elementPattern.MatchString(prefix) || prefixed && !elementPattern.MatchString(local) {
			d.fail(root, "merge cannot be %q: use an XML element's name, such as Shipment, or a path, such as Envelope/Body", path)
		}
		if prefixed && !declared[prefix] {
			d.fail(root, "the prefix %s has no namespace: write merge: {root: %q, namespaces: {%[1]s: URI}}", prefix, path)
		}
	}
	return path, declarations
}

// resolveMerge makes the checks that need the rest of a flow's keys.
func (d *decoder) resolveMerge(settings *node, r *flow.Rules) {
	n := settings.child("merge")
	if !r.Ordering.End.Set() {
		d.fail(n, "merge delivers a convoy once it ends: add end, such as end: {idle: 5m}")
	}
	if settings.child("output_encoding") != nil {
		d.fail(n, "merge makes UTF-8, so output_encoding would have no effect: remove it, and set the encoding in an xslt step's xsl:output")
	}
	if r.Reading.OutputEncoding != "" { // a format that would keep its file's
		r.Reading.OutputEncoding = "utf-8"
	}
	if format.Named(r.Reading.Format).Member == nil {
		if err := format.CheckRecords(r.Reading); err != nil {
			d.fail(n, "%w", err)
		}
	}
}
