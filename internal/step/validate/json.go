package validate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/tree"
	"github.com/debatch/debatch/internal/step/files"
	"github.com/debatch/debatch/internal/step/whole"
	"github.com/debatch/debatch/internal/xmldoc/xsd"
)

// base is where the library is told that the config's folder is.
const base = "file:///config/"

// loader gives the library the files of one step, and keeps their text to find lines in.
type loader struct {
	read  func(name string) ([]byte, error)
	texts map[string][]byte
	// folders holds, for each schema with an $id, the folder of that URL and of its file.
	folders [][2]string
}

func nameOf(address string) string {
	address, _, _ = strings.Cut(address, "#")
	name, err := url.PathUnescape(strings.TrimPrefix(address, base))
	if err != nil {
		return address
	}
	return name
}

func folderOf(address string) string { return address[:strings.LastIndex(address, "/")+1] }

func (l *loader) Load(address string) (any, error) {
	// A relative $ref starts from its schema's $id, but users mean the file beside it.
	local := address
	for _, folders := range l.folders {
		if rest, found := strings.CutPrefix(address, folders[0]); found {
			local = folders[1] + rest
		}
	}
	if !strings.HasPrefix(local, base) {
		return nil, xsd.Outside(address)
	}
	name := nameOf(local)
	text, err := l.read(name)
	if err != nil {
		return nil, err
	}
	l.texts[nameOf(address)] = text
	if fault := tree.CheckJSON(text); fault != nil {
		return nil, fmt.Errorf("%s:%d: %s", name, fault.Line, fault.Cause)
	}
	schema, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	object, _ := schema.(map[string]any)
	if id, _ := object["$id"].(string); strings.Contains(id, "://") {
		l.folders = append(l.folders, [2]string{folderOf(id), folderOf(local)})
	}
	return schema, err
}

func compileJSON(name string, read func(name string) ([]byte, error), patterns jsonschema.RegexpEngine) (*jsonschema.Schema, error) {
	if !fs.ValidPath(name) {
		return nil, xsd.Outside(name)
	}
	l := &loader{read: read, texts: map[string][]byte{}}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(l)
	compiler.UseRegexpEngine(patterns)
	compiler.AssertFormat() // which later drafts leave to the validator
	schema, err := compiler.Compile(base + (&url.URL{Path: name}).EscapedPath())
	if failed, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return nil, failed.Err
	}
	if failed, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if invalid, ok := errors.AsType[*jsonschema.ValidationError](failed.Err); ok {
			file := nameOf(failed.URL)
			line, rule := firstFault(l.texts[file], leaves(nil, invalid))
			return nil, fmt.Errorf("%s:%d: %s", file, line, rule)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %s", name, strings.ReplaceAll(err.Error(), base, ""))
	}
	return schema, nil
}

// borrow returns a validator of a step's schema, which the caller alone uses until it gives it back.
func (c *caller) borrow(step flow.Call) (v *validator, giveBack func(), err error) {
	stored, _ := c.idle.LoadOrStore(step.Files.ID+step.Endpoint.Target, new(sync.Pool))
	idle := stored.(*sync.Pool)
	giveBack = func() { idle.Put(v) }
	if v, _ = idle.Get().(*validator); v != nil {
		return v, giveBack, nil
	}
	packed, err := files.Open(step.Files)
	if err != nil {
		return nil, nil, err
	}
	v = &validator{ctx: context.Background()}
	schema, err := compileJSON(step.Endpoint.Target, func(name string) ([]byte, error) { return fs.ReadFile(packed, name) }, v.compilePattern)
	if err != nil {
		return nil, nil, err
	}
	v.setRoot(schema)
	return v, giveBack, nil
}

func (c *caller) validateJSON(ctx context.Context, call outbound.Call) error {
	return whole.Read(ctx, call.Body, func(document []byte) error {
		v, giveBack, err := c.borrow(call.Step)
		if err != nil {
			return err
		}
		defer giveBack()
		text, err := whole.Text(document, call.Body.ContentType)
		if err != nil {
			return &outbound.Failure{Cause: "the document is not JSON", Detail: err.Error()}
		}
		if !tree.IsJSONLines(call.Body.ContentType) {
			return v.validateText(ctx, call.Endpoint.Target, text, 0)
		}
		for number, line := range tree.Lines(text) {
			if err := v.validateText(ctx, call.Endpoint.Target, line, number-1); err != nil {
				return err
			}
		}
		return nil
	})
}

func (v *validator) validateText(ctx context.Context, name string, text []byte, linesBefore int64) error {
	if fault := tree.CheckJSON(text); fault != nil {
		return &outbound.Failure{Cause: "the document is not JSON", Detail: fmt.Sprintf("line %d: %s", linesBefore+fault.Line, fault.Cause)}
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return err
	}
	if limit := overLimit(value, 0); limit != "" {
		return &outbound.Failure{Cause: "the document is over a limit of JSON Schema steps", Detail: limit}
	}
	faults, err := v.validate(ctx, value)
	if len(faults) == 0 {
		return err
	}
	line, rule := firstFault(text, faults)
	return &outbound.Failure{Cause: "not valid against " + name, Detail: fmt.Sprintf("line %d: %s", linesBefore+line, rule)}
}
