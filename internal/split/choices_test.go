package split_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/debatch/debatch/internal/testkit/formattest"
)

func TestChoices_DivideTheRecordsThatGoDifferentWays(t *testing.T) {
	const flow, file = "format: csv, columns: [k, p, n], key: k, fields: {plant: p, unit-count: n}, ", "A,N,1\nA,N,2\nA,S,300\nA,N,4\n"
	whole := formattest.Files{"A.csv": file}
	byPlant := formattest.Files{"A-1.csv": "A,N,1\nA,N,2\n", "A-2.csv": "A,S,300\n", "A-3.csv": "A,N,4\n"}
	for name, c := range map[string]struct {
		flow string
		want formattest.Files
	}{
		"no choice":              {"to: outbox", whole},
		"a route":                {`routes: {n: {when: 'plant == "N"', to: outbox}}`, byPlant},
		"a step":                 {`steps: [{convert: json, when: 'plant == "N"'}]`, byPlant},
		"a route's step":         {`routes: {all: {steps: [{convert: json, when: 'plant == "N"'}], to: outbox}}`, byPlant},
		"a placeholder":          {`to: "dir:out/{plant}"`, byPlant},
		"a name with a dash":     {`routes: {big: {when: 'int($env["unit-count"]) > 100', to: outbox}}`, byPlant},
		"the same outcome":       {`routes: {known: {when: 'plant in ["N", "S"]', to: outbox}}`, whole},
		"the message's size too": {`routes: {n: {when: 'plant != "" and records > 1', to: outbox}}`, byPlant},
		"a convoy that counts":   {`end: {count: 2}, routes: {n: {when: 'plant == "N"', to: outbox}}`, whole},
	} {
		t.Run(name, func(t *testing.T) {
			if got := formattest.Split(t, file, formattest.Reading(t, flow+c.flow)); !maps.Equal(got, c.want) {
				t.Errorf("messages = %q, want %q", got, c.want)
			}
		})
	}
}

func TestChoices_AnEmptyValueDividesOnlyIfTheFlowSaysSo(t *testing.T) {
	const flow, file = `key: "1", fields: {plant: "2"}, to: "dir:out/{plant}", `, "A,N\nA,\nA,S\nA,\n"
	const table, lines = `format: csv, columns: ["1", "2"]`, `format: lines, record: ^A, delimiter: ","`
	for keys, want := range map[string][]string{
		table:                           {"A,N\nA,\n", "A,S\nA,\n"},
		lines:                           {"A,N\nA,\n", "A,S\nA,\n"},
		lines + ", blank_fields: empty": {"A,\n", "A,\n", "A,N\n", "A,S\n"},
	} {
		if got := slices.Sorted(maps.Values(formattest.Split(t, file, formattest.Reading(t, flow+keys)))); !slices.Equal(got, want) {
			t.Errorf("%s: messages = %q, want %q", keys, got, want)
		}
	}
}
