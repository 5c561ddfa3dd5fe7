package config

import (
	"cmp"
	"reflect"
	"strings"
	"time"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/option"
)

// options decodes those keys of a mapping that the struct behind a pointer declares, and checks
// the struct: see package option. The mapping's other keys are the caller's to decode or refuse.
func (d *decoder) options(n *node, into any) {
	for _, field := range option.Fields(into) {
		key := field.Tag.Get("yaml")
		if child := n.child(key); child != nil {
			d.value(child, reflect.ValueOf(into).Elem().FieldByIndex(field.Index), field.Tag)
		} else if field.Tag.Get("option") == "required" {
			d.fail(n, "%s needs %s: add it", n.name, key)
		}
	}
	d.check(n, into)
}

// allow adds keys that are decoded elsewhere.
func (k keys) allow(names ...string) keys {
	for _, name := range names {
		if k[name] == nil {
			k[name] = func(*node) {}
		}
	}
	return k
}

// value decodes a field, or an item of one. tag is the field's.
func (d *decoder) value(n *node, v reflect.Value, tag reflect.StructTag) {
	switch into := v.Addr().Interface().(type) {
	case *time.Duration:
		*into = d.duration(n)
	case *option.Size:
		*into = option.Size(d.size(n))
	case *flow.Endpoint:
		*into = d.usersEndpoint(n)
	default:
		if v.Kind() == reflect.Struct {
			d.nested(n, into)
		} else {
			d.byKind(n, v, tag)
			d.check(n, into)
		}
	}
}

func (d *decoder) nested(n *node, into any) {
	for _, field := range option.Fields(into) {
		if n.kind != mapping && field.Tag.Get("option") == "alone" {
			d.value(n, reflect.ValueOf(into).Elem().FieldByIndex(field.Index), field.Tag)
			d.check(n, into)
			return
		}
	}
	d.fields(n, keys{}.allow(option.Keys(into)...))
	d.options(n, into)
}

func (d *decoder) byKind(n *node, v reflect.Value, tag reflect.StructTag) {
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.value(n, v.Elem(), tag)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), len(items(n)), len(items(n))))
		for i, item := range items(n) {
			d.value(item, v.Index(i), tag)
		}
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for _, child := range d.entries(n, "the names of "+cmp.Or(tag.Get("names"), n.name)) {
			item := reflect.New(v.Type().Elem()).Elem()
			d.value(child, item, tag)
			v.SetMapIndex(reflect.ValueOf(child.name), item)
		}
	case reflect.Bool:
		v.SetBool(d.oneOf(n, "true", "false") == "true")
	case reflect.Int, reflect.Int64:
		v.SetInt(int64(d.positive(n)))
	default:
		v.SetString(d.taggedText(n, tag))
	}
}

func (d *decoder) taggedText(n *node, tag reflect.StructTag) string {
	switch {
	case tag.Get("oneof") != "":
		return d.oneOf(n, strings.Fields(tag.Get("oneof"))...)
	case tag.Get("option") == "verbatim" && n.kind == scalar:
		return n.text
	}
	return d.text(n)
}

// check runs a value's own rules, if it has some and was decoded without a fault.
func (d *decoder) check(n *node, value any) {
	if checker, ok := value.(option.Checker); ok && d.err == nil {
		d.report(n, checker.Check(n))
	}
}
