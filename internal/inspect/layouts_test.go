package inspect

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format"
	"github.com/debatch/debatch/internal/format/record"
	"github.com/debatch/debatch/internal/testkit/inputtest"
)

// mark shows where a piece of a file went.
var mark = regexp.MustCompile(`m\d`)

// grouped returns the marks in the records of each message that the report's flow makes, as in "m1 m3, m2".
func grouped(t *testing.T, src record.Source, report *Report) string {
	t.Helper()
	scanner, err := format.Open(src, pasted(t, report), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer scanner.Close()
	var keys, messages []string
	for {
		event, err := scanner.Next()
		if errors.Is(err, io.EOF) {
			return strings.Join(messages, ", ")
		}
		if err != nil {
			t.Fatalf("%v by:\n%s", err, report.Flow)
		}
		if event.Kind != record.Record {
			continue
		}
		at := slices.Index(keys, string(event.Key))
		if at < 0 || event.Key == nil {
			at, keys, messages = len(keys), append(keys, string(event.Key)), append(messages, "")
		}
		messages[at] = strings.Join(append(strings.Fields(messages[at]), mark.FindAllString(string(event.Bytes), -1)...), " ")
	}
}

// ach is a NACHA file with one batch of the given class, whose lines end with end.
func ach(class, end string) string {
	entry := func(account, name string, cents int) string {
		if class == "IAT" {
			return fmt.Sprintf("622021000021%-17s%010d%-35s%s", "0007", cents, account, name)
		}
		return fmt.Sprintf("622021000021%-17s%010d%15s%s", account, cents, "", name)
	}
	var file strings.Builder
	for _, line := range []string{
		"101 021000021 9876543212605040900A094101", fmt.Sprintf("%-50s%s", "5220MILL", class),
		entry("77", "m1", 150), "705m2", entry("88", "m3", 200), entry("77", "m4", 50),
		"82200000040006300006000000000000000000000400", "9000001000001000000040006300006000000000000000000000400",
		strings.Repeat("9", 94), strings.Repeat("9", 94),
	} {
		fmt.Fprintf(&file, "%-94s%s", line, end)
	}
	return file.String()
}

func x12(first, second string) string {
	return "ISA*00*          *00*          *ZZ*MILL           *ZZ*SHOP           *260504*0900*U*00401*000000031*0*T*>~" +
		"GS*IN*MILL*SHOP*20260504*0900*7*X*004010~" + first + second + "GE*2*7~IEA*1*000000031~"
}

const balances = `01,MILLBANK,MILL,260504,0900,7,%s,,2/
02,MILL,MILLBANK,1,260504,,USD,2/
03,77,USD,010,5,,/
88,015,5,,/
16,165,10,0,,,m1 a/c 4
88,m2
49,20,5/
03,88,USD,010,5,,/
16,165,10,0,,,m3/
49,15,3/
98,35,2,10/
99,35,1,12/
`

// statements is two MT940 statements of one account, each with some text before and after it.
func statements(before, after string) (file string) {
	for _, m := range []string{"m1", "m2"} {
		file += before + ":20:STARTUMS\r\n:25:77\r\n:28C:1/1\r\n:60F:C260504EUR1,00\r\n:61:260504D1,00NTRFNONREF\r\n:86:rent\r\n" + m + "\r\n:62F:C260504EUR0,00\r\n" + after
	}
	return file
}

func idocs(layout string, numbers ...string) (file string) {
	for i, number := range numbers {
		file += fmt.Sprintf(layout, number, 2*i+1, 2*i+2)
	}
	return file
}

const (
	flatIDoc = "EDI_DC40  100%16s740\nE2EDK01005 m%d\nZ2NOTE000 m%d\n"
	xmlIDoc  = `<IDOC BEGIN="1"><EDI_DC40 SEGMENT="1"><MANDT>100</MANDT><DOCNUM>%s</DOCNUM></EDI_DC40><E1EDP01><T>m%d</T></E1EDP01><E1EDP01><T>m%d</T></E1EDP01></IDOC>`
)

func TestFile_KnowsLayouts(t *testing.T) {
	var blocked string
	for line := range strings.Lines(fmt.Sprintf(balances, "40")) {
		blocked += fmt.Sprintf("%-40s", strings.TrimSpace(line))
	}
	const blocks = "{1:F01MILLDEFFAXXX0000000000}{2:I940MILLDEFFXXXXN}{4:\r\n"
	cases := []struct{ name, file, text, suggests, want string }{
		{"NACHA", "a", ach("PPD", "\r\n"), "key: '13-29'", "m1 m2 m4, m3"},
		{"NACHA with no line ends", "a", ach("PPD", ""), "record_length: 94", "m1 m2 m4, m3"},
		{"NACHA with trimmed lines", "a", regexp.MustCompile(` +\n`).ReplaceAllString(ach("CCD", "\n"), "\n"), "key: '13-29'", "m1 m2 m4, m3"},
		{"international NACHA", "a", ach("IAT", "\n"), "key: '40-74'", "m1 m2 m4, m3"},
		{"BAI2", "a.csv", fmt.Sprintf(balances, ""), "record: '^03,'", "m1 m2, m3"},
		{"BAI2 with wrapped text", "a", strings.Replace(fmt.Sprintf(balances, ""), "88,m2", "m2", 1), "addenda: '*'", "m1 m2, m3"},
		{"BAI2 in blocks", "a", blocked, "record_length: 40", "m1 m2, m3"},
		{"BAI2 on one line", "a", strings.NewReplacer("m2\n", "m2/", "\n", "").Replace(fmt.Sprintf(balances, "")), "line_end: /", "m1 m2, m3"},
		{"MT940", "a", statements("", "-\r\n"), "record: '^:20:'", "m1, m2"},
		{"MT940 below a line of the bank's", "a", ":940:\r\n" + statements("", ""), "record: '^:20:'", "m1, m2"},
		{"MT940 with lines above each", "a", statements("MILLNL2A\r\n940\r\nMILLNL2A\r\n", "-\r\n"), `line_end: "\r\n-\r\n"`, "m1, m2"},
		{"MT940 in SWIFT blocks", "a", statements(blocks, "-}{5:{CHK:0}}\r\n"), `{1:`, "m1, m2"},
		{"MT940 in joined blocks", "a", statements(blocks, "-}"), "line_end: '-}'", "m1, m2"},
		{"MT940 in joined blocks with trailers", "a", statements(strings.Replace(blocks, "{4:", "{3:{108:7}}{4:", 1), "-}{5:{CHK:0}}"), "line_end: '}}'", "m1, m2"},
		{"flat IDocs", "a", idocs(flatIDoc, "41", "42"), "key: '14-29'", "m1 m2, m3 m4"},
		{"flat IDocs with no numbers", "a", idocs(flatIDoc, "", ""), "record: '^EDI_DC'", "m1 m2, m3 m4"},
		{"one XML IDoc", "a", "<ORDERS05>" + idocs(xmlIDoc, "41") + "</ORDERS05>", "key: EDI_DC40/DOCNUM", "m1 m2"},
		{"XML IDocs with one number", "a", "<ORDERS05>" + idocs(xmlIDoc, "0", "0") + "</ORDERS05>", "record: IDOC", "m1 m2, m3 m4"},

		{"header and detail", "a", "H|7|m1\nD|nut|m2\nD|pin|m3\nH|8|m4\nD|nut|m5\n", "key: '2'", "m1 m2 m3, m4 m5"},
		{"header and detail named .csv", "a.csv", "HEADER,A7,m1\nLINE,nut,m2\nHEADER,A8,m3\nLINE,nut,m4\n", "addenda", "m1 m2, m3 m4"},
		{"header and detail within a file's own", "a", "00;x\n10;7;m1\n20;1;2;m2\n10;8;m3\n20;1;2;m4\n30;m5\n99;2\n", "record: '^10;'", "m1 m2, m3 m4 m5"},
		{"header, detail and trailer", "a", "H0007 m1\nDnut m2 4\nT1\nH0008 m3\nDpin m4 4\nDnut m5 4\nT2\n", "addenda: '^D|^T'", "m1 m2, m3 m4 m5"},
		{"header and detail with words for tags", "a", "ORDER\t47\tm1\nITEM\tm2\t5\nITEM\tm3\t1\nORDER\t48\tm4\nITEM\tm5\t5\n", "key: '2'", "m1 m2 m3, m4 m5"},
		{"detail under the last header alone", "a", "H|A7|m1\nH|A8|m2\nD|1|m3|5\nD|2|m4|1\n", "key: '2'", "m1, m2 m3 m4"},
		{"columns in bytes", "a", "Hx\nD éa A7 m1\nD abc A7 m2\nD öc A8 m3\n", "columns_in: bytes", "m1 m2, m3"},

		{"no header row", "a.csv", "7,2026-05-04,m1\n7,2026-05-05,m2\n8,2026-05-04,m3\n", "key: column1", "m1 m2, m3"},
		{"no header row and no numbers", "a.txt", "north;nut;m1\nnorth;pin;m2\nsouth;bolt;m3\n", "key: column1", "m1 m2, m3"},
		{"a first column that is no tag", "a.txt", "A,1,m1\nB,2,m2\nA,3,m3\nB,4,m4\n", "key: column1", "m1 m3, m2 m4"},
		{"no header row, under a title", "a.csv", "May 2026,,\n7,1.50,m1\n7,2.00,m2\n8,0.25,m3\n", `May \d+`, "m1 m2, m3"},
		{"no header row, and a word among numbers", "a.csv", "7;1,5;n/a;m1\n7;2,5;3;m2\n8;1,0;4;m3\n", "delimiter: ';'", "m1 m2, m3"},
		{"no header row, and a line break", "a.csv", "7,1,\"m1\nx\"\n7,2,m2\n8,3,m3\n", "key: column1", "m1 m2, m3"},
		{"no header row, and addresses", "a.txt", "Mill Lane m1;4415 Lever\nQuay m2;4000-385 Porto\n", "columns:", "m1, m2"},
		{"years as names", "a.csv", "order,2025,2026,note\nA7,1,2,m1\nA7,3,4,m2\nA8,5,6,m3\n", "key: order", "m1 m2, m3"},
		{"labels and values", "a.txt", "Account:;77\nPeriod:;May\nOrder;Text\n7;m1\n7;m2\n8;m3\n", "key: Order", "m1 m2, m3"},
		{"padded labels with no colons", "a.csv", "Account,77,\nPeriod,May,\nOrder,Qty,Text\n7,1,m1\n7,1,m2\n8,1,m3\n", "key: Order", "m1 m2, m3"},
		{"comments above the header", "a.csv", "# May\n# by Ann, admin\norder,text\n7,m1\n7,m2\n8,m3\n", "key: order", "m1 m2, m3"},
		{"a PDF", "a", "%PDF-1.7\r%\xe2\xe3\nm1\n", "format: binary", "m1"},
		{"a table that starts as a picture does", "a", "BMW,7,m1\nBMW,7,m2\nVW,8,m3\n", "format: csv", "m1 m2, m3"},
		{"a JSON array named as lines", "a.jsonl", "[\n" + `{"id":7,"t":"m1"},` + "\n" + `{"id":8,"t":"m2"}` + "\n]", "format: json\n", "m1, m2"},
		{"a total row", "a.csv", "Order,Text,Qty\n7,m1,1\n8,m2,1\nReport Total,,2\n", "drop: '^Report Total,'", "m1, m2"},
		{"subtotals", "a.csv", "Order,Text,Qty\n7,m1,1\n7,m2,1\nSubtotal,,2\n8,m3,1\nSubtotal,,1\nTotal,,3\n", "- '^Subtotal,'", "m1 m2, m3"},
		{"a query's output", "a.csv", "Order,Text\n-----,----\n7,m1\n7,m2\n8,m3\n\n(3 rows affected)\n", "key: Order", "m1 m2, m3"},
		{"no quoting", "a.txt", "order\ta\tb\n7\t\"Blue\tm1\n8\tred\tm2\n7\t5\"\tm3\n", "quote: none", "m1 m3, m2"},
		{"escapes", "a.csv", "order,a\n" + `7,"a \"b\" m1"` + "\n8,m2\n", `escape: '\'`, "m1, m2"},
		{"XML headers and lines as siblings", "a", "<b><Header><No>7</No></Header><L>m1</L><L>m2</L><Header><No>8</No></Header><L>m3</L></b>", "key: '../Header/No'", "m1 m2, m3"},
		{"JSON Lines", "a", `{"v":1,"order":{"id":7},"t":"m1"}` + "\n" + `{"v":1,"order":{"id":8},"t":"m2"}` + "\n" + `{"v":1,"order":{"id":"7"},"t":"m3"}`, "key: order/id", "m1 m3, m2"},
		{"a JSON document", "a", "\ufeff" + `{"tags":[1,2,3],"data":{"orders":[{"no":7,"l":[{"t":"m1"}]},{"no":8,"l":[{"t":"m2"}]}]}}`, "record: /data/orders", "m1, m2"},
		{"a JSON array, a record to a line", "a.txt", "[\n" + `{"id":7,"t":"m1"},` + "\n" + `{"id":7,"t":"m2"},{"id":8,"t":"m3"}` + "\n]", "format: json\n    key: id", "m1 m2, m3"},
		{"X12", "a.txt", x12("ST*810*1~BIG*20260504*7*m1~SE*3*1~", "ST*810*2~BIG*20260505*7*m2~SE*3*2~"), "key: BIG02", "m1 m2"},
		{"X12 of two kinds", "a.txt", x12("ST*810*1~BIG*20260504*7*m1~SE*3*1~", "ST*850*2~BEG*00*SA*7*m2~SE*3*2~"), "record: '*'", "m1, m2"},
		{"EDIFACT", "a.csv", "UNB+UNOC:3+A+B+260504:0900+1'\nUNH+1+ORDERS'\nBGM+220+7+m1\xe9'\nUNT+3+1'\nUNZ+1+1'\n", "key: BGM02.1", "m1"},
		{"a constant is no key", "a.csv", "order,date,text\n7,2026-05-04,m1\n7,2026-05-05,m2\n", "format: csv", "m1, m2"},
		{"nor is it in XML", "a", `<b id="7"><r v="1">m1</r><r v="1">m2</r></b>`, "record: r", "m1, m2"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			src := inputtest.File(c.file, c.text)
			report, err := File(src, int64(len(c.text)), flow.Reading{})
			if err != nil || !strings.Contains(report.Flow, c.suggests) {
				t.Fatalf("%+v, %v; want a flow with %s", report, err, c.suggests)
			}
			if got := grouped(t, src, report); got != c.want {
				t.Errorf("the messages hold %q, want %q, by:\n%s", got, c.want, report.Flow)
			}
		})
	}
}

func TestFile_SuggestsNothingWhenItCannotTell(t *testing.T) {
	for name, text := range map[string]string{
		"a letter":           "Dear all,\nPlease find the orders attached.\nRegards\n",
		"prose":              "First, we read the file.\nThen again, we may not.\nAt last, it is done.\nSo far, so good.\n",
		"a log":              "12:00 started\n12:01 read 3 files\n12:05 done\n",
		"a log in brackets":  "[1] started\n[2] read three files\n[3] done\n",
		"MT940 run together": statements("{1:F01}{4:\r\n", "-}x"),
		"JSON with no array": `{"a": 1}`,
		"blocks":             strings.Repeat("D0007 nut ", 30),
		"a guess that fails": "F0\nB1 x\nD7\nA\nD8\nE\nB2 x\nB3 x\nD8\nA\nD9\nE\nE\nT\n",
	} {
		t.Run(name, func(t *testing.T) {
			report, got := written(t, "a.txt", text)
			if report.Flow != "" || report.Command != "" || !strings.Contains(got, "no flow is suggested") {
				t.Errorf("got:\n%s", got)
			}
		})
	}
}

func TestFile_TellsOfAKeyWithGaps(t *testing.T) {
	_, got := written(t, "a.csv", "Order No,Item\n1001,nut\n,pin\n1002,bolt\n")
	if !strings.Contains(got, "Order No would be a key, but is empty in 1 of the records") || !strings.Contains(got, "blank_key") {
		t.Errorf("got:\n%s", got)
	}
}
