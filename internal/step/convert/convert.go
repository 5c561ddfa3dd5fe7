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
	"sync"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/tree"
	"github.com/debatch/debatch/internal/step/mediatype"
	"github.com/debatch/debatch/internal/step/spec"
	"github.com/debatch/debatch/internal/step/whole"
	"github.com/debatch/debatch/internal/xmldoc"
)

var Kind = spec.Kind{
	Key: "convert", Options: []string{arrays, numbers, booleans, "prefixes", "root", "namespace"}, Read: read,
	New: func(spec.Env) outbound.Caller { return caller{} },
}

// The formats that it gives.
const (
	toJSON = "json"
	toXML  = "xml"
)

func read(c spec.Config) (flow.Call, error) {
	target := c.OneOf("convert", toJSON, toXML)
	args := map[string][]string{}
	for _, option := range []struct{ name, target string }{
		{arrays, toJSON}, {numbers, toJSON}, {booleans, toJSON}, {"prefixes", toJSON}, {"root", target}, {"namespace", toXML},
	} {
		values := c.Texts(option.name)
		if values == nil {
			continue
		}
		if option.target != target {
			return flow.Call{}, fmt.Errorf("%s has no effect on convert: %s: remove it", option.name, target)
		}
		args[option.name] = values
	}
	if prefixes := c.OneOf("prefixes", "drop", "keep"); prefixes != "" {
		args["prefixes"] = []string{prefixes}
	}
	c.Text("namespace") // which refuses a list
	if target == toJSON {
		c.OneOf("root", "none")
	} else if root := c.Text("root"); root != "" && tree.XMLName(root) != root {
		return flow.Call{}, fmt.Errorf("root cannot be %q: use an XML name with no prefix, and give its namespace with namespace", root)
	}
	return flow.Call{Endpoint: flow.Endpoint{Scheme: "convert", Target: target}, Map: true, Args: args}, nil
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
	step, mediaType := call.Step, call.Body.ContentType
	if step.Endpoint.Target == toXML && outbound.IsXML(mediaType) {
		if len(step.Args) > 0 {
			return nil, errors.New("it is XML already: to change its root or namespace, use xslt")
		}
		return func(w io.Writer) error { return xmldoc.WriteUTF8(w, document, mediatype.Charset(mediaType)) }, nil
	}
	value, from, err := parse(ctx, call, document)
	if err != nil {
		return nil, err
	}
	write := func(out *bufio.Writer) error {
		return tree.WriteXML(out, value, step.Arg("root"), step.Arg("namespace"))
	}
	if step.Endpoint.Target == toJSON {
		if value, err = applyShape(ctx, step, from, value); err != nil {
			return nil, err
		}
		if root, ok := value.(tree.Object); ok && len(root) == 1 && step.Arg("root") != "" && from != fromTable {
			value = root[0].Value
		}
		write = func(out *bufio.Writer) error { return tree.WriteJSON(out, value) }
	}
	return func(w io.Writer) error { return tree.Buffered(interruptible{ctx: ctx, w: w}, write) }, nil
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
