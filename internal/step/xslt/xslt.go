// Package xslt is the step that transforms a document with an XSLT 1.0 stylesheet.
package xslt

import (
	"cmp"
	"context"
	"maps"
	"mime"
	"regexp"
	"slices"
	"strings"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/option"
	"github.com/debatch/debatch/internal/step/files"
	"github.com/debatch/debatch/internal/step/libxml"
	"github.com/debatch/debatch/internal/step/spec"
	"github.com/debatch/debatch/internal/xmldoc"
	"github.com/debatch/debatch/internal/xmldoc/xsd"
)

var Kind = spec.Kind{
	Key: "xslt", Options: options{},
	New: func(env spec.Env) outbound.Caller { return caller{env.XML} },
	Check: func(ctx context.Context, env spec.Env, step flow.Call) error {
		return libxml.Compile(ctx, env.XML, step)
	},
	UsesXML: func(flow.Call) bool { return true },
}

type options struct {
	Stylesheet string   `yaml:"xslt"`
	Tables     []string `yaml:"files"`
}

func (o options) Call(at option.Setting) (flow.Call, error) {
	set := files.NewSet(at.Dir())
	name := set.Name(o.Stylesheet)
	sources, err := libxml.Gather(set, name)
	if err != nil {
		return flow.Call{}, err
	}
	var elements []*xmldoc.Element
	for _, root := range sources.Roots {
		elements = append(append(elements, root), root.Descendants("*")...)
	}
	// A fault of syntax may hide what these look for, and compiling reports that fault.
	if err := cmp.Or(refuseForeign(elements), refuseUnknown(elements)); err != nil && sources.Fault == nil {
		return flow.Call{}, err
	}
	if err := addTables(set, elements, o.Tables); err != nil {
		return flow.Call{}, err
	}
	packed, err := set.Pack()
	return flow.Call{Endpoint: flow.Endpoint{Scheme: "xslt", Target: name}, Map: true, MediaType: mediaType(elements), Files: packed}, err
}

var documentCall = regexp.MustCompile(`(?:^|[^\w.:-])document\(\s*(?:'([^']+)'|"([^"]+)")\s*\)`)

// addTables adds the files that a stylesheet reads with document(): those that it names outright,
// and those that match patterns.
func addTables(set *files.Set, elements []*xmldoc.Element, patterns []string) error {
	add := func(name string) (err error) {
		if _, known := set.Content[name]; !known {
			_, err = set.Add(name)
		}
		return err
	}
	for _, e := range elements {
		for _, call := range documentCall.FindAllStringSubmatch(strings.Join(expressions(e), " "), -1) {
			name, err := xsd.Resolve(e.File, call[1]+call[2])
			if err == nil {
				err = add(name)
			}
			if err != nil {
				return e.Errorf("%w", err)
			}
		}
	}
	for _, pattern := range patterns {
		names, err := set.Glob(pattern)
		if err != nil {
			return err
		}
		for _, name := range names {
			if err := add(name); err != nil {
				return err
			}
		}
	}
	return nil
}

var (
	valueTemplate = regexp.MustCompile(`\{(?:[^{}'"]|'[^']*'|"[^"]*")*\}`)
	// The other attributes of an instruction are value templates, or plain text.
	xpathAttributes = []string{"select", "test", "match", "use", "count", "from", "value"}
)

// expressions returns the XPath in an element's attributes.
func expressions(e *xmldoc.Element) (all []string) {
	isCode := func(e *xmldoc.Element) bool {
		return e.Is(xsd.XSLT, e.Name.Local) || e.Is(exsltFunctions, e.Name.Local)
	}
	top := e
	for top.Parent != nil && top.Parent.Parent != nil {
		top = top.Parent
	}
	if top.Parent != nil && isCode(top.Parent) && !isCode(top) {
		return nil // a table of the user's, for document('')
	}
	for _, a := range e.Attrs {
		if isCode(e) && slices.Contains(xpathAttributes, a.Local) {
			all = append(all, a.Value)
		} else {
			all = append(all, valueTemplate.FindAllString(strings.ReplaceAll(a.Value, "{{", ""), -1)...)
		}
	}
	return all
}

// mediaType is that of the result, by xsl:output.
func mediaType(elements []*xmldoc.Element) string {
	var method, encoding, stated string
	for _, e := range elements {
		if e.Is(xsd.XSLT, "output") {
			method, encoding, stated = cmp.Or(method, e.Get("method")), cmp.Or(encoding, e.Get("encoding")), cmp.Or(stated, e.Get("media-type"))
		}
	}
	name, params, err := mime.ParseMediaType(stated)
	if err != nil {
		name, params = cmp.Or(map[string]string{"text": "text/plain", "html": "text/html"}[method], "application/xml"), map[string]string{}
	}
	if charset := strings.ToLower(cmp.Or(encoding, "utf-8")); charset != "utf-8" || strings.HasPrefix(name, "text/") {
		params["charset"] = charset
	}
	return mime.FormatMediaType(name, params)
}

type caller struct{ engine libxml.Engine }

func (c caller) Call(ctx context.Context, call outbound.Call) (outbound.Receipt, error) {
	params := map[string]string{"key": call.Facts.Key, "source": call.Source}
	maps.Copy(params, call.Fields)
	return outbound.Receipt{Status: "transformed"}, libxml.Apply(ctx, c.engine, call, params, call.Step.MediaType)
}
