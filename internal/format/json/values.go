package json

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/debatch/debatch/internal/format/record"
)

// picker checks a record and reads the values at the flow's places, in one pass over it.
type picker struct {
	*rules
	decoder jsontext.Decoder
	buffer  bytes.Buffer

	text  []byte
	found []match // in the record's order
	// active is a stack of indexes in places: for each depth, those that lead to the current value.
	active []int
}

type match struct {
	place int
	value jsontext.Value
}

// read fills in the event of a record of an array. If the record is bad, it says why and where in text.
func (p *picker) read(event *record.Event, array jsontext.Pointer, text []byte) (cause string, offset int) {
	p.text, p.found, p.active = text, p.found[:0], p.active[:0]
	for i := range p.places {
		p.active = append(p.active, i)
	}
	p.buffer = *bytes.NewBuffer(text) // which the decoder reads in place
	p.decoder.Reset(&p.buffer, lenient)
	err := p.walk(p.active, 0)
	end := int(p.decoder.InputOffset())
	if err == nil && end < len(text) {
		cause, offset = fmt.Sprintf("%.20q follows the record's value: put each record on a line of its own", text[end:]), end
	} else if err != nil {
		cause, offset = explain(err)
	}
	if cause != "" {
		// Its amounts are unknown, but it counts.
		p.found = p.found[:0]
	}
	p.addAmounts(event)
	if cause != "" {
		return cause, offset
	}
	for _, field := range p.fields {
		event.Fields = append(event.Fields, textOf(p.first(field)))
	}
	return p.identify(event, array), 0
}

// walk reads one value, to which the first depth steps of the active places lead.
func (p *picker) walk(active []int, depth int) error {
	start := p.decoder.InputOffset()
	kind := p.decoder.PeekKind()
	var err error
	if (kind == '{' || kind == '[') && slices.ContainsFunc(active, func(place int) bool { return len(p.places[place]) > depth }) {
		err = p.walkChildren(active, depth, kind)
	} else {
		_, err = p.decoder.ReadValue()
	}
	for _, place := range active {
		if len(p.places[place]) == depth {
			p.found = append(p.found, match{place, bytes.TrimLeft(p.text[start:p.decoder.InputOffset()], space+",:")})
		}
	}
	return err
}

func (p *picker) walkChildren(active []int, depth int, kind jsontext.Kind) error {
	_, err := p.decoder.ReadToken()
	top := len(p.active)
	for index := int64(0); err == nil; index++ {
		if next := p.decoder.PeekKind(); next == '}' || next == ']' {
			_, err = p.decoder.ReadToken()
			break
		}
		var digits [20]byte
		var name []byte
		if kind == '[' {
			name = strconv.AppendInt(digits[:0], index, 10)
		} else if name, err = p.readName(); err != nil {
			break
		}
		p.active = p.active[:top]
		for _, place := range active {
			if steps := p.places[place]; len(steps) > depth && (steps[depth] == string(name) || kind == '[' && steps[depth] == "*") {
				p.active = append(p.active, place)
			}
		}
		if len(p.active) == top {
			_, err = p.decoder.ReadValue()
		} else {
			err = p.walk(p.active[top:], depth+1)
		}
	}
	return err
}

func (p *picker) readName() ([]byte, error) {
	name, err := p.decoder.ReadValue()
	if err != nil {
		return nil, err
	}
	return unquote(name), nil
}

func unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, quoted) // half a surrogate pair becomes U+FFFD
	return text
}

// textOf is a string's text, trimmed, nothing for null, and any other value as it is written.
func textOf(value jsontext.Value) []byte {
	switch value.Kind() {
	case '"':
		return bytes.TrimSpace(unquote(value))
	case 'n':
		return nil
	}
	return value
}

func (p *picker) first(place int) jsontext.Value {
	for _, m := range p.found {
		if m.place == place {
			return m.value
		}
	}
	return nil
}

func (p *picker) addAmounts(event *record.Event) {
	for total, place := range p.sums {
		if place == none {
			event.Amounts = append(event.Amounts, record.Amount{Total: total, Text: record.One})
		}
		for _, m := range p.found {
			if m.place == place {
				event.Amounts = append(event.Amounts, record.Amount{Total: total, Text: textOf(m.value)})
			}
		}
	}
}

// identify gives a record its type and key, or says why it is bad.
func (p *picker) identify(event *record.Event, array jsontext.Pointer) (cause string) {
	typ := slices.IndexFunc(p.types, func(t recordType) bool {
		value := p.first(t.test)
		text := textOf(value)
		return t.array == array && (t.test == none || len(text) > 0 && (t.equals == "" || t.equals == string(text) || t.equals == string(p.identity(value))))
	})
	if typ < 0 {
		return fmt.Sprintf("the record that starts %.60q passes no test in the flow's record: add a type for it, or use where to leave such records out", p.text)
	}
	event.Type = typ
	return event.Identify(p.Types[typ], func(index int) ([]byte, string) {
		place := p.types[typ].values[index]
		value := p.first(place)
		switch kind := value.Kind(); {
		case value == nil:
			return nil, p.whyMissing(p.places[place])
		case kind == '{' || kind == '[':
			return nil, "that is an object or array: name a value within it"
		}
		return p.identity(value), "it is null or empty"
	})
}

// whyMissing says what a record has in place of some steps.
func (p *picker) whyMissing(steps []string) string {
	if p.text[0] != '{' {
		if p.Format == linesName && p.text[0] == '[' {
			return "the line is an array: if its elements are the records, set format to json"
		}
		return fmt.Sprintf("it is %.40q", p.text)
	}
	const shown = 12
	var names []string
	decoder := newLenientDecoder(bytes.NewBuffer(p.text))
	_, _ = decoder.ReadToken() // the record has been checked
	for decoder.PeekKind() == '"' && len(names) < shown {
		name, _ := decoder.ReadToken()
		names = append(names, fmt.Sprintf("%.40q", name.String()))
		_ = decoder.SkipValue()
	}
	why := "its members are [" + strings.Join(names, ", ") + "], and letter case counts"
	if strings.Contains(steps[0], ".") {
		why += "; a slash, not a dot, leads into an object"
	}
	return why
}

// explain words a decoder's error, and gives its offset in what the decoder was given.
func explain(err error) (cause string, offset int) {
	fault, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case !ok:
		return "there is no JSON value here", 0
	case errors.Is(err, jsontext.ErrDuplicateName):
		cause = fmt.Sprintf("an object has the name %.60q twice, so receivers could differ on its value: remove one", fault.JSONPointer.LastToken())
	case errors.Is(err, io.ErrUnexpectedEOF):
		cause = "the JSON stops short of its end"
	default:
		cause = "this is not JSON: " + fault.Err.Error()
	}
	return cause, int(fault.ByteOffset)
}
