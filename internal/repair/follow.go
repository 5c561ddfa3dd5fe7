package repair

import (
	"maps"
	"slices"
	"strings"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/flow/condition"
	"github.com/debatch/debatch/internal/format/record"
	"github.com/debatch/debatch/internal/step/whole"
)

// follow finds a correction's key, fields and records by how it differs from the document that it
// replaces, which the flow cannot read. It refuses what may change the message's way unseen.
func (m Message) follow(corrected record.Source, result *Result) error {
	chooser, err := condition.NewChooser(m.Reading.Choices, m.Reading.FieldNames())
	if err != nil {
		return err
	}
	root, err := compare([2]record.Source{m.Document, corrected}, [2]string{m.MediaType, result.MediaType})
	switch {
	case err != nil:
		return err
	case root == nil && slices.ContainsFunc(m.Reading.FieldNames(), chooser.Uses):
		return refusal("the flow decides by fields, and they cannot be followed through a step's document that is lost or over %d MiB: %s", whole.MaxBytes>>20, uploadInstead)
	case root == nil:
		return nil
	}
	if err := m.checkKey(root); err != nil {
		return err
	}
	if result.Records, err = m.countRecords(root); err != nil {
		return err
	}
	return m.followFields(root, chooser, result)
}

// trail is what became of one of a message's values.
type trail struct {
	// own are the values that now stand for it under its name. It is nil if none of those has changed.
	own []string
	// others have taken its place under another name.
	others []string
	// unclear means that something changed under its name, where a step had put another value.
	unclear bool
	// gone means that the old document had it, and the new one has not.
	gone bool
}

// trace follows a value that may stand under any of some names. Mixed means that some records had another.
func trace(root *place, value string, mixed bool, names ...string) (t trail) {
	var had, has, named, changed, rewritten bool
	var own, strays []string
	is := func(v string) bool { return v == value }
	if root.words && !slices.Contains(root.values[was], value) {
		// It is several words, or a part of one.
		parts := word.FindAllString(value, -1)
		is = func(v string) bool { return strings.Contains(v, value) || slices.Contains(parts, v) }
	}
	root.walk(func(p *place) bool {
		held, holds := slices.ContainsFunc(p.values[was], is), slices.ContainsFunc(p.values[now], is)
		had, has = had || held, has || holds
		added, removed := p.beyond(now), p.beyond(was)
		// Among values that are not the records', a new one counts only if it replaces this, or may be on a new record's line.
		among := p.words || slices.ContainsFunc(p.values[was], func(v string) bool { return !is(v) })
		if held && among && !mixed && !p.longer && !slices.ContainsFunc(removed, is) {
			added = nil
		}
		switch itsName := p.name != "" && slices.Contains(names, p.name); {
		case itsName && held:
			named, changed = true, changed || len(added)+len(removed) > 0
			if mixed {
				added = p.values[now]
			} else if holds {
				own = append(own, value)
			}
			own = append(own, added...)
		case itsName:
			strays, rewritten = append(strays, added...), rewritten || len(p.values[was]) > 0
		case held:
			t.others = append(t.others, added...)
		}
		return true
	})
	t.gone = had && !has
	switch {
	case named && len(own) == 0 && len(strays) == 0: // it was taken out
		t.own = []string{""}
	case named && len(own) == 0, !named && value == "" && !rewritten: // it was moved, or put in
		t.own = strays
	case !named:
		t.unclear = slices.ContainsFunc(strays, func(v string) bool { return v != value })
	case changed:
		t.own = own
	}
	if named && value == "" {
		t.others = nil // any value may have been empty
	} else if !named && t.gone && len(t.others) == 0 {
		t.others = []string{""}
	}
	return t
}

func (m Message) checkKey(root *place) error {
	places := m.typ().Key
	if len(places) == 0 {
		return nil
	}
	for i, part := range record.KeyParts([]byte(m.Key), len(places)) {
		t := trace(root, string(part), false, lastName(places[i]))
		if t.gone || t.unclear || slices.ContainsFunc(t.own, func(v string) bool { return v != string(part) }) {
			return refusal("it changes the message's key, %q: to change a key, %s", m.Key, uploadInstead)
		}
	}
	return nil
}

// countRecords counts what the old document has once for each record: by the record's name if it can.
func (m Message) countRecords(root *place) (int64, error) {
	var named, repeated []int64
	name := lastName(m.typ().Record)
	root.walk(func(p *place) bool {
		switch {
		case p.count[was] != m.Records || p.count[now] == 0:
		case p.name == name && p != root:
			named = append(named, p.count[now])
		case m.Records > 1 || p == root && p.count[now] > 1:
			repeated = append(repeated, p.count[now])
			return false
		}
		return true
	})
	if len(named) > 0 {
		repeated = named[:1]
	}
	switch repeated = slices.Compact(repeated); len(repeated) {
	case 0:
		return m.Records, nil
	case 1:
		return repeated[0], nil
	default:
		return 0, refusal("it may have %d records or %d, and they cannot be told apart in what a step has made: %s", repeated[0], repeated[1], uploadInstead)
	}
}

func (m Message) followFields(root *place, chooser *condition.Chooser, result *Result) error {
	result.Fields = maps.Clone(m.Fields)
	// differs reports whether the message would go another way if a field had any of some values.
	differs := func(name string, values []string) bool {
		facts := condition.Facts{Key: m.Key, Type: m.Type, Source: m.Source, Records: result.Records, Fields: result.Fields}
		other := facts
		other.Fields = map[string]string{}
		maps.Copy(other.Fields, result.Fields)
		return slices.ContainsFunc(values, func(value string) bool {
			other.Fields[name] = value
			return chooser.Disagreement(facts, other) != ""
		})
	}
	trails := map[string]trail{}
	for _, field := range m.Reading.Fields {
		t := trace(root, m.Fields[field.Name], slices.Contains(m.Spread.Mixed, field.Name), lastName(field.Name), lastName(field.At))
		if len(t.own) > 0 && t.own[0] != "" && m.Reading.BlankFields == flow.BlankPrevious {
			t.own = slices.DeleteFunc(t.own, func(v string) bool { return v == "" })
		}
		if trails[field.Name] = t; len(t.own) > 0 && result.Fields != nil {
			result.Fields[field.Name] = t.own[0]
		}
	}
	result.Spread = flow.Spread{}
	for _, name := range m.Reading.FieldNames() {
		t := trails[name]
		if t.unclear && chooser.Uses(name) || differs(name, t.others) {
			return refusal("it changes what may be the field %s, %q, which the message goes by, and that cannot be told in what a step has made: %s", name, m.Fields[name], uploadInstead)
		}
		mixed, disputed := slices.Contains(m.Spread.Mixed, name), m.Spread.Disputed && chooser.Uses(name)
		if t.own != nil {
			mixed, disputed = slices.ContainsFunc(t.own, func(v string) bool { return v != t.own[0] }), false
		}
		if mixed {
			result.Spread.Mixed = append(result.Spread.Mixed, name)
			result.Spread.Disputed = result.Spread.Disputed || disputed || differs(name, t.own)
		}
	}
	return nil
}
