package flatfile_test

import (
	"strings"
	"testing"
)

var (
	pairs  = rows("", commas, fields("a b"))
	orders = xsd("", rec("F", lines, rec("O+", infixLines, tagged("H", "id"), tagged("D*", "sku n"))))
)

func TestDelimitedRecords(t *testing.T) {
	order := func(name string) string { return rows("", commas+` child_order="`+name+`"`, fields("a b")) }
	one := docs("F={R={a={1}b={2}}}")
	run(t, []example{
		{name: "infix", schema: order("infix"), file: "1,2\r\n", want: one},
		{name: "prefix", schema: order("prefix"), file: ",1,2\r\n", want: one},
		{name: "postfix", schema: order("postfix"), file: "1,2,\r\n", want: one},
		{name: "postfix needs its last delimiter", schema: order("postfix"), file: "1,2\r\n", fault: `lacks the "," after <b>`},
		{name: "unless that is suppressed", schema: rows("", commas+` child_order="postfix" suppress_trailing_delimiters="true"`, fields("a b c?")), file: "1,2\r\n", want: one},
		{name: "a tag makes prefix the default", schema: rows("", commas+` tag_name="T"`, fields("a b")), file: "T,1,2\r\n", want: one},
		{name: "a tag before infix", schema: rows("", commas+` tag_name="T" child_order="infix"`, fields("a b")), file: "T1,2\r\n", want: one},
		{name: "a delimiter of several characters", schema: rows("", `child_delimiter_type="hex" child_delimiter="0x7C0xA6"`, fields("a b")), file: "1|¦2|\r\n", want: docs("F={R={a={1}b={2|}}}")},
		{
			name: "the schema's defaults", file: `'1''x'*;\;2;` + "\r\n", want: docs("F={R={a={1'x}b={;2}}}"),
			schema: rows(`child_delimiter_type="hex" default_child_delimiter="0x3B" default_child_order="postfix" wrap_char_type="char" default_wrap_char="'" `+
				`escape_char_type="char" default_escape_char="\" pad_char_type="char" default_pad_char="*"`,
				`child_delimiter_type="default" child_order="default" escape_char_type="default"`, field("a", `wrap_char_type="default"`), field("b", "")),
		},
		{name: "a default that a field does not ask for", schema: rows(`wrap_char_type="char" default_wrap_char="'"`, commas, fields("a b")), file: "'1',2\r\n", want: docs("F={R={a={'1'}b={2}}}")},
		{name: "wrapped", schema: rows("", commas, field("a", quoted), field("b", quoted)), file: "\"x,\r\n\"\"y\"\" \",5\"\r\n", want: docs("F={R={a={x,&#xD;\n\"y\" }b={5\"}}}")},
		{name: "escaped", schema: rows("", commas+` escape_char_type="char" escape_char="\"`, fields("a b")), file: `x\,\\\d,y\  ` + "\r\n", want: docs(`F={R={a={x,\d}b={y }}}`)},
		{name: "padded", schema: rows("", commas, field("a", ""), field("b", `justification="right" pad_char_type="char" pad_char="0"`)), file: " x  ,0010\r\n", want: docs("F={R={a={ x}b={10}}}")},
		{name: "markup stays text", schema: rows("", commas, field("@a", ""), field("b", "")), file: "\"<\t,</b>&]]>\r\n", want: docs(`F={<R a="&quot;&lt;&#x9;">b={&lt;/b&gt;&amp;]]&gt;}</R>}`)},
		{name: "optional fields at the end", schema: rows("", commas, fields("a b? c?")), file: "1\r\n1,\r\n1,2,3\r\n", want: docs("F={R={a={1}}R={a={1}b={}}R={a={1}b={2}c={3}}}")},
		{name: "speed fills fields in order", schema: rows("", commas, fields("a b? c")), file: "1,2\r\n", fault: "ends before <c>"},
		{name: "complexity leaves text for the required", schema: rows(`parser_optimization="complexity"`, commas, fields("a b? c")), file: "1,2\r\n", want: docs("F={R={a={1}c={2}}}")},
		{name: "a repeated field", schema: rows("", commas, fields("a+ b")), file: ",2,3\r\n", want: docs("F={R={a={}a={2}b={3}}}")},
		{name: "a repeating delimiter", schema: rows("", commas+` repeating_delimiter_type="char" repeating_delimiter="^"`, fields("a+ b")), file: "1^2,3\r\n", want: docs("F={R={a={1}a={2}b={3}}}")},
		{name: "too many fields", schema: pairs, file: "1,2\r\n1,2,3\r\n", fault: `line 2, byte 5: "1,2,3" does not fit <R>, as ",3" follows its last field`},
		{name: "extra delimiters kept", schema: pairs, flow: "extra_delimiters: keep", file: "1,2,3\r\n", want: docs("F={R={a={1}b={2,3}}}")},
		{
			name: "attributes by sequence number", file: "1,2,3,4\r\n", want: docs(`F={<R x="1" y="3">a={2}b={4}</R>}`),
			schema: rows("", commas, field("a", `sequence_number="2"`), field("b", `sequence_number="4"`), field("@y", `sequence_number="3"`), field("@x", `sequence_number="1"`)),
		},
		{
			name: "records within a line", file: "L,I1|2,I3|4\r\n", want: docs("F={R={I={a={1}b={2}}I={a={3}b={4}}}}"),
			schema: rows("", commas+` tag_name="L"`, rec("I+", `child_delimiter="|" child_order="infix" tag_name="I"`, fields("a b"))),
		},
	})
}

func TestEmptyNodes(t *testing.T) {
	nested := func(settings string) string {
		return rows(settings, commas, field("@k", ""), field("a", ""), rec("S?", `child_delimiter=":"`, fields("x y z?")), field("b", ""))
	}
	run(t, []example{
		{name: "generated", schema: nested(""), file: ",,,2\r\n", want: docs(`F={<R k="">a={}S={x={}y={}}b={2}</R>}`)},
		{name: "not generated", schema: nested(`generate_empty_nodes="false"`), file: ",,,2\r\n", want: docs(`F={<R k="">a={}b={2}</R>}`)},
		{name: "suppressed", schema: nested(`suppress_empty_nodes="true"`), file: ",,:,2\r\n,,,\r\n", want: docs("F={R={b={2}}}")},
		{name: "never a record of the flow", schema: nested(`suppress_empty_nodes="true"`), flow: "record: R", file: ",,,\r\n", want: docs("F={R={}}")},
	})
}

func TestPositionalRecords(t *testing.T) {
	short := func(settings string) string {
		return rows(settings, positional, column("a", 2), column("b", 2), column("c?", 2))
	}
	inBytes := func(page string) string {
		return rows(`count_positions_by_byte="true" codepage="`+page+`"`, positional, column("a", 3), column("b", 2))
	}
	run(t, []example{
		{
			name: "offsets, justification and padding", file: "é  --**12 7\r\n", want: docs("F={R={a={é}b={12}c={7}}}"),
			schema: rows("", positional, column("a", 3), column("b", 4, `pos_offset="2" justification="right" pad_char_type="hex" pad_char="0x2A"`), column("c", 2, `justification="right"`)),
		},
		{
			name: "a tag at an offset is data too", file: "1B2\r\n3A4\r\n", want: docs("F={B={x={1}y={2}}A={x={3A4}}}"),
			schema: xsd("", rec("F", lines, group("choice+",
				rec("A", positional+` tag_name="A" tag_offset="1"`, column("x", 3)),
				rec("B", positional+` tag_name="B" tag_offset="1"`, column("x", 1), column("y", 1, `pos_offset="1"`))))),
		},
		{name: "nested", schema: rows("", positional, column("a", 1), rec("S+", positional, column("x", 2))), file: "12233\r\n", want: docs("F={R={a={1}S={x={22}}S={x={33}}}}")},
		{name: "no line breaks", schema: xsd("", rec("F", "", rec("R+", positional, column("a", 2)))), flow: "record: R", file: "1122\r\n", want: docs("F={R={a={11}}}", "F={R={a={22}}}")},
		{name: "a short line never takes from the next", schema: short(""), file: "112\r\n2\r\n", fault: "line 1, byte 0: \"112\" does not fit <R>, as it is too short for <b>"},
		{name: "a long line", schema: short(""), file: "1122334\r\n", fault: `"4" follows its last field`},
		{name: "an optional field at the end", schema: short(""), file: "1122\r\n", want: docs("F={R={a={11}b={22}}}")},
		{name: "early termination", schema: short(`allow_early_termination="true"`), file: "1\r\n", want: docs("F={R={a={1}b={}c={}}}")},
		{name: "of optional fields", schema: short(`allow_early_termination="true" early_terminate_optional_fields="true"`), file: "112\r\n", want: docs("F={R={a={11}b={2}}}")},
		{name: "bytes of UTF-8", schema: inBytes("65001"), file: "é1ü\r\n", want: docs("F={R={a={é1}b={ü}}}")},
		{name: "bytes of a code page", schema: inBytes("1252"), file: "\xe9\x801\xfc2\r\n", want: docs("F={R={a={é€1}b={ü2}}}")},
		{name: "a character on the border goes to the next field", schema: inBytes("932"), file: "12\x93\x8cx\r\n", want: docs("F={R={a={12}b={東x}}}")},
	})
}

func TestStructure(t *testing.T) {
	titled := xsd("", rec("F", lines, rec("T", commas, fields("x y")), rec("R+", commas, fields("a b")), rec("E", commas, fields("n m"))))
	run(t, []example{
		{name: "each instance is a message", schema: xsd("", rec("O", lines, tagged("H", "id"), tagged("D+", "n"))), file: "H,1\r\nD,2\r\nD,3\r\nH,4\r\nD,5\r\n",
			want: docs("O={H={id={1}}D={n={2}}D={n={3}}}", "O={H={id={4}}D={n={5}}}")},
		{name: "instances of an infix root", schema: xsd(`allow_message_breakup_of_infix_root="true"`, rec("F", `child_delimiter="~"`, rec("R", commas, fields("a b")))), file: "1,2~3,4",
			want: docs("F={R={a={1}b={2}}}", "F={R={a={3}b={4}}}")},
		{name: "a record of several lines", schema: orders, flow: "record: O, key: H/id", file: "H,A\r\nD,x,1\r\nH,B\r\nH,A\r\n",
			want: files{"A.xml": doc("F={O={H={id={A}}D={sku={x}n={1}}}O={H={id={A}}}}"), "B.xml": doc("F={O={H={id={B}}}}")}},
		{name: "a record with its parent's key", schema: orders, flow: "record: D, key: ../H/id", file: "H,A\r\nD,x,1\r\nH,B\r\nD,y,2\r\n",
			want: files{"A.xml": doc("F={O={H={id={A}}D={sku={x}n={1}}}}"), "B.xml": doc("F={O={H={id={B}}D={sku={y}n={2}}}}")}},
		{name: "a repeated sequence", schema: xsd("", rec("F", lines, group("sequence+", tagged("H", "id"), tagged("D+", "n")))), flow: "record: D, key: ../H/id", file: "H,A\r\nD,1\r\nH,B\r\nD,2\r\n",
			want: files{"A.xml": doc("F={H={id={A}}D={n={1}}}"), "B.xml": doc("F={H={id={B}}D={n={2}}}")}},
		{name: "a title and a trailer that look like records", schema: titled, flow: "record: R", file: "x,y\r\n1,2\r\n3,4\r\n",
			want: docs("F={T={x={x}y={y}}R={a={1}b={2}}E={n={3}m={4}}}")},
		{name: "a tag wins over a record with none", schema: xsd("", rec("F", lines, rec("R+", commas, fields("a b")), tagged("T", "n"))), file: "1,2\r\nT,1\r\n3,4\r\nT,1\r\n",
			want: docs("F={R={a={1}b={2}}T={n={1}}}", "F={R={a={3}b={4}}T={n={1}}}")},
		{name: "a title after a tagged end", schema: xsd("", rec("F", lines, fields("t"), rec("R+", commas, fields("a b")), tagged("T", "n"))), file: "x\r\n1,2\r\nT,1\r\ny\r\n3,4\r\nT,1\r\n",
			want: docs("F={t={x}R={a={1}b={2}}T={n={1}}}", "F={t={y}R={a={3}b={4}}T={n={1}}}")},
		{name: "an empty line between groups", schema: xsd("", rec("F", lines, rec("G+", lines, tagged("D+", "n")))), file: "D,1\r\nD,2\r\n\r\nD,3\r\n\r\n",
			want: docs("F={G={D={n={1}}D={n={2}}}G={D={n={3}}}}")},
		{name: "a tagged root with fields for lines", schema: xsd("", rec("P", lines+` tag_name="PO"`, field("@date", ""), field("note", ""))), file: "PO1\r\n\r\nPO2\r\nx\r\n",
			want: docs(`<P date="1">note={}</P>`, `<P date="2">note={x}</P>`)},
		{name: "maxOccurs", schema: strings.Replace(orders, `name="D" minOccurs="0" maxOccurs="unbounded"`, `name="D" maxOccurs="2"`, 1), file: "H,A\r\nD,x,1\r\nD,x,2\r\nD,x,3\r\n",
			fault: `line 4, byte 19: found "D,x,3" where the schema expects <H> (tag "H") or the end of the file`},
		{name: "a required record is missing", schema: xsd("", rec("F", lines, tagged("D+", "n"), tagged("T", "n"))), file: "D,1\r\n", fault: `the file ends where the schema expects <T> (tag "T")`},
		{name: "an empty file", schema: pairs, file: "", want: files{}, warning: "no records"},
	})
}

func TestFilesAsUsersSaveThem(t *testing.T) {
	var examples []example
	for name, file := range map[string]string{
		"line feeds": "é,2\n3,4\n", "carriage returns": "é,2\r3,4\r", "mixed line breaks": "é,2\n3,4\r\n", "empty lines": "\r\né,2\r\n \r\n\r\n3,4\r\n\r\n",
		"a byte-order mark": "\ufeffé,2\r\n3,4\r\n", "the end mark of DOS": "é,2\r\n3,4\r\n\x1a",
		"UTF-16": "\xff\xfe\xe9\x00,\x002\x00\n\x003\x00,\x004\x00\n\x00",
	} {
		for order, root := range map[string]string{"postfix": lines, "infix": infixLines} {
			examples = append(examples, example{
				name: name + ", " + order, schema: xsd("", rec("F", root, rec("R+", commas, fields("a b")))), file: file, want: docs("F={R={a={é}b={2}}R={a={3}b={4}}}"),
			})
		}
	}
	run(t, append(examples,
		example{name: "no last line break", schema: pairs, file: "1,2", want: docs("F={R={a={1}b={2}}}"), warning: "lacks the line break"},
		example{name: "quotes that the schema lacks", schema: pairs, file: "1,\"2\"\r\n", want: docs(`F={R={a={1}b={"2"}}}`), warning: "<b> has a value in double quotes"},
		example{name: "another separator", schema: pairs, file: "1;2\r\n", fault: `"1;2" does not fit <R>, as it ends before <b> and its ","`},
		example{name: "a line feed in a value", schema: pairs, file: "1,x\ny\r\n", want: docs("F={R={a={1}b={x\ny}}}")},
		example{name: "another encoding", schema: pairs, file: "1,2\r\n\xe9,2\r\n", fault: "line 2, byte 5: byte 0xE9 in <a> is not valid UTF-8: set encoding"},
		example{name: "encoding overrides the code page", schema: rows(`codepage="65001"`, commas, fields("a")), flow: "encoding: latin1", file: "\xe9\r\n", want: docs("F={R={a={é}}}")},
		example{name: "offsets are the file's", schema: rows(`codepage="1252"`, commas, fields("a b")), file: "\xe9,\xe9\r\nx\r\n", fault: "line 2, byte 5"},
		example{name: "EBCDIC", schema: xsd(`codepage="37"`, rec("F", positional, column("a", 2))), file: "\xc1\xf1", want: docs("F={a={A1}}")},
	))
}

func TestDates(t *testing.T) {
	var examples []example
	for _, c := range [][4]string{
		{"date", "yyyyMMdd", "20260504", "2026-05-04"},
		{"date", "d/M/yy", "4/5/30", "1930-05-04"},
		{"date", "dd-MMM-yyyy", "04-may-2026", "2026-05-04"},
		{"time", "HHmmssfff", "090501250", "09:05:01.25"},
		{"dateTime", "MM/dd/yyyy h:mm tt", "05/04/2026 1:30 pm", "2026-05-04T13:30:00"},
		{"dateTime", "yyyy-MM-dd'T'HH:mmzzz", "2026-05-04T09:00+02:00", "2026-05-04T09:00:00+02:00"},
		{"gYearMonth", "yyMM", "2605", "2026-05"},
		{"date", "yyyyMMdd", "", ""},
		{"date", "yyyyMMdd", "20260230"},
	} {
		e := example{name: c[1] + " " + c[2], schema: rows("", commas, field("a", ""), field("d:"+c[0], `datetime_format="`+c[1]+`"`)), file: "1," + c[2] + "\r\n"}
		if e.want = docs("F={R={a={1}d={" + c[3] + "}}}"); c[3] == "" && c[2] != "" {
			e.fault = `<d> is "20260230", which is no date or time in its format, yyyyMMdd`
		}
		examples = append(examples, e)
	}
	run(t, examples)
}
