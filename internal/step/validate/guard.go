package validate

import (
	"context"
	"reflect"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// maxFaults is how many faults a validation holds at once.
const maxFaults = 1000

// A validator is a compiled JSON Schema whose work can be stopped, and whose faults take bounded
// memory. The library offers neither, so each subschema is put behind a guard, which is an
// extension of the library's. A validator has one user at a time.
type validator struct {
	root *jsonschema.Schema

	ctx context.Context
	// held counts the faults that the subschemas under way have collected.
	held int
}

// stopped is what a guard panics with, to leave the library at once.
type stopped struct{}

func (v *validator) setRoot(root *jsonschema.Schema) {
	v.root = root
	all := map[*jsonschema.Schema]bool{}
	collect(reflect.ValueOf(root), all)
	for schema := range all {
		g := guard{validator: v, rules: new(*schema), unique: schema.UniqueItems}
		g.rules.UniqueItems = false // the library's test cannot be stopped, and may take quadratic time
		// References point at the schema, so it stays in its place, with no rule but the guard.
		for _, field := range reflect.ValueOf(schema).Elem().Fields() {
			if field.CanSet() {
				field.SetZero()
			}
		}
		schema.DraftVersion, schema.Location = g.rules.DraftVersion, g.rules.Location
		schema.RecursiveAnchor, schema.DynamicAnchor = g.rules.RecursiveAnchor, g.rules.DynamicAnchor
		schema.Extensions = []jsonschema.SchemaExt{g}
	}
}

// collect finds the subschemas in a value. It uses reflection because those that only a
// $dynamicRef reaches are in no exported field.
func collect(value reflect.Value, all map[*jsonschema.Schema]bool) {
	switch value.Kind() {
	case reflect.Pointer:
		if value.IsNil() {
			return
		}
		if value.Type() == reflect.TypeFor[*jsonschema.Schema]() {
			schema := (*jsonschema.Schema)(value.UnsafePointer())
			if all[schema] {
				return
			}
			all[schema] = true
		} else if value.Type() != reflect.TypeFor[*jsonschema.DynamicRef]() {
			return
		}
		for _, field := range value.Elem().Fields() {
			collect(field, all)
		}
	case reflect.Interface:
		collect(value.Elem(), all)
	case reflect.Slice:
		for i := range value.Len() {
			collect(value.Index(i), all)
		}
	case reflect.Map:
		for entry := value.MapRange(); entry.Next(); {
			collect(entry.Value(), all)
		}
	}
}

// validate returns a value's faults, up to maxFaults of them, or the context's error.
func (v *validator) validate(ctx context.Context, value any) (faults []*jsonschema.ValidationError, err error) {
	v.ctx, v.held = ctx, 0
	defer func() {
		switch cause := recover(); cause {
		case nil:
		case stopped{}:
			err = ctx.Err()
		default:
			panic(cause)
		}
	}()
	if invalid := v.root.Validate(value); invalid != nil {
		faults = leaves(nil, invalid.(*jsonschema.ValidationError)) //nolint:errorlint // the library gives no other
	}
	return faults, nil
}

func (v *validator) stopIfEnded() {
	if v.ctx.Err() != nil {
		panic(stopped{})
	}
}

// guard stands for a subschema.
type guard struct {
	*validator
	rules  *jsonschema.Schema
	unique bool
}

// unlisted stands for any fault past maxFaults.
var unlisted = &jsonschema.ValidationError{ErrorKind: &kind.Group{}}

// Validate implements jsonschema.SchemaExt.
func (g guard) Validate(at *jsonschema.ValidatorContext, value any) {
	g.stopIfEnded()
	held := g.held
	err := at.Validate(g.rules, value, nil)
	g.held = held
	if items, isArray := value.([]any); err == nil && isArray && g.unique {
		if pair, found := g.duplicates(items); found {
			err = &jsonschema.ValidationError{InstanceLocation: append([]string{}, at.ValueLocation()...), ErrorKind: &kind.UniqueItems{Duplicates: pair}}
		}
	}
	switch {
	case err == nil:
	case held == maxFaults:
		at.AddErr(unlisted)
	default:
		faults := leaves(nil, err.(*jsonschema.ValidationError)) //nolint:errorlint // the library gives no other
		faults = append([]*jsonschema.ValidationError{}, faults[:min(len(faults), maxFaults-held)]...)
		g.held += len(faults)
		at.AddErr(&jsonschema.ValidationError{ErrorKind: &kind.Group{}, Causes: faults})
	}
}

// leaves appends the faults that have no further cause.
func leaves(all []*jsonschema.ValidationError, e *jsonschema.ValidationError) []*jsonschema.ValidationError {
	before := len(all)
	for _, cause := range e.Causes {
		all = leaves(all, cause)
	}
	if _, isGroup := e.ErrorKind.(*kind.Group); len(all) > before || isGroup {
		return all
	}
	e.Causes = nil
	return append(all, e)
}
