package edi_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"

	"github.com/debatch/debatch/internal/repair"
	"github.com/debatch/debatch/internal/testkit/formattest"
	"github.com/debatch/debatch/internal/testkit/inputtest"
)

type files = formattest.Files

const isa = "ISA*00*          *00*          *ZZ*MILL           *ZZ*SHOP           *260504*0900*^*00501*000000031*0*T*:~"

func interchange(groups ...string) string {
	return fmt.Sprintf("%s%sIEA*%d*000000031~", isa, strings.Join(groups, ""), len(groups))
}

func group(control int, sets ...string) string {
	return fmt.Sprintf("GS*PO*MILL*SHOP*20260504*0900*%d*X*005010~%sGE*%d*%[1]d~", control, strings.Join(sets, ""), len(sets))
}

func set(kind string, control int, segments ...string) string {
	return fmt.Sprintf("ST*%s*%04d~%s~SE*%d*%04[2]d~", kind, control, strings.Join(segments, "~"), len(segments)+2)
}

func order(control int, number string) string {
	return set("850", control, "BEG*00*SA*"+number+"**20260504")
}

// everywhere changes a file and its messages alike.
func everywhere(c formattest.Case, name string, change func(string) string) formattest.Case {
	changed := formattest.Case{Name: name, Flow: c.Flow, File: change(c.File), Want: files{}}
	for file, message := range c.Want {
		changed.Want[file] = change(message)
	}
	return changed
}

func replacing(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }

func saved(c formattest.Case, name, file string) formattest.Case {
	c.Name, c.File = name, file
	return c
}

func TestX12(t *testing.T) {
	const by = "format: x12, key: BEG03, control_numbers: keep"
	a1, b2, a3 := order(1, "A"), order(2, "B"), order(3, "A")
	plain := formattest.Case{
		Name: "groups", Flow: by, File: interchange(group(7, a1, b2, a3), group(8), group(9, a1)),
		Want: files{"A.edi": interchange(group(7, a1, a3), group(9, a1)), "B.edi": interchange(group(7, b2))},
	}
	one, invoice := interchange(group(7, a1)), set("810", 4, "BIG*20260504*I9**A")
	other := replacing("*", "|", "~", "\n")
	encoded := func(name, encoding string, change func(string) string) formattest.Case {
		c := everywhere(plain, name, change)
		c.Flow += ", encoding: " + encoding
		return c
	}
	broken := func(old, replacement string) string { return strings.Replace(one, old, replacement, 1) }
	formattest.Run(t, []formattest.Case{
		plain,
		everywhere(plain, "line breaks after segments", replacing("~", "~\r\n")),
		everywhere(plain, "other separators", other),
		everywhere(plain, "line breaks as terminators, from Windows", replacing("~", "\r\n")),
		everywhere(plain, "carriage returns as terminators", replacing("~", "\r")),
		everywhere(plain, "wrapped lines", replacing("*26050", "*26\r\n050", "BEG*00*SA*", "BE\nG*00*SA*\n", "SE*", "\nSE*")),
		everywhere(plain, "wrapped before ISA's terminator", replacing("*T*:~", "*T*:\r\n~")),
		everywhere(plain, "counts with zeros", replacing("GE*", "GE*00")),
		encoded("a separator outside ASCII", "iso-8859-1", replacing("~", "\x85", "*", "\xa7")),
		encoded("EBCDIC", "ibm037", func(text string) string {
			text, _ = charmap.CodePage037.NewEncoder().String(strings.ReplaceAll(text, "~", "~\u0085"))
			return text
		}),
		saved(plain, "padding", "\ufeff\r\n"+plain.File+"\x1a\x00\x00"),
		saved(plain, "UTF-16", inputtest.UTF16(plain.File)),
		saved(plain, "no last terminator", strings.TrimSuffix(plain.File, "~")+"\n"),
		{Name: "several interchanges", Flow: by, File: one + "\ufeff" + other(one), Want: files{"A-1.edi": one, "A-2.edi": other(one)}},
		{
			Name: "types", Flow: "format: x12, control_numbers: keep, types: {order: {record: '850', key: BEG03}, invoice: {record: '810', key: BIG04}}", File: interchange(group(7, a1), group(8, invoice)),
			Want: files{"A.order.edi": one, "A.invoice.edi": interchange(group(8, invoice))},
		},
		{
			Name: "where", Flow: `format: x12, control_numbers: keep, fields: {kind: ST01}, where: 'kind == "850"'`, File: interchange(group(7, a1), group(8, invoice)),
			Want: files{"1.edi": one},
		},
		{Name: "no envelope", Flow: "format: x12, key: BEG03, envelope: none", File: interchange(group(7, a1, b2, a3)), Want: files{"A.edi": a1 + a3, "B.edi": b2}},
		{
			Name: "a set with a wrong count is set aside", Flow: by + ", on_bad_record: set_aside", File: interchange(group(7, a1, strings.Replace(b2, "SE*3", "SE*4", 1))),
			Want: files{"A.edi": one}, SetAside: `SE01 says \"4\", but the number of segments in the transaction set \"0002\" is 3`,
		},
		{Name: "a trimmed ISA", Flow: by, File: broken("MILL    ", "MILL"), Want: files{"A.edi": broken("MILL    ", "MILL")}, Warning: "ISA has 102 characters"},
		{Name: "only an acknowledgement", Flow: by, File: isa + "TA1*1*260504*0900*A*000~IEA*0*000000031~", Want: files{}, Warning: "TA1 of the interchange that ends here is in no message"},
		{Name: "SE02", Flow: by, File: broken("SE*3*0001", "SE*3*0002"), Fault: `byte 181: SE02 has the control number "0002", but ST02 has "0001"`},
		{Name: "GE01", Flow: by + ", on_bad_record: set_aside", File: broken("GE*1", "GE*2"), Fault: `GE01 says "2", but the number of transaction sets`},
		{Name: "GE02", Flow: by, File: broken("GE*1*7", "GE*1*8"), Fault: `but GS06 has "7"`},
		{Name: "IEA01", Flow: by, File: broken("IEA*1", "IEA*x"), Fault: "the number of groups"},
		{Name: "IEA02", Flow: by, File: one[:len(one)-2], Fault: "but ISA13 has"},
		{Name: "no SE", Flow: by, File: strings.ReplaceAll(broken("SE*3*0001~", ""), "~", "~\n"), Fault: "line 5, byte 185: GE comes before"},
		{Name: "no GS", Flow: by, File: isa + a1, Fault: "GS or IEA must come here"},
		{Name: "cut short", Flow: by, File: one[:170], Fault: "ends within the transaction set"},
		{Name: "no ISA16", Flow: by, File: strings.ReplaceAll(broken("*:~", "*~"), "~", "~\r\n"), Fault: "ISA16, the component separator, is missing"},
		{Name: "no terminators after ISA's", Flow: by, File: isa + strings.ReplaceAll(one[len(isa):], "~", "\n"), Fault: "do not end with the interchange's terminator"},
		{Name: "cut short in ISA", Flow: by, File: one[:50], Fault: "ISA must have 16 elements"},
		{Name: "a terminator in a value", Flow: by, File: interchange(group(7, set("850", 1, "BEG*00*SA*A", "about 5"))), Fault: "starts with no tag"},
		{Name: "another kind", Flow: by + ", record: '810'", File: one, Fault: `is a "850"`},
		{Name: "no key", Flow: "format: x12, key: BIG02", File: one, Fault: "no key at BIG02"},
		{Name: "EDIFACT", Flow: by, File: "UNB+UNOA:2+A+B+1:1+1'", Fault: "set format to edifact"},
		{Name: "empty", Flow: by, File: "\n", Fault: "the file is empty"},
		{Name: "not a place", Flow: "format: x12, key: BEG3", Fault: "a tag and two digits"},
		{Name: "a place in a trailer", Flow: "format: x12, key: GE02", Fault: "comes after"},
		{Name: "totals", Flow: "format: x12, count: GE01", Fault: "always checked"},
	})
}

func TestPlaces(t *testing.T) {
	for _, c := range []struct {
		flow, file string
		want       []string
	}{
		{
			"format: x12, number: {from: ISA13}, fields: {a: 'REF[IA]02', b: REF02, c: CLM05.2, d: CLM05, e: N101, f: ISA06, g: GS06, h: HI01.2, i: PO102}",
			interchange(group(7, set("837", 1, "REF*DP*9", "REF*IA* V1 ", "REF*IA*V2", "CLM*1****11:B:1", "N1*ST", "HI*BK:25^BF:26"))),
			[]string{"V1", "9", "B", "11:B:1", "ST", "MILL", "7", "25", "", "000000031"},
		},
		{
			"format: edifact, number: {from: UNB05}, fields: {a: 'NAD[BY]02.1', b: 'RFF[ON]01.2', c: UNB02.1, d: FTX01, e: BGM02.1}",
			exchange("UNOC:3", message(1, "BGM+220+A*1", "NAD+SU+1::9", "NAD+BY+2::9", "RFF+CT:3", "RFF+ON:4?:5", "FTX+?+??\xe9")),
			[]string{"2", "4:5", "MILL", "+?é", "A*1", "31"},
		},
	} {
		outcome := formattest.Scan(t, c.file, formattest.Reading(t, c.flow))
		at := slices.IndexFunc(outcome.Events, func(e formattest.Event) bool { return e.Fields != nil })
		if at < 0 {
			t.Fatal(outcome.Fault)
		}
		if got := slices.Concat(outcome.Events[at].Fields, []string{outcome.Summary.Number}); !slices.Equal(got, c.want) {
			t.Errorf("fields and number = %q, want %q", got, c.want)
		}
	}
}

func exchange(syntax string, parts ...string) string {
	return fmt.Sprintf("UNB+%s+MILL:14+SHOP+260504:0900+31'%sUNZ+%d+31'", syntax, strings.Join(parts, ""), len(parts))
}

func message(control int, segments ...string) string {
	return fmt.Sprintf("UNH+%d+ORDERS:D:96A:UN'%s'UNT+%d+%[1]d'", control, strings.Join(segments, "'"), len(segments)+2)
}

func functionalGroup(control int, messages ...string) string {
	return fmt.Sprintf("UNG+ORDERS+MILL+SHOP+260504:0900+%d+UN+D:96A'%sUNE+%d+%[1]d'", control, strings.Join(messages, ""), len(messages))
}

func TestEDIFACT(t *testing.T) {
	const by = "format: edifact, key: BGM02, control_numbers: keep"
	a1, b2, a3 := message(1, "BGM+220+A", "FTX+AAI+++it?'UNT?+ ??"), message(2, "BGM+220+B"), message(3, "BGM+220+A")
	plain := formattest.Case{
		Name: "release characters", Flow: by, File: exchange("UNOB:3", a1, b2, a3),
		Want: files{"A.edi": exchange("UNOB:3", a1, a3), "B.edi": exchange("UNOB:3", b2)},
	}
	named := func(syntax, name string) string { return exchange(syntax, message(1, "BGM+220+"+name)) }
	formattest.Run(t, []formattest.Case{
		plain,
		everywhere(plain, "UNA", func(text string) string {
			return "UNA|^,\\ ~\r\n" + replacing(":", "|", "+", "^", "?'", `\~`, "?", `\`, "'", "~\r\n")(text)
		}),
		everywhere(plain, "a line break after a release character", replacing("?'", "?\n'")),
		everywhere(plain, "the separators of level B", replacing("??", "?", "?'", "'", "?+", "+", "'", "\x1c", "+", "\x1d", ":", "\x1f")),
		{
			Name: "no release character", Flow: by, File: "UNA:+.  '" + exchange("UNOA:2", message(1, "BGM+220+A", "FTX+why? ")),
			Want: files{"A.edi": "UNA:+.  '" + exchange("UNOA:2", message(1, "BGM+220+A", "FTX+why? "))},
		},
		{
			Name: "groups", Flow: by, File: exchange("UNOA:2", functionalGroup(5, a1, b2), functionalGroup(6, a3)),
			Want: files{"A.edi": exchange("UNOA:2", functionalGroup(5, a1), functionalGroup(6, a3)), "B.edi": exchange("UNOA:2", functionalGroup(5, b2))},
		},
		{
			Name: "each interchange keeps its character set", Flow: "format: edifact, fields: {no: BGM02}, where: 'no in [\"é\", \"Ж\"]'",
			File: named("UNOC:3", "\xe9") + named("UNOE:3", "\xb6") + named("UNOW:4", "é"),
			Want: files{"1.edi": named("UNOC:3", "\xe9"), "2.edi": named("UNOE:3", "\xb6"), "3.edi": named("UNOW:4", "é")},
		},
		{Name: "saved again as Unicode", Flow: "format: edifact", File: inputtest.UTF16(named("UNOC:3", "é")), Want: files{"1.edi": named("UNOC:3", "\xe9")}},
		{Name: "UTF-8 under another name", Flow: "format: edifact", File: named("UNOC:3", "é"), Want: files{"1.edi": named("UNOC:3", "é")}, Warning: "but is UTF-8"},
		{Name: "the flow's encoding outranks it", Flow: "format: edifact, encoding: utf-8", File: named("UNOC:3", "€"), Want: files{"1.edi": named("UNOC:3", "€")}},
		{Name: "its keys are read as UTF-8", Flow: by, File: named("UNOC:3", "Ü€"), Want: files{"%C3%9C%E2%82%AC.edi": named("UNOC:3", "Ü€")}, Warning: "but is UTF-8"},
		{Name: "it is not encoded twice", Flow: "format: edifact, output_encoding: utf-8", File: named("UNOC:3", "é"), Want: files{"1.edi": named("UNOW:3", "é")}, Warning: "but is UTF-8"},
		{Name: "ISO 8859-1 that is valid UTF-8 by chance", Flow: by, File: named("UNOC:3", "CAF\xc9\xae"), Want: files{"CAF%C3%89%C2%AE.edi": named("UNOC:3", "CAF\xc9\xae")}},
		{Name: "UNB names output_encoding", Flow: "format: edifact, output_encoding: utf-8", File: named("UNOC:3", "\xe9"), Want: files{"1.edi": named("UNOW:3", "é")}},
		{Name: "or its part of ISO 8859", Flow: "format: edifact, output_encoding: iso-8859-2", File: named("UNOY:4", "ł"), Want: files{"1.edi": named("UNOD:4", "\xb3")}},
		{Name: "unless it is ASCII", Flow: "format: edifact, output_encoding: utf-8", File: named("UNOA:3", "E"), Want: files{"1.edi": named("UNOA:3", "E")}},
		{Name: "Windows' characters", Flow: by, File: named("UNOC:3", "\x80"), Fault: "byte 0x80 is not in UNOC (ISO 8859-1), which the interchange declares: set encoding to the file's own, such as windows-1252"},
		{Name: "in Turkish", Flow: by, File: named("UNOK:3", "\x92"), Fault: "windows-1254"},
		{Name: "and with their encoding", Flow: by + ", encoding: windows-1252", File: named("UNOC:3", "\x80"), Want: files{"%E2%82%AC.edi": named("UNOC:3", "\x80")}},
		{Name: "ISO 2022", Flow: by, File: named("UNOX:3", "\x1b$B;3\x1b(B"), Fault: "such as iso-2022-jp"},
		{Name: "and with its encoding", Flow: by + ", encoding: iso-2022-jp", File: named("UNOX:3", "\x1b$B;3\x1b(B"), Want: files{"%E5%B1%B1.edi": named("UNOX:3", "\x1b$B;3\x1b(B")}},
		{Name: "no terminators", Flow: by, File: strings.ReplaceAll(named("UNOC:3", "A"), "'", "\r\n"), Fault: "do not end with the interchange's terminator"},
		{Name: "other terminators than UNA's", Flow: by, File: "UNA:+.? '" + strings.ReplaceAll(plain.File, "'", "~"), Fault: "do not end with the interchange's terminator"},
		{Name: "no envelope", Flow: "format: edifact, key: BGM02, envelope: none", File: plain.File, Want: files{"A.edi": a1 + a3, "B.edi": b2}},
		{Name: "a character outside the set", Flow: by, File: "\ufeff" + named("UNOC:3", "€"), Fault: "has no character '€'"},
		{Name: "a byte outside the set", Flow: by, File: named("UNOG:3", "\xa5"), Fault: "byte 0xA5 is not in UNOG"},
		{Name: "a byte outside ASCII", Flow: by, File: named("UNOA:3", "\xe9"), Fault: "set encoding"},
		{Name: "UNT01", Flow: by, File: strings.Replace(plain.File, "UNT+4", "UNT+5", 1), Fault: `UNT01 says "5"`},
		{Name: "UNZ01", Flow: by, File: strings.Replace(plain.File, "UNZ+3", "UNZ+2", 1), Fault: `the number of messages in the interchange "31" is 3`},
		{Name: "groups and messages", Flow: by, File: exchange("UNOA:2", a1, functionalGroup(6, a3)), Fault: "both groups and messages"},
		{Name: "one character for two separators", Flow: by, File: "UNA++.? '" + plain.File, Fault: "a character of its own"},
		{Name: "text after the end", Flow: by, File: plain.File + "\nRegards", Fault: "line 2"},
	})
}

func TestRepair_RefusesACorrectionWithAWrongCount(t *testing.T) {
	wrong := strings.Replace(interchange(group(7, order(1, "A"))), "GE*1", "GE*3", 1)
	m := repair.Message{Reading: formattest.Reading(t, "format: x12")}
	if _, err := repair.Read(t.Context(), inputtest.File("A.edi", wrong), m); err == nil || !strings.Contains(err.Error(), "GE01") {
		t.Errorf("error = %v", err)
	}
}
