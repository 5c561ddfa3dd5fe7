package config

import "testing"

func TestFlags_MatchTheSameFlowInAFile(t *testing.T) {
	for _, c := range []struct {
		name  string
		file  string
		flags Flags
		want  string
	}{
		{"none is the default", "", Flags{}, `production-orders: {record: ProductionOrder, key: "@sch_prod_order_id"}`},
		{"a key alone keeps the default record", "", Flags{Key: []string{"A", "B"}, To: "dir:x"}, `production-orders: {record: ProductionOrder, key: [A, B], to: "dir:x"}`},
		{"a record drops the default key", "", Flags{Flow: "f", Record: "R"}, "f: {record: R}"},
		{"a flat format drops both", "", Flags{Format: "csv", Delimiter: `\t`, Encoding: "latin1"}, "production-orders: {format: csv, delimiter: tab, encoding: latin1}"},
		{"a key gives a flow convoys by key", "f: {record: R}", Flags{Key: []string{"K"}}, "f: {record: R, key: K}"},
		{"a key leaves convoy: flow alone", "f: {record: R, convoy: flow}", Flags{Key: []string{"K"}}, "f: {record: R, key: K, convoy: flow}"},
		{"only the chosen flow changes", "a: &a {record: R}, b: *a", Flags{Flow: "b", Record: "S"}, "a: {record: R}, b: {record: S}"},
		{"several flows need no choice", "a: {}, b: {}", Flags{}, "a: {}, b: {}"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.file != "" {
				c.flags.Config = configFile(t, "flows: {"+c.file+"}")
			}
			config, err := c.flags.Load(nil)
			checkEqual(t, err, nil)
			checkEqual(t, config, mustParse(t, "flows: {"+c.want+"}"))
		})
	}
}

func TestFlags_Refuses(t *testing.T) {
	file := configFile(t, everyKey)
	for _, c := range []struct {
		name        string
		flags       Flags
		where, want string
	}{
		{"bad format", Flags{Format: "cvs"}, "--format: ", `did you mean "csv"?`},
		{"bad endpoint", Flags{To: "out"}, "--to: ", "dir:PATH"},
		{"empty key", Flags{Key: []string{""}}, "--key: ", "no value"},
		{"bad name", Flags{Flow: "a/b", Record: "R"}, "the command line: ", "cannot name a flow"},
		{"no flow chosen", Flags{Config: file, Record: "R"}, "", "--flow, use one of orders, shipments"},
		{"unknown flow", Flags{Config: file, Flow: "order", Record: "R"}, "", `did you mean "orders"?`},
		{"record beside types", Flags{Config: file, Flow: "shipments", Record: "R"}, "--record: ", "each type"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := c.flags.Load(nil)
			checkError(t, err, c.where, c.want)
		})
	}
}
