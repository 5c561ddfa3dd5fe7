package cli_test

import (
	"fmt"
	"strings"
)

// line is a record of the crossing test, in any format. Its mark shows where it went.
type line struct{ key, plant, name, mark string }

// layout is one kind of file that holds lines.
type layout struct {
	name, flow string
	// head and tail stand around the records, and joint between them.
	head, joint string
	tail        func(records int) string
	record      func(n int, l line) string
	// declares means that the file names its own encoding, in place of the %s in its head.
	declares bool
	// native, if set, is the only encoding that its files and messages can have.
	native string
}

func (f layout) text(lines []line, encoding string) string {
	records := make([]string, len(lines))
	for i, l := range lines {
		records[i] = f.record(i+1, l)
	}
	text := f.head + strings.Join(records, f.joint)
	if f.declares {
		text = strings.Replace(text, "%s", encoding, 1)
	}
	if f.tail != nil {
		text += f.tail(len(lines))
	}
	return text
}

func printed(pattern string) func(int, line) string {
	return func(_ int, l line) string { return fmt.Sprintf(pattern, l.key, l.plant, l.name, l.mark) }
}

func counted(pattern string) func(int) string {
	return func(records int) string { return fmt.Sprintf(pattern, records) }
}

var layouts = []layout{
	{
		name: "xml", flow: `record: /Batch/Line, key: "@key", fields: {plant: Plant, site: ../Site}, totals: [{at: /Batch/Count}]`, declares: true,
		head: `<?xml version="1.0" encoding="%s"?>` + "\n<Batch><Site>1</Site>\n", tail: counted("<Count>%d</Count></Batch>\n"),
		record: printed(`<Line key="%s"><Plant>%s</Plant><Name>%s</Name><Mark>%s</Mark></Line>` + "\n"),
	},
	{name: "csv", flow: "format: csv, key: Key, fields: {plant: Plant}", head: "Key,Plant,Name,Mark\r\n", record: printed("%s,%s,\"%s\",%s\r\n")},
	{name: "csv with commas in its values", flow: "format: csv, key: Key, fields: {plant: Plant}", head: "Key;Plant;Name, first;Mark\n", record: printed("%s;%s;%s, a, b, c;%s\n")},
	{
		name: "lines", flow: `format: lines, record: ^D, key: 2-2, fields: {name: 4-11, plant: 12-12, mark: 13-18}, header: ^H, trailer: ^T, totals: [{at: '^T(\d{3})'}]`,
		head: "H\n", tail: counted("T%03d\n"), record: printed("D%[1]s %-8[3]s%-1[2]s%-6[4]s\n"),
	},
	{name: "jsonl", flow: "format: jsonl, key: key, fields: {plant: plant}", record: printed(`{"key":"%s","plant":"%s","name":"%s","mark":"%s"}` + "\n")},
	{
		name: "json", flow: "format: json, record: /lines, key: key, fields: {plant: plant}, totals: [{at: /count}]",
		head: `{"lines": [`, joint: ",\n", tail: counted(`], "count": %d}`), record: printed(`{"key":"%s","plant":"%s","name":"%s","mark":"%s"}`),
	},
	{
		name: "x12", flow: "format: x12, key: BEG03, fields: {plant: REF02, sender: ISA06}",
		head: "ISA*00*          *00*          *ZZ*MILL           *ZZ*SHOP           *270104*0900*U*00401*000000031*0*P*>~GS*PO*MILL*SHOP*20270104*0900*7*X*004010~",
		tail: counted("GE*%d*7~IEA*1*000000031~"),
		record: func(n int, l line) string {
			return fmt.Sprintf("ST*850*%04[1]d~BEG*00*SA*%[2]s~REF*PL*%[3]s*%[5]s~N1*BY*%[4]s~SE*5*%04[1]d~", n, l.key, l.plant, l.name, l.mark)
		},
	},
	{
		name: "edifact", flow: "format: edifact, key: BGM02, fields: {plant: LOC02}", native: "iso-8859-1",
		head: "UNA:+.? 'UNB+UNOC:3+MILL+SHOP+270104:0900+31'", tail: counted("UNZ+%d+31'"),
		record: func(n int, l line) string {
			return fmt.Sprintf("UNH+%[1]d+ORDERS:D:96A:UN'BGM+220+%[2]s'LOC+7+%[3]s+%[5]s'NAD+BY+%[4]s'UNT+5+%[1]d'", n, l.key, l.plant, l.name, l.mark)
		},
	},
	{name: "flatfile", flow: "format: flatfile, schema: lines.xsd, record: Line, key: Key, fields: {plant: Plant}", record: printed("%s|%s|%s|%s\r\n")},
}

const linesSchema = `<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema" xmlns:b="http://schemas.microsoft.com/BizTalk/2003">
<xs:annotation><xs:appinfo><b:schemaInfo standard="Flat File" root_reference="Lines"/></xs:appinfo></xs:annotation>
<xs:element name="Lines">
  <xs:annotation><xs:appinfo><b:recordInfo structure="delimited" child_delimiter_type="hex" child_delimiter="0xD 0xA" child_order="postfix"/></xs:appinfo></xs:annotation>
  <xs:complexType><xs:sequence><xs:element name="Line" maxOccurs="unbounded">
    <xs:annotation><xs:appinfo><b:recordInfo structure="delimited" child_delimiter_type="char" child_delimiter="|" child_order="infix"/></xs:appinfo></xs:annotation>
    <xs:complexType><xs:sequence>
      <xs:element name="Key" type="xs:string"/><xs:element name="Plant" type="xs:string"/><xs:element name="Name" type="xs:string"/><xs:element name="Mark" type="xs:string"/>
    </xs:sequence></xs:complexType>
  </xs:element></xs:sequence></xs:complexType>
</xs:element>
</xs:schema>`
