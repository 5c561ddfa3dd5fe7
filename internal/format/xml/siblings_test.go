package xml

import (
	"maps"
	"strings"
	"testing"

	"github.com/debatch/debatch/internal/flow"
)

func TestScanner_KeepsSiblingsWithTheirRecords(t *testing.T) {
	const h1, h2 = `<h>1</h>`, `<h>2</h>`
	for _, c := range []struct {
		name, file   string
		reading      flow.Reading
		want1, want2 string
	}{
		{"a header and its lines", h1 + `<r/><r/>` + h2 + `<r/>`, reading("r", "../h"), h1 + `<r/><r/>`, h2 + `<r/>`},
		{"by an absolute path", h1 + `<r/>` + h2 + `<r/>`, reading("r", "/b/h"), h1 + `<r/>`, h2 + `<r/>`},
		{"a key that comes again", h1 + `<r/>` + h2 + `<r/>` + h1 + `<r/>`, reading("r", "../h"), h1 + `<r/>` + h1 + `<r/>`, h2 + `<r/>`},
		{
			"the file's header and trailer, and each group's", `<f/>` + h1 + `<a>1</a><r/><t>1</t>` + h2 + `<a>2</a><r/><t>2</t><z/>`, reading("r", "../h"),
			`<f/>` + h1 + `<a>1</a><r/><t>1</t><z/>`, `<f/>` + h2 + `<a>2</a><r/><t>2</t><z/>`,
		},
		{"lines in a wrapper", h1 + `<w><r/></w>` + h2 + `<w><r/></w>`, reading("r", "../../h"), h1 + `<w><r/></w>`, h2 + `<w><r/></w>`},
		{
			"a parent with no records, left out", `<s><id>0</id></s><s><id>1</id><r/></s><s id="9"/><s><id>2</id><r/></s>`,
			optioned(reading("r", "../id"), `{"drop_empty": ["s"]}`), `<s><id>1</id><r/></s>`, `<s><id>2</id><r/></s>`,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			document := func(content string) string { return utf8Declaration + "<b>" + content + "</b>" }
			o := scanFile(document(c.file), c.reading)
			want := map[string]string{"1": document(c.want1), "2": document(c.want2)}
			if o.err != nil || !maps.Equal(o.messages(), want) || o.summary.Warnings != nil {
				t.Errorf("got %q, %v, %q\nwant %q", o.messages(), o.err, o.summary.Warnings, want)
			}
		})
	}
}

func TestScanner_LeavesOutAParentWithNoRecords(t *testing.T) {
	const one, two = `<s><id>1</id><r/></s>`, `<s><id>2</id><r/></s>`
	o := scanFile(utf8Declaration+`<b><h>f</h><s><id>0</id></s><g>f</g>`+one+`<s id="8"/>`+two+`<s><id>9</id></s><z>f</z></b>`, reading("r", "../id"))
	if got, want := o.messages()["2"], utf8Declaration+`<b><h>f</h><g>f</g>`+two+`<z>f</z></b>`; o.err != nil || got != want {
		t.Errorf("got %q, %v\nwant %q", got, o.err, want)
	}
	if got := o.summary.Warnings; len(got) != 1 || !strings.Contains(got[0], "3 of the 5 <s> hold no record, and so are in no message") {
		t.Errorf("got %q", got)
	}
}

func TestScanner_WarnsOfAHeaderWithNoLines(t *testing.T) {
	o := scanFile(`<b><h>1</h><h>2</h><r/></b>`, reading("r", "../h"))
	if got := o.summary.Warnings; o.err != nil || len(got) != 1 || !strings.Contains(got[0], "1 <h> that the key comes from have no record") {
		t.Errorf("got %q, %v", got, o.err)
	}
}

func TestScanner_RejectsWhatWouldGoToAnotherKey(t *testing.T) {
	const a, b, invoice = `<r to="a" id="1"/>`, `<r to="b" id="2"/>`, `<inv n="1"/>`
	for _, c := range []struct{ name, file, key, want string }{
		{"another kind between the records", a + "\n" + invoice + b, "@to", "line 2, byte 22: <inv> stands among the records"},
		{"between their parents", `<l>` + a + `</l>` + invoice + `<l>` + b + `</l>`, "@to", "set drop: inv"},
		{"a document after them", a + b + `<Invoice n="1"/>`, "@to", "set copy: Invoice"},
		{"several with ids before them", `<inv id="3"/><inv id="4"/>` + a + b, "@id", "<inv>"},
		{"the key in another place", a + b + `<inv><to>a</to></inv>`, "@to", "<inv>"},
		{"many before them", strings.Repeat(invoice, veryMany) + a + b, "@to", "<inv>"},
		{"one with the key before them", `<inv to="a"/>` + a + b, "@to", "<inv>"},
		{"one with an id after them", a + b + `<inv id="3"/>`, "@id", "<inv>"},
		{"a total for each key", a + b + `<Total to="a"/><Total to="b"/>`, "@to", "<Total>"},
		{"a list of their own", `<l>` + a + b + `</l><m>` + strings.Repeat(invoice, veryMany) + `</m>`, "@to", "<m>"},
		{"a list of one", `<invs><inv to="a"/></invs><l>` + a + b + `</l>`, "@to", "<invs>"},
		{"several after the last of two groups", `<h>1</h><r/><h>2</h><r/>` + strings.Repeat(invoice, veryMany), "../h", "<inv>"},
		{"a group that starts before its header", `<p>x</p><h>1</h><r/><p>y</p><h>2</h><r/>`, "../h", "a <p> stands before each <h>"},
		{"headers that follow their lines", `<r/><h>1</h><r/><h>2</h>`, "../h", "each may belong to the records before it"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := reading("r", c.key)
			r.SetAside = true
			if err := scanFile("<b>"+c.file+"</b>", r).err; !strings.Contains(fault(t, err).Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
			r.PinnedAt = 2
			if o := scanFile(utf8Declaration+"<b>"+c.file+"</b>", r); o.err != nil || o.text() != utf8Declaration+"<b>"+c.file+"</b>" || o.summary.Warnings == nil {
				t.Errorf("begun by an earlier release: got %q, %v, %q", o.text(), o.err, o.summary.Warnings)
			}
		})
	}
}

func TestScanner_CopiesWhatOnlyRepeatsWithAWarning(t *testing.T) {
	const file = utf8Declaration + `<b><r k="1"/><Balance t="closing">1</Balance><Balance t="free">2</Balance></b>`
	o := scanFile(file, reading("r", "@k"))
	if got := o.summary.Warnings; o.err != nil || o.text() != file || len(got) != 1 || !strings.Contains(got[0], "set copy: Balance") {
		t.Errorf("got %q, %v, %q", o.text(), o.err, got)
	}
}

func TestScanner_RejectsDocumentsOfAnotherKind(t *testing.T) {
	const file = `<r k="1"/><inv n="1"/><r k="2"/>`
	many := optioned(reading("r", "@k"), `{"roots": "many"}`)
	wantCause(t, scanFile(file, many).err, "<inv> documents hold no record")
	many.Drop = []string{"inv"}
	if o := scanFile(file, many); o.err != nil || len(o.keys()) != 2 {
		t.Errorf("with drop: got %q, %v", o.keys(), o.err)
	}
}

func TestScanner_CopiesHeadersAndTrailers(t *testing.T) {
	const records = `<r to="a" id="1"/><r to="b" id="2"/>`
	for _, c := range []struct {
		name, file string
		reading    flow.Reading
	}{
		{"parties with ids", `<party id="x"/><party id="y"/>` + records + `<end n="2"/>`, reading("r", "@id")},
		{"a header with the key's name", `<FileHeader to="all"/>` + records, reading("r", "@to")},
		{"a header with a long list", `<Header>` + strings.Repeat(`<p n="1"/>`, 20) + `</Header>` + records, reading("r", "@to")},
		{"totals and notes", records + `<Total c="EUR"/><Total c="USD"/><txt>a</txt><txt>b</txt>`, reading("r", "@to")},
		{"a feed's image and links", `<image><title>t</title></image><r><title>a</title></r><link h="1"/><link h="2"/>`, reading("r", "title")},
		{"a workbook's styles", `<Styles>` + strings.Repeat(`<Style n="1"/>`, veryMany) + `</Styles>` + records, reading("r", "@to")},
		{"a document's charges", `<Line to="a"/><Line to="b"/><charge n="1"/><charge n="2"/>`, reading("Line", "@to")},
		{"a statement's balances", `<GrpHdr/><Stmt><Bal to="a"/><Bal to="b"/>` + records + `</Stmt>`, reading("r", "@to")},
		{"an IDoc's sums", `<EDI_DC40/>` + records + `<E1EDS01 n="1"/><E1EDS01 n="2"/>`, reading("r", "@to")},
		{"what holds nothing", `<r to="a"/><gap> </gap><r to="b"/>`, reading("r", "@to")},
		{"all in one key's parent", `<o k="1"><r/><x n="1"/><r/><y n="1"/><y n="2"/></o>`, reading("r", "../@k")},
		{"all under one key's header", `<o><h>1</h><r/><x n="1"/><r/><y n="1"/><y n="2"/></o>`, reading("r", "../h")},
		{"an empty parent of the same key", `<o k="1"><s n="1"/><s><r/></s><s n="3"/></o>`, reading("r", "../../@k")},
		{"what the flow copies", `<s n="0"/><s><r to="a"/><x n="1"/><r to="b"/></s>`, optioned(reading("r", "@to"), `{"copy": ["x", "s"]}`)},
	} {
		t.Run(c.name, func(t *testing.T) {
			file := utf8Declaration + "<b>" + c.file + "</b>"
			if o := scanFile(file, c.reading); o.err != nil || o.text() != file || o.summary.Warnings != nil {
				t.Errorf("got %q, %v, %q", o.text(), o.err, o.summary.Warnings)
			}
		})
	}
}

func TestScanner_TellsApartOneNameInTwoNamespaces(t *testing.T) {
	const file = `<b xmlns:c="urn:c" xmlns:o="urn:o"><r><c:Id>c</c:Id><o:Id>o</o:Id><Id xmlns="urn:d">d</Id></r></b>`
	for key, want := range map[string]string{
		"Id": "c", "o:Id": "o", "/b/r/o:Id": "o", "other:Id": "c",
		"*[local-name()='Id' and namespace-uri()='urn:o']": "o", "*[local-name()='Id' and namespace-uri()='urn:d']": "d",
	} {
		if o := scanFile(file, reading("r", key)); o.err != nil || len(o.keys()) != 1 || o.keys()[0] != want {
			t.Errorf("%s: got %q, %v, want %q", key, o.keys(), o.err, want)
		}
	}
}

// The first release copied every header into every message, and its unfinished batches must go on so.
func TestScanner_MakesNoGroupsForALegacyReading(t *testing.T) {
	o := scanFile(utf8Declaration+`<b><h>1</h><r/><h>2</h><r/></b>`, with(reading("r", "../h"), func(r *flow.Reading) { r.PinnedAt = 1 }))
	if got, want := o.messages()["1"], utf8Declaration+`<b><h>1</h><r/><h>2</h></b>`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
