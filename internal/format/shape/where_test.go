package shape_test

import (
	"testing"

	"github.com/debatch/debatch/internal/testkit/formattest"
)

func TestWhere_LeavesOutRecordsThatHaveNoKey(t *testing.T) {
	type files = formattest.Files
	const wanted = `, where: 's != "draft"'`
	const sets = "ST*850*1~BEG*00*SA*A~SE*3*1~"
	const isa = "ISA*00*          *00*          *ZZ*MILL           *ZZ*SHOP           *260504*0900*U*00401*000000031*0*T*>~GS*PO*MILL*SHOP*20260504*0900*7*X*004010~"
	formattest.Run(t, []formattest.Case{
		{Name: "xml", Flow: `record: r, key: "@k", envelope: none, message: record, fields: {s: "@s"}` + wanted, File: `<b><r s="draft"/><r k="A"/></b>`, Want: files{"A-1.xml": `<r k="A"/>`}},
		{Name: "csv", Flow: "format: csv, key: k, fields: {s: s}" + wanted, File: "k,s\n,draft\nA,new\n", Want: files{"A.csv": "k,s\nA,new\n"}},
		{Name: "lines", Flow: "format: lines, record: ., key: 1-1, fields: {s: 2-6}" + wanted, File: " draft\nAnew  \n", Want: files{"A.txt": "Anew  \n"}},
		{Name: "jsonl", Flow: "format: jsonl, key: k, fields: {s: s}" + wanted, File: `{"s":"draft"}` + "\n" + `{"k":"A"}` + "\n", Want: files{"A.jsonl": `{"k":"A"}` + "\n"}},
		{
			Name: "x12", Flow: `format: x12, control_numbers: keep, key: BEG03, fields: {s: ST01}, where: 's == "850"'`,
			File: isa + sets + "ST*997*2~AK1*PO~SE*3*2~GE*2*7~IEA*1*000000031~", Want: files{"A.edi": isa + sets + "GE*1*7~IEA*1*000000031~"},
		},
		{Name: "a key that does not match", Flow: `format: csv, key: {from: k, match: 'PO-(.)'}, fields: {s: s}` + wanted, File: "k,s\nnone,draft\nPO-A,new\n", Want: files{"A.csv": "k,s\nPO-A,new\n"}},
		{Name: "one that is wanted needs its key", Flow: "format: csv, key: k, fields: {s: s}" + wanted, File: "k,s\nA,new\n,new\n", Fault: "line 3, byte 10: the row"},
		{Name: "or is set aside", Flow: "format: csv, key: k, on_bad_record: set_aside, fields: {s: s}" + wanted, File: "k,s\n,draft\n,new\n", Want: files{}, SetAside: `{"line":3`},
		{Name: "other faults are not filtered", Flow: `format: jsonl, key: k, where: 'key == "A"'`, File: "{\n", Fault: "line 1"},
	})
}

func TestWhere_WarnsOfAFieldThatIsNeverThere(t *testing.T) {
	formattest.Run(t, []formattest.Case{
		{Name: "misspelled", Flow: `record: r, fields: {s: Stauts}, where: 's == "new"'`, File: "<b><r><Status>new</Status></r></b>", Warning: `the field s, which is empty in every record: check the spelling and letter case of its place, "Stauts"`},
		{Name: "nothing is wanted", Flow: `record: r, fields: {s: Status}, where: 's == "new"'`, File: "<b><r><Status>old</Status></r><r/></b>"},
		{Name: "a name with a dash", Flow: `record: r, fields: {my-s: Status}, where: 'my-s == "new"'`, Fault: `$env["my-s"]`},
		{Name: "which $env reads", Flow: `record: r, envelope: none, fields: {my-s: .}, where: '$env["my-s"] == "new"'`, File: "<b><r>new</r><r/></b>", Want: formattest.Files{"1.xml": "<r>new</r>"}},
	})
}
