// Package convert is the step that turns a document of any format into JSON or XML.
// docs/steps.md states the mapping.
package convert

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/tree"
	"github.com/debatch/debatch/internal/option"
	"github.com/debatch/debatch/internal/step/mediatype"
	"github.com/debatch/debatch/internal/step/spec"
	"github.com/debatch/debatch/internal/step/whole"
	"github.com/debatch/debatch/internal/xmldoc"
)

var Kind = spec.Kind{Key: "convert", Options: options{}, New: func(spec.Env) outbound.Caller { return caller{} }}

// The formats that it gives.
const (
	toJSON = "json"
	toXML  = "xml"
)

type options struct {
	To        string   `json:"-" yaml:"convert" oneof:"json xml"`
	Arrays    []string `json:"arrays,omitempty" yaml:"arrays" option:"verbatim"`
	Numbers   []string `json:"numbers,omitempty" yaml:"numbers" option:"verbatim"`
	Booleans  []string `json:"booleans,omitempty" yaml:"booleans" option:"verbatim"`
	Prefixes  string   `json:"prefixes,omitempty" yaml:"prefixes" oneof:"drop keep"`
	Order     string   `json:"order,omitempty" yaml:"order" oneof:"drop keep"`
	Root      string   `json:"root,omitempty" yaml:"root"`
	Namespace string   `json:"namespace,omitempty" yaml:"namespace"`
}

func optionsOf(step flow.Call) options { return option.Of[options](step.Options) }

// needless has the keys that have no effect on each format.
var needless = map[string][]string{toJSON: {"namespace"}, toXML: {arrays, numbers, booleans, "prefixes", "order"}}

func (o options) Call(at option.Setting) (flow.Call, error) {
	for _, key := range needless[o.To] {
		if at.Key(key) != nil {
			return flow.Call{}, fmt.Errorf("%s has no effect on convert: %s: remove it", key, o.To)
		}
	}
	switch {
	case o.Root == "":
	case o.To == toJSON && !strings.EqualFold(o.Root, "none"):
		return flow.Call{}, at.Key("root").Errorf("root cannot be %q: use none", o.Root)
	case tree.XMLName(o.Root) != o.Root:
		return flow.Call{}, fmt.Errorf("root cannot be %q: use an XML name with no prefix, and give its namespace with namespace", o.Root)
	}
	return flow.Call{Endpoint: flow.Endpoint{Scheme: "convert", Target: o.To}, Map: true, Options: option.Keep(o)}, nil
}

type caller struct{}

// Call writes the result once to find its faults. If it is too long to hold, it is written again into the reply.
func (caller) Call(ctx context.Context, call outbound.Call) (outbound.Receipt, error) {
	target := call.Endpoint.Target
	return outbound.Receipt{Status: "converted"}, whole.Read(ctx, call.Body, func(document []byte) error {
		var result []byte
		var size int
		write, err := convert(ctx, call, document)
		if err == nil {
			result, size, err = tree.Measure(write)
		}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			return &outbound.Failure{Cause: "the document cannot be converted to " + target, Detail: err.Error()}
		case len(result) == size:
			return call.Reply("application/"+target, bytes.NewReader(result))
		}
		r, w := io.Pipe()
		var writing sync.WaitGroup
		defer writing.Wait()
		defer r.Close()
		writing.Go(func() { w.CloseWithError(write(w)) })
		return call.Reply("application/"+target, r)
	})
}

// convert returns a function that writes the result, and that may be called again.
func convert(ctx context.Context, call outbound.Call, document []byte) (func(io.Writer) error, error) {
	step, o, mediaType := call.Step, optionsOf(call.Step), call.Body.ContentType
	if step.Endpoint.Target == toXML && outbound.IsXML(mediaType) {
		if o.Root != "" || o.Namespace != "" {
			return nil, errors.New("it is XML already: to change its root or namespace, use xslt")
		}
		return func(w io.Writer) error { return xmldoc.WriteUTF8(w, document, mediatype.Charset(mediaType)) }, nil
	}
	value, from, err := parse(ctx, call, document)
	if err != nil {
		return nil, err
	}
	write := func(out *bufio.Writer) error {
		return tree.WriteXML(out, value, o.Root, o.Namespace)
	}
	if step.Endpoint.Target == toJSON {
		if from == fromXML && o.Order == "drop" {
			value = withoutOrder(value)
		}
		if value, err = applyShape(ctx, o, from, value); err != nil {
			return nil, err
		}
		if root, ok := value.(tree.Object); ok && len(root) == 1 && o.Root != "" && from != fromTable {
			value = root[0].Value
		}
		write = func(out *bufio.Writer) error { return tree.WriteJSON(out, value) }
	}
	return func(w io.Writer) error { return tree.Buffered(interruptible{ctx: ctx, w: w}, write) }, nil
}

// withoutOrder takes each #order out of a tree that was made of XML.
func withoutOrder(value any) any {
	switch value := value.(type) {
	case tree.Object:
		for i := range value {
			value[i].Value = withoutOrder(value[i].Value)
		}
		return slices.DeleteFunc(value, func(m tree.Member) bool { return m.Name == tree.OrderName })
	case []any:
		for i := range value {
			value[i] = withoutOrder(value[i])
		}
	}
	return value
}

// interruptible reads or writes until its context ends.
type interruptible struct {
	ctx context.Context
	r   io.Reader
	w   io.Writer
}

func (i interruptible) Read(p []byte) (int, error) {
	if err := i.ctx.Err(); err != nil {
		return 0, err
	}
	return i.r.Read(p)
}

func (i interruptible) Write(p []byte) (int, error) {
	if err := i.ctx.Err(); err != nil {
		return 0, err
	}
	return i.w.Write(p)
}
