package state

import (
	"maps"
	"slices"

	"github.com/debatch/debatch/internal/flow/condition"
)

// ConditionFacts are what a condition is tested on. source is the name of the message's file.
func (m *Message) ConditionFacts(source string) condition.Facts {
	return condition.Facts{Key: m.Key, Type: m.Type, Source: source, Records: m.Holds(), Fields: m.Fields}
}

// JoinFields gives each field its first value that is not empty, and names those that have two.
// The members of a merged message are of several types, and each may lack the others' fields.
func JoinFields(first, second map[string]string) (joined map[string]string, differing []string) {
	if len(first) == 0 {
		return second, nil
	}
	joined = maps.Clone(first)
	for _, name := range slices.Sorted(maps.Keys(second)) {
		if value := second[name]; joined[name] == "" {
			joined[name] = value
		} else if value != "" && value != joined[name] {
			differing = append(differing, name)
		}
	}
	return joined, differing
}
