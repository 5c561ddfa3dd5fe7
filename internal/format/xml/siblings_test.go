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

func TestScanner_WarnsOfWhatGoesAstray(t *testing.T) {
	for _, c := range []struct{ name, file, key, want string }{
		{"another kind between the records", `<r k="1"/><i/><r k="2"/>`, "@k", "1 <i> stand among the records"},
		{"another kind after them", `<r k="1"/><i/><i/>`, "@k", "set drop: i"},
		{"another kind before them", strings.Repeat(`<i/>`, manyBefore) + `<r k="1"/>`, "@k", "10 <i>"},
		{"another kind in a list of its own", `<l><r k="1"/></l><m>` + strings.Repeat(`<i/>`, manyBefore) + `</m>`, "@k", "10 <i>"},
		{"a parent with only attributes", `<s to="x"/><s><r k="1"/></s>`, "@k", "set drop_empty: s"},
		{"a header with no lines", `<h>1</h><h>2</h><r/>`, "../h", "1 <h> that the key comes from have no record"},
		{"a group that starts before its header", `<p/><h>1</h><r/><p/><h>2</h><r/>`, "../h", "the first <p> stands before the <h>"},
	} {
		t.Run(c.name, func(t *testing.T) {
			o := scanFile("<b>"+c.file+"</b>", reading("r", c.key))
			if got := o.summary.Warnings; o.err != nil || len(got) != 1 || !strings.Contains(got[0], c.want) {
				t.Errorf("got %q, %v, want %q", got, o.err, c.want)
			}
		})
	}
}

// The first release copied every header into every message, and its unfinished batches must go on so.
func TestScanner_MakesNoGroupsForALegacyReading(t *testing.T) {
	o := scanFile(utf8Declaration+`<b><h>1</h><r/><h>2</h><r/></b>`, with(reading("r", "../h"), func(r *flow.Reading) { r.PinnedAt = 1 }))
	if got, want := o.messages()["1"], utf8Declaration+`<b><h>1</h><r/><h>2</h></b>`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
