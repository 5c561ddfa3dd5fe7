package json

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/input"
	"github.com/debatch/debatch/internal/option"
)

// none is the index of a place that the flow does not set.
const none = -1

// rules is a flow's reading, compiled. What is read from a record is an index in places.
type rules struct {
	flow.Reading
	places [][]string // the steps of each
	types  []recordType
	fields []int
	sums   []int // by total

	// These are in the envelope.
	count, number        jsontext.Pointer
	drop, copied, totals []jsontext.Pointer

	err error // the first
}

// options are the config keys that only format json has. Their JSON is a stored format.
type options struct {
	// Copy names what goes in every message, though it may not look like a header.
	Copy []string `json:"copy,omitempty" yaml:"copy"`
}

type recordType struct {
	array jsontext.Pointer
	// A record is of the type if it has a value at test, and that is equals, unless equals is empty.
	test   int
	equals string
	values []int // the parts of its key, and then its ExpectAt
}

func validate(reading flow.Reading) error {
	_, err := compile(reading)
	return err
}

func compile(reading flow.Reading) (*rules, error) {
	r := &rules{Reading: reading}
	if _, err := input.Encoding(reading.Encoding); err != nil {
		return nil, fmt.Errorf("encoding: %w", err)
	}
	for _, t := range reading.Types {
		r.types = append(r.types, r.compileType(t))
	}
	for _, field := range reading.Fields {
		r.fields = append(r.fields, r.place("fields: "+field.Name, field.At))
	}
	for _, total := range reading.Totals {
		if total.Count != "" {
			r.fail(errors.New("totals: count is for flat files: a total with no sum counts the records"))
		}
		r.totals, r.sums = append(r.totals, r.pointer("totals: at", total.At)), append(r.sums, r.place("totals: sum", total.Sum))
	}
	for _, drop := range reading.Drop {
		r.drop = append(r.drop, r.pointer("drop", drop))
	}
	for _, copied := range option.Of[options](reading.Options).Copy {
		r.copied = append(r.copied, r.pointer("copy", copied))
	}
	r.count, r.number = r.pointer("count", reading.Count), r.pointer("number.from", reading.NumberAt)
	r.checkEnvelope()
	return r, r.err
}

func (r *rules) fail(err error) { r.err = cmp.Or(r.err, err) }

// recordSyntax is an array's pointer, and perhaps a test in brackets.
var recordSyntax = regexp.MustCompile(`^(.*?)(?:\[([^*\]].*)\])?$`)

func (r *rules) compileType(t flow.Type) recordType {
	parts := recordSyntax.FindStringSubmatch(t.Record)
	if parts == nil {
		r.fail(fmt.Errorf("record: %q has a line break in it", t.Record))
		return recordType{}
	}
	array, test := parts[1], parts[2]
	if r.Format == linesName && test == "" {
		array, test = "", array
	}
	if r.Format == linesName && array != "" {
		r.fail(fmt.Errorf("record: in format jsonl each line is a record, so %q can only test it, as in kind=order", t.Record))
	}
	if slices.Contains(strings.Split(array, "/"), "*") {
		r.fail(fmt.Errorf("record: %q names several arrays, and a pointer names one: take the elements of the outer array as the records", t.Record))
	}
	tested, equals, _ := strings.Cut(test, "=")
	compiled := recordType{array: r.pointer("record", array), test: r.place("record", strings.TrimSpace(tested)), equals: strings.Trim(equals, ` "'`)}
	for _, part := range t.Key {
		compiled.values = append(compiled.values, r.place("key", part))
	}
	compiled.values = append(compiled.values, r.place("end.count", t.ExpectAt))
	return compiled
}

// pointer reads a JSON Pointer, whose first slash may be left out.
func (r *rules) pointer(option, text string) jsontext.Pointer {
	pointer := jsontext.Pointer(strings.TrimSuffix("/"+strings.TrimPrefix(text, "/"), "/"))
	switch {
	case text == "$" || strings.HasPrefix(text, "$.") || strings.HasPrefix(text, "$[") || strings.Contains(text, "[*]") || strings.Contains(text, "[]"):
		r.fail(fmt.Errorf("%s: %q is JSONPath or jq: write the names with slashes between them, as in data/orders", option, text))
	case !pointer.IsValid():
		r.fail(fmt.Errorf("%s: %q is no JSON Pointer: within a name, write ~ as ~0 and / as ~1", option, text))
	}
	return pointer
}

// place adds to what is read from each record. A dot is the record itself.
func (r *rules) place(option, text string) int {
	switch text {
	case "":
		return none
	case ".":
		text = ""
	}
	r.places = append(r.places, slices.Collect(r.pointer(option, text).Tokens()))
	return len(r.places) - 1
}

func (r *rules) checkEnvelope() {
	outside := slices.DeleteFunc(slices.Concat(r.drop, r.copied, r.totals, []jsontext.Pointer{r.count, r.number}), func(p jsontext.Pointer) bool { return p == "" })
	if r.Format == linesName {
		if len(outside) > 0 || r.NoEnvelope {
			r.fail(errors.New("format jsonl has nothing but records, so count, number.from, totals, drop and envelope have no meaning: to leave records out, use where"))
		}
		return
	}
	if r.NoEnvelope && r.Limit.Records != 1 && (r.Keyed() || r.Limit != flow.Limit{}) {
		r.fail(errors.New("envelope: none leaves no array to hold several records: set message: record"))
	}
	if r.NoEnvelope && len(r.copied) > 0 {
		r.fail(errors.New("copy needs an envelope: remove it"))
	}
	if slices.Contains(r.copied, "") {
		r.fail(errors.New("copy: name a member outside the records, as in /parties"))
	}
	for _, t := range r.types {
		for _, p := range outside {
			if t.array.Contains(p) || p.Contains(t.array) {
				r.fail(fmt.Errorf("%q is not outside the records at %q, as count, number.from, totals, drop and copy must be", p, cmp.Or(t.array, "/")))
			}
		}
	}
}
