package repair_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format"
	"github.com/debatch/debatch/internal/repair"
	"github.com/debatch/debatch/internal/testkit/formattest"
	"github.com/debatch/debatch/internal/testkit/inputtest"
)

const (
	byPlant  = `fields: {plant: p}, routes: {n: {when: 'plant == "N"', to: outbox}}`
	table    = "format: csv, key: k, " + byPlant
	document = `record: O, key: "@k", ` + byPlant
	declared = `<?xml version="1.0" encoding="UTF-8"?>` + "\n"
)

// want is the correction's plant, its number of records and its document, or else a part of its fault.
type correction struct{ name, flow, was, mediaType, corrected, want string }

func (c correction) check(t *testing.T) {
	m := repair.Message{
		Reading: formattest.Reading(t, c.flow), Source: "orders", Key: "A", Records: 2, Fields: map[string]string{"plant": "N"},
		Document: inputtest.File("was", c.was), MediaType: c.mediaType,
	}
	if len(m.Reading.Types[0].Key) == 0 {
		m.Key = ""
	}
	read := repair.ReadChanged
	if c.mediaType == "" {
		read, m.MediaType = repair.Read, format.MediaType(m.Reading)
	}
	var text strings.Builder
	result, err := read(t.Context(), inputtest.File("corrected", c.corrected), m)
	if err == nil {
		err = result.Write(&text)
	}
	if result.Spread.Disputed {
		text.WriteString(" disputed")
	}
	if got := fmt.Sprint(result.Fields["plant"], " ", result.Records, " ", text.String()); err == nil && got != c.want {
		t.Errorf("got  %q\nwant %q", got, c.want)
	}
	if err != nil && !strings.Contains(err.Error(), c.want) {
		t.Errorf("error = %v\nwant %q", err, c.want)
	}
}

func TestRead(t *testing.T) {
	const rows = "k,p\nA,N\nA,N\n"
	for _, c := range []correction{
		{name: "as the sender saves it", flow: table + ", encoding: windows-1252", was: rows, corrected: "Orders\nk;p\nA;S\xfcd\n", want: "Süd 1 k;p\nA;Süd\n"},
		{name: "as an editor saves it", flow: table + ", encoding: windows-1252", was: rows, corrected: "k,p\nA,Süd\n", want: "Süd 1 k,p\nA,Süd\n"},
		{name: "UTF-8 for another output", flow: table + ", output_encoding: windows-1252", was: rows, corrected: "k,p\nA,Süd\n", want: "Süd 1 k,p\nA,S\xfcd\n"},
		{name: "the output encoding", flow: table + ", output_encoding: windows-1252", was: rows, corrected: "k,p\nA,S\xfcd\n", want: "Süd 1 k,p\nA,S\xfcd\n"},
		{name: "UTF-16", flow: table, was: rows, corrected: "\xff\xfek\x00,\x00p\x00\n\x00A\x00,\x00S\x00\n\x00", want: "S 1 k,p\nA,S\n"},
		{name: "either of two code pages", flow: table + ", encoding: ibm850, output_encoding: windows-1252", was: rows, corrected: "k,p\nA,S\xe9d\n", want: "save it as UTF-8"},
		{name: "a character that the output lacks", flow: table + ", output_encoding: latin1", was: rows, corrected: "k,p\nA,€\n", want: "has no character"},
		{name: "another key", flow: table, was: rows, corrected: "k,p\nB,N\n", want: `key "B", and the message's key is "A"`},
		{name: "two keys", flow: table, was: rows, corrected: "k,p\nA,N\nB,N\n", want: `one of key "B"`},
		{name: "two ways", flow: table, was: rows, corrected: "k,p\nA,N\nA,S\n", want: "go different ways"},
		{name: "a bad record", flow: table + ", on_bad_record: set_aside", was: rows, corrected: "k,p\nA,N\n,N\n", want: "line 3"},
		{
			name: "XML that is no longer in the encoding that it declares", flow: document + ", output_encoding: windows-1252", was: "<R/>",
			corrected: `<?xml version="1.0" encoding="windows-1252"?><O k="A"><p>Süd</p></O>`,
			want:      `Süd 1 <?xml version="1.0" encoding="windows-1252"?><O k="A"><p>S` + "\xfcd</p></O>",
		},
		{name: "malformed", flow: document, was: "<R/>", corrected: "<R><O></R>", want: "line 1"},
		{name: "binary", flow: "format: binary", was: "\xff\x00", corrected: "PK\x03\x04\xff", want: " 1 PK\x03\x04\xff"},
		{name: "XML with no record", flow: "format: xml", was: "<R>1</R>", corrected: "<R>2</R>", want: " 1 <R>2</R>"},
		{name: "empty binary", flow: "format: binary", was: "\xff\x00", want: "holds no record"},
		{name: "gzip", flow: table, was: rows, corrected: inputtest.Gzip("k,p\nA,S\n"), want: "S 1 k,p\nA,S\n"},
		{name: "a workbook", flow: table, was: rows, corrected: "PK\x03\x04", want: ".xlsx"},
		{name: "no record", flow: table, was: rows, corrected: "k,p\n", want: "holds no record"},
		{name: "a record that is not wanted", flow: table + `, where: 'plant != "X"'`, was: rows, corrected: "k,p\nA,X\nA,S\n", want: "S 1 k,p\nA,S\n"},
		{name: "a field that is taken out", flow: table, was: rows, corrected: "k,p\nA,\n", want: " 1 k,p\nA,\n"},
		{
			name: "totals are restated, and the count is the file's", flow: document + `, totals: [{at: "@n"}], count: "@all"`,
			was: `<R n="1" all="9"><O k="A"><p>N</p></O></R>`, corrected: `<R n="2" all="9"><O k="A"><p>S</p></O></R>`,
			want: "S 1 " + declared + `<R n="1" all="9"><O k="A"><p>S</p></O></R>`,
		},
		{
			name: "a key and a field from an envelope that is left out", flow: "record: /R/G/O, key: ../@k, fields: {plant: ../@p}, message: record, envelope: none",
			was: "<O>1</O>", corrected: "<O>2</O>", want: "N 1 <O>2</O>",
		},
	} {
		t.Run(c.name, c.check)
	}
}

func TestReadChanged(t *testing.T) {
	const mapped, json, legacy = `{"plant":"N","n":1}`, "application/json", "application/xml; charset=windows-1252"
	const two = `[{"k":"A","p":"N"},{"k":"A","p":"N"}]`
	for _, c := range []correction{
		{name: "another value", flow: document, mediaType: json, was: mapped, corrected: `{"plant":"N","n":2}`, want: `N 2 {"plant":"N","n":2}`},
		{name: "the value that it goes by", flow: document, mediaType: json, was: mapped, corrected: `{"plant":"S","n":"N"}`, want: `S 2 {"plant":"S","n":"N"}`},
		{name: "a record fewer", flow: document, mediaType: json, was: two, corrected: `[{"k":"A","p":"N"}]`, want: `N 1 [{"k":"A","p":"N"}]`},
		{name: "one of two", flow: document, mediaType: json, was: two, corrected: `[{"k":"A","p":"N"},{"k":"A","p":"S"}]`, want: `N 2 [{"k":"A","p":"N"},{"k":"A","p":"S"}] disputed`},
		{name: "another key", flow: document, mediaType: json, was: two, corrected: `[{"k":"A","p":"N"},{"k":"B","p":"N"}]`, want: "changes the message's key"},
		{name: "under another name", flow: document, mediaType: json, was: `{"site":"N","x":"N"}`, corrected: `{"site":"S","x":"N"}`, want: "may be the field plant"},
		{name: "a value that a step rewrote", flow: document, mediaType: json, was: `{"p":"North"}`, corrected: `{"p":"South"}`, want: "may be the field plant"},
		{name: "another name, and the same way", flow: strings.Replace(document, `== "N"`, `!= "X"`, 1), mediaType: json, was: `{"x":"N"}`, corrected: `{"x":"S"}`, want: `N 2 {"x":"S"}`},
		{name: "a word", flow: document, mediaType: "text/plain", was: "A N N", corrected: "A S N", want: "may be the field plant"},
		{name: "a new line", flow: document, mediaType: "text/plain", was: "A N\n", corrected: "A N\nA S\n", want: "may be the field plant"},
		{name: "too big", flow: document, mediaType: "text/plain", was: strings.Repeat("N", 16<<20+1), corrected: "N", want: "over 16 MiB"},
		{name: "cut short", flow: document, mediaType: json, was: mapped, corrected: mapped[:15], want: "is JSON, and this is not"},
		{name: "empty", flow: document, mediaType: json, was: mapped, corrected: " \n", want: "is empty"},
		{name: "not UTF-8", flow: document, mediaType: json, was: mapped, corrected: "{\"plant\":\"N\xfc\"}", want: "save it as UTF-8"},
		{name: "text in a code page", flow: document, mediaType: "text/plain; charset=windows-1252", was: "N", corrected: "N Müller", want: "N 2 N M\xfcller"},
		{
			name: "XML that an editor has saved as UTF-8", flow: document, mediaType: legacy, was: "<a>u</a>",
			corrected: `<?xml version="1.0" encoding="windows-1252"?><a>N ü</a>`, want: `N 2 <?xml version="1.0" encoding="windows-1252"?><a>N ` + "\xfc</a>",
		},
		{
			name: "a document that the flow can still read", flow: document, mediaType: "application/xml",
			was: `<R><O k="A"><p>N</p></O><O k="A"><p>N</p></O></R>`, corrected: `<R><O k="A"><p>S</p></O></R>`, want: `S 1 <R><O k="A"><p>S</p></O></R>`,
		},
	} {
		t.Run(c.name, c.check)
	}
}

func TestReadChanged_ReadsTheCorrectionOfALostDocumentIfTheFlowCan(t *testing.T) {
	result, err := repair.ReadChanged(t.Context(), inputtest.File("corrected", `<R><O k="A"><p>S</p></O></R>`), repair.Message{
		Reading: formattest.Reading(t, document), Key: "A", Records: 2, Fields: map[string]string{"plant": "N"}, MediaType: "application/xml",
	})
	if err != nil || result.Fields["plant"] != "S" || result.Records != 1 {
		t.Errorf("got %v, %d records, %v; want plant S and one record", result.Fields, result.Records, err)
	}
}

func TestReadChanged_FollowsEmptyAndMixedFields(t *testing.T) {
	for _, c := range []struct {
		plant          string
		spread         flow.Spread
		was, corrected string
	}{
		{"", flow.Spread{}, `{"p":"","x":""}`, `{"p":"N","x":"1"}`},
		{"", flow.Spread{}, `{}`, `{"p":"N"}`},
		{"S", flow.Spread{Mixed: []string{"plant"}, Disputed: true}, `[{"p":"S"},{"p":"N"}]`, `[{"p":"N"},{"p":"N"}]`},
	} {
		result, err := repair.ReadChanged(t.Context(), inputtest.File("corrected", c.corrected), repair.Message{
			Reading: formattest.Reading(t, document), Key: "A", Records: 2, Fields: map[string]string{"plant": c.plant}, Spread: c.spread,
			Document: inputtest.File("was", c.was), MediaType: "application/json",
		})
		if err != nil || result.Fields["plant"] != "N" || result.Spread.Disputed || result.Spread.Mixed != nil {
			t.Errorf("%s gave %v, %v, %v; want plant N in all", c.corrected, result.Fields, result.Spread, err)
		}
	}
}

func TestRead_EDIKeepsItsNumbersAndCharacterSet(t *testing.T) {
	interchange := func(number, name string) string {
		return "UNB+UNOC:3+S+R+270104:0900+" + number + "'UNH+1+ORDERS:D:96A:UN'BGM+220+" + name + "'UNT+3+1'UNZ+1+" + number + "'"
	}
	const byNumber = "format: edifact, key: UNB05, fields: {plant: UNB05}"
	was, want := interchange("900", "bad"), "N 1 "+interchange("900", "M\xfcller")
	for _, c := range []correction{
		{name: "the sender's file", flow: byNumber, was: was, corrected: interchange("7", "M\xfcller"), want: want},
		{name: "the message, saved as UTF-8", flow: byNumber, was: was, corrected: interchange("900", "Müller"), want: want},
		{name: "after a step", flow: byNumber, mediaType: "application/EDIFACT", was: was, corrected: interchange("7", "Müller"), want: "N 2" + want[3:]},
		{name: "a character that UNOC lacks", flow: byNumber, was: was, corrected: interchange("900", "€"), want: "has no character"},
	} {
		t.Run(c.name, c.check)
	}
}
