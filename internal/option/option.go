// Package option is how a format, a step or a connector declares its keys in debatch.yaml: as a
// struct, with a field for each key. Package config decodes it, the flow keeps it as JSON, and
// Of reads it back.
//
// A field's yaml tag names its key. A field with none is not a key, but the fields of an embedded
// struct are. A field may be:
//
//   - text, which is never empty, or one of the words in its tag oneof:"keep drop"
//   - a bool, a positive int, a time.Duration or a Size
//   - a list, for which a single value will do, or a map from names
//   - a struct of the same kind, or a pointer to one
//   - a flow.Endpoint, given by its address or its name
//
// The tag option:"required" refuses a struct that lacks the key, option:"alone" lets the key's value
// stand for the whole struct, and option:"verbatim" lets a list of text have empty values.
// A map's tag names:"parameters" is what an error calls its keys. Any other rule is
// the job of a Checker.
package option

import (
	"encoding/json"
	"fmt"
	"reflect"
	"sync"
)

// Size is a number of bytes, written as 4000, 256KiB or 1MB.
type Size int64

// A Checker is an options struct, or the type of one of its fields, that has rules of its own.
// Check is called once the value is decoded, and may change it, as to load a file that it names.
// An error is reported at the setting's line, unless a Setting's Errorf made it.
type Checker interface {
	Check(Setting) error
}

// Setting is a value as it stands in the config.
type Setting interface {
	// Name is its key, or that of the list that it is in.
	Name() string
	// Key returns the value of one of its keys, or nil.
	Key(name string) Setting
	// Keys returns the values of all its keys, in the order written.
	Keys() []Setting
	// Dir is the absolute path of the config's folder.
	Dir() string
	// XMLFiles returns a function that reads XML files in that folder, as UTF-8.
	XMLFiles() func(name string) ([]byte, error)
	// Errorf returns an error that starts with its file and line.
	Errorf(format string, args ...any) error
}

// New returns a pointer to an empty struct of the same type as options, which may be nil for none.
func New(options any) any {
	if options == nil {
		return &struct{}{}
	}
	return reflect.New(reflect.TypeOf(options)).Interface()
}

// Fields returns the fields of an options struct that are keys. options may be a pointer, or nil.
func Fields(options any) (fields []reflect.StructField) {
	if options == nil {
		return nil
	}
	for _, field := range reflect.VisibleFields(reflect.Indirect(reflect.ValueOf(options)).Type()) {
		if field.Tag.Get("yaml") != "" {
			fields = append(fields, field)
		}
	}
	return fields
}

// Keys lists the keys of an options struct.
func Keys(options any) (keys []string) {
	for _, field := range Fields(options) {
		keys = append(keys, field.Tag.Get("yaml"))
	}
	return keys
}

// Keep returns the JSON of an options struct, or nil if nothing in it is set.
func Keep(options any) json.RawMessage {
	if reflect.Indirect(reflect.ValueOf(options)).IsZero() {
		return nil
	}
	kept, err := json.Marshal(options)
	if err != nil {
		panic(fmt.Sprintf("%T cannot be an options struct: %v", options, err))
	}
	return kept
}

type cacheKey struct {
	of   reflect.Type
	kept string
}

// cache holds what Of has decoded. It grows only with the configs that a process meets.
var cache = struct {
	sync.RWMutex
	decoded map[cacheKey]any
}{decoded: map[cacheKey]any{}}

// Of returns the options that Keep was given. They are decoded only once, so their lists, maps
// and pointers are shared and must not be changed. It panics if they were of another shape than T.
func Of[T any](kept json.RawMessage) T {
	cache.RLock()
	known, found := cache.decoded[cacheKey{reflect.TypeFor[T](), string(kept)}].(T)
	cache.RUnlock()
	if found || len(kept) == 0 {
		return known
	}
	var options T
	if err := json.Unmarshal(kept, &options); err != nil {
		panic(fmt.Sprintf("the kept options are not a %T: %v", options, err))
	}
	cache.Lock()
	defer cache.Unlock()
	cache.decoded[cacheKey{reflect.TypeFor[T](), string(kept)}] = options
	return options
}
