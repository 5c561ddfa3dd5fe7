package flatfile_test

import (
	"strings"
	"testing"

	"github.com/debatch/debatch/internal/testkit/formattest"
)

func TestMixedLineBreaks(t *testing.T) {
	schema := xsd("", rec("F", lines, rec("O+", infixLines, tagged("H", "id"), rec("L*", positional+` tag_name="L"`, column("n", 2, `pos_offset="1"`)))))
	want := docs("F={O={H={id={A}}L={n={11}}}O={H={id={B}}L={n={22}}}}")
	var examples []example
	breaks := []string{"\r\n", "\n", "\r"}
	for i := range 81 {
		file := "H,A" + breaks[i%3] + "L11" + breaks[i/3%3] + "H,B" + breaks[i/9%3] + "L22" + breaks[i/27]
		examples = append(examples, example{name: file, schema: schema, file: file, want: want})
	}
	run(t, append(examples,
		example{name: "lines of one field", schema: rows("", commas, fields("a")), file: "1\n2\r\n", want: docs("F={R={a={1}}R={a={2}}}")},
		example{name: "a line feed before what is no line", schema: schema, file: "H,A\nLater on\r\n", want: docs("F={O={H={id={A\nLater on}}}}")},
		example{name: "a wrapped line feed", schema: rows("", commas, field("a", quoted), field("b", "")), file: "\"1\n2\",x\r\n3,y\nz\r\n", want: docs("F={R={a={1\n2}b={x}}R={a={3}b={y\nz}}}")},
		example{name: "a bad line is no value once lines have ended so", schema: pairs, file: "1,2\n3,4\n5\r\n", fault: `line 3, byte 8: "5" does not fit`},
	))
}

func TestLastLineCutShort(t *testing.T) {
	early := rows(`allow_early_termination="true"`, positional, column("a", 1), column("b", 3))
	optional := rows("", commas, fields("a b?"))
	const cut = "probably cut short"
	run(t, []example{
		{name: "in a column", schema: early, file: "A100\r\nB200\r\nC3", fault: `line 3, byte 12: the last line, "C3", is shorter`},
		{name: "before a field", schema: optional, file: "A,1\r\nB,2\r\nC", fault: cut},
		{name: "in a record of several lines", schema: xsd("", rec("F", lines, rec("O+", infixLines, tagged("H", "id"), tagged("D*", "a b?")))), file: "H,1\r\nD,a,1\r\nD,b,2\r\nD,c", fault: cut},
		{name: "is set aside", schema: optional, flow: "record: R, on_bad_record: set_aside", file: "A,1\r\nB,2\r\nC", want: docs("F={R={a={A}b={1}}}", "F={R={a={B}b={2}}}"), setAside: cut},
		{name: "not if it is ended", schema: optional, file: "A,1\r\nB,2\r\nC\r\n", want: docs("F={R={a={A}b={1}}R={a={B}b={2}}R={a={C}}}")},
		{name: "not if lines vary", schema: early, file: "A100\r\nB20\r\nC3", want: docs("F={R={a={A}b={100}}R={a={B}b={20}}R={a={C}b={3}}}"), warning: "lacks the line break"},
	})
}

func TestOlderReadingGivesWhatItGave(t *testing.T) {
	inFolderWith(t, files{"s.xsd": rows("", commas, fields("a b?"))})
	reading := formattest.Reading(t, "format: flatfile, schema: s.xsd")
	reading.PinnedAt = 2
	got := formattest.Scan(t, "A,1\nx\r\nB,2\r\nC", reading)
	if want := "<b>1\nx</b></R><R><a>B</a><b>2</b></R><R><a>C</a></R>"; got.Fault != nil || !strings.Contains(got.Text(), want) {
		t.Errorf("got %q, %v", got.Text(), got.Fault)
	}
}
