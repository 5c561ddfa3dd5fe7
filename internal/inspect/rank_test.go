package inspect

import (
	"strings"
	"testing"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/testkit/inputtest"
)

func reportOn(t *testing.T, name, text string) *Report {
	t.Helper()
	report, err := File(inputtest.File(name, text), int64(len(text)), flow.Reading{})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestFile_OffersNoCountOrLineNumberAsTheKey(t *testing.T) {
	for _, name := range strings.Fields("count visits ORDERQTY order_count NbOfTxs num_orders Menge lineno OrderLineNo order_line_id POSNR item_no") {
		values := []string{"10", "20", "10", "20", "30"}
		if name == "visits" {
			values = []string{"3", "1", "3", "2", "1"}
		}
		var table, lines, elements string
		for _, value := range values {
			table, lines = table+"2026-03-01,"+value+"\n", lines+`{"`+name+`":`+value+"}\n"
			elements += `<Entry ` + name + `="` + value + `"/>`
		}
		for file, text := range map[string]string{"a.csv": "day," + name + "\n" + table, "a.jsonl": lines, "a.xml": "<Log>" + elements + "</Log>"} {
			if key := reportOn(t, file, text).Key; key != nil {
				t.Errorf("%s is offered %q", file, key)
			}
		}
	}
	for _, c := range []struct{ file, text, want string }{
		{"a.csv", "item_no,doc\n10,A7\n20,A7\n10,B8\n", "doc"},
		{"a.csv", "line_order_no,qty\n7,1\n7,2\n8,1\n", "line_order_no"},
		{"a.csv", "qty,account\n1,2\n2,1\n1,2\n", "account"},
		{"a.csv", "qty,plant\n1,10\n2,20\n1,10\n", "plant"},
		{"a.jsonl", "{\"id\":1}\n{\"id\":2}\n{\"id\":1}\n", "id"},
		{"a.txt", "H|x\nD|1|A7\nD|2|A7\nD|1|B8\nT|3\n", "3"},
		{"a.xml", `<R><Doc n="A7"><Line id="1"/><Line id="2"/></Doc><Doc n="B8"><Line id="3"/><Line id="4"/></Doc></R>`, "@n"},
		{"a.xml", `<Order><Line><No>1</No></Line><Line><No>2</No></Line><Line><No>3</No></Line></Order>`, ""},
	} {
		if key := strings.Join(reportOn(t, c.file, c.text).Key, ""); key != c.want {
			t.Errorf("%q is offered %q, want %q", c.text, key, c.want)
		}
	}
}

func TestFile_GivesOtherRecordsATypeOfTheirOwn(t *testing.T) {
	const order = `<Order customer="A" note="the larger kind"/><Order customer="B" note="the larger kind"/>`
	for _, c := range []struct {
		file, text, want string
		records          int64
	}{
		{"a.xml", "<R>" + order + `<Bill customer="A"/>` + order + "</R>", "record: Bill\n        key: \"@customer\"", 5},
		{"a.xml", "<R><Orders>" + order + `</Orders><Bills><Bill customer="A"/><Bill customer="B"/></Bills></R>`, "record: Bill\n", 4},
		{"a.xml", "<R>" + order + `<Bill sum="1.50"/>` + order + "</R>", "record: Bill\n    on_empty", 5},
		{"a.json", `{"bills":[{"bill_no":"B1"}],"orders":[{"order_no":"A1"},{"order_no":"A2"}]}`, "key: bill_no", 3},
	} {
		report := reportOn(t, c.file, c.text)
		trial, err := try(inputtest.File(c.file, c.text), pasted(t, report))
		if err != nil || trial.Fault != nil || trial.Records != c.records || !strings.Contains(strings.ReplaceAll(report.Flow, "'", `"`), c.want) {
			t.Errorf("%s gives %+v, %v by\n%s", c.text, trial, err, report.Flow)
		}
	}
}

func TestFile_KnowsEDIAfterOtherText(t *testing.T) {
	report := reportOn(t, "a", "Subject: orders, week 3\r\n\r\nUNB+UNOC:3+A+B+260301:0900+1'\nUNH+1+ORDERS:D:96A:UN'\nBGM+220+A1'\nUNT+3+1'\nUNZ+1+1'\n")
	if report.Format != "edifact" || report.Trial.Fault == nil || !strings.Contains(strings.Join(report.Notes, ""), "remove that") {
		t.Errorf("report = %+v", report)
	}
}
