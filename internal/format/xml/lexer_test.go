package xml

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/record"
)

var wellFormedDocuments = []struct{ name, file string }{
	{"one empty element", `<b/>`},
	{"spaces wherever they may be", "<?xml  version = '1.0'\n encoding='utf-8' standalone=\"no\" ?> <b\n a = '1'\t></b\r\n> "},
	{"a later version", `<?xml version="1.1"?><b/>`},
	{"angle brackets and quotes in values", `<b a="/>'" c='">]]>'/>`},
	{"every kind of reference", `<b a="&lt;&#9;">&amp;&gt;&quot;&apos;&#0000065;&#x10FFFF;</b>`},
	{"brackets in text", `<b>]] ]>]]]</b>`},
	{"tags in CDATA, comments and instructions", `<b><![CDATA[</b>&]]]]><!-- </b> - & --><!----><?p </b>??><?q?></b>`},
	{"an instruction that starts like a declaration", `<?xml-stylesheet href="a"?><b/><?xmlx?>`},
	{"names beyond ASCII", "<größe 名前='1' a·-.9='2'><\U00010000/><p:é xmlns:p='u'>x</p:é></größe>"},
	{"the characters at the edges", "<b>\u007F\u0085\uD7FF\uE000\uFFFD\U0010FFFF</b>"},
	{"a prefix declared after its use", `<p:b p:a="1" xmlns:p="u"/>`},
	{"one local name in several namespaces", `<b xmlns="u" xmlns:p="u" xmlns:q="v" a="" p:a="" q:a="" xml:a="" xmlns:a="w"/>`},
	{"a prefix that is hidden and comes back", `<b xmlns:p="u" xmlns:q="u"><c xmlns:p="v" p:a="" q:a=""/><p:c></p:c></b>`},
	{"a long prefix", `<b xmlns:procurement="u"><procurement:c>1</procurement:c></b>`},
	{"the xml prefix", `<b xml:lang="en" xmlns:xml="http://www.w3.org/XML/1998/namespace"><xml:c></xml:c></b>`},
	{"no default namespace", `<b xmlns=""/>`},
	{"an external DTD", `<!DOCTYPE b PUBLIC "-//A//B" 'b[1]>.dtd'><b/>`},
	{"a subset that changes nothing", `<!DOCTYPE b [<!ELEMENT b ANY><!-- <!ENTITY ]> --><?p ]>?><!ATTLIST b a CDATA #IMPLIED><!NOTATION n SYSTEM "]>">] ><b/>`},
}

// Each fault is at the ‸, which is not part of the file.
var malformedDocuments = func() []malformedDocument {
	const four = `<c a="1" b="2" c="3" d="4"/>`
	cases := []malformedDocument{
		{name: "no bytes", file: "‸", cause: "empty"},
		{name: "only a prolog", file: "<?xml version='1.0'?>\n<!-- -->\n‸", cause: "empty"},
		{name: "cut in an element", file: "<b>\n<r>te‸", cause: "before <r> is closed"},
		{name: "cut in a tag", file: "<b a='1‸", cause: "cut short"},
		{name: "cut in a character", file: "<b>\xc3‸", cause: "cut short"},
		{name: "cut in a comment after the root", file: "<b/><!-- x‸", cause: "cut short"},
		{name: "two roots", file: "<b/>\r\n‸<b/>", cause: "second root"},
		{name: "two documents", file: "<b/>\r‸<?xml version='1.0'?><b/>", cause: "second document"},
		{name: "not XML", file: "‸order,item", cause: "csv"},
		{name: "text after the root", file: "<b/> ‸x", cause: "after the end of the root"},
		{name: "padding after the root", file: "<b/>‸\x00", cause: "U+0000"},
		{name: "CDATA before the root", file: "<!‸[CDATA[x]]><b/>", cause: "inside the root"},
		{name: "wrong end tag", file: "<b><c>1‸</C></b>", cause: "</C> where <c>"},
		{name: "end tag that only starts right", file: "<b><c>1‸</cd></b>", cause: "</cd> where <c>"},
		{name: "end tag with another prefix", file: "<b xmlns:p='u'><p:c>1‸</c></b>", cause: "<p:c>"},
		{name: "end tag too many", file: "<b></b>‸</b>", cause: "closes nothing"},
		{name: "attribute in an end tag", file: "<b></b ‸a='1'>", cause: `">"`},
		{name: "bare less-than", file: "<b>1 ‸< 2</b>", cause: "&lt;"},
		{name: "name that starts with a digit", file: "<b>‸<1c/></b>", cause: "no name starts"},
		{name: "name that starts with an accent", file: "<b><‸\u0301c/></b>", cause: "a name"},
		{name: "two colons", file: "<b xmlns:p='u'><p:c‸:d/></b>", cause: "':'"},
		{name: "nothing after a colon", file: "<b xmlns:p='u'><p:‸></p:></b>", cause: "a name"},
		{name: "space in an empty tag's end", file: "<b/‸ >", cause: `">"`},
		{name: "attributes run together", file: `<b a="1"‸c="2"/>`, cause: "a space"},
		{name: "attribute with no value", file: `<b a‸/>`, cause: "value"},
		{name: "value with no quotes", file: `<b a=‸1/>`, cause: "a quote"},
		{name: "less-than in a value", file: `<b a="‸<"/>`, cause: "&lt;"},
		{name: "duplicate attribute", file: `<b a="1" c="2" ‸a='3'/>`, cause: "duplicate"},
		{name: "duplicate after a familiar list", file: `<b>` + four + four + `<c a="1" b="2" c="3" d="4" ‸b="5"/>` + four + `</b>`, cause: "duplicate"},
		{name: "bad value in a familiar list", file: `<b>` + four + four + `<c a="1" b="‸&" c="3" d="4"/>` + four + `</b>`, cause: "&amp;"},
		{name: "duplicate after expansion", file: `<b xmlns:p="u" xmlns:q="&#117;"><c p:a="" ‸q:a=""/></b>`, cause: "one namespace"},
		{name: "duplicate declaration", file: `<b xmlns:p="u" ‸xmlns:p="v"/>`, cause: "duplicate"},
		{name: "unbound element prefix", file: `<b><‸p:c>1</p:c></b>`, cause: `"p" is not declared`},
		{name: "unbound attribute prefix", file: `<b ‸xsi:nil="true"/>`, cause: `"xsi" is not declared`},
		{name: "prefix out of its scope", file: `<b><p:c xmlns:p="u"><p:d>1</p:d></p:c><‸p:d>1</p:d></b>`, cause: "not declared"},
		{name: "prefix undeclared", file: `<b ‸xmlns:p=""/>`, cause: "empty"},
		{name: "xml rebound", file: `<b ‸xmlns:xml="u"/>`, cause: "reserves"},
		{name: "xmlns declared", file: `<b ‸xmlns:xmlns="u"/>`, cause: "reserves"},
		{name: "xmlns on an element", file: `<‸xmlns:b/>`, cause: "reserves"},
		{name: "reserved default namespace", file: `<b ‸xmlns="http://www.w3.org/2000/xmlns/"/>`, cause: "reserves"},
		{name: "bare ampersand", file: "<b>\n\r\n\rA ‸& B</b>", cause: "&amp;"},
		{name: "ampersand in a URL", file: `<b a="?x=1‸&y=2"/>`, cause: "&amp;"},
		{name: "HTML entity", file: "<b>‸&nbsp;</b>", cause: "&nbsp;"},
		{name: "capital X in a reference", file: "<b>‸&#X41;</b>", cause: "no reference"},
		{name: "reference to a control character", file: "<b>‸&#x1F;</b>", cause: "does not allow"},
		{name: "reference to a surrogate", file: "<b>‸&#xD800;</b>", cause: "does not allow"},
		{name: "reference that overflows", file: "<b>‸&#4294967361;</b>", cause: "does not allow"},
		{name: "CDATA end in text", file: "<b>a]‸]]></b>", cause: "]]&gt;"},
		{name: "control character", file: "<b><c>some longer text‸\x1b</c></b>", cause: "U+001B"},
		{name: "non-character in CDATA", file: "<b><![CDATA[‸\uFFFF]]></b>", cause: "U+FFFF"},
		{name: "Latin-1 in a value", file: "<b a='caf‸\xe9'/>", cause: "windows-1252"},
		{name: "Latin-1 in a name", file: "<gr‸\xf6sse/>", cause: "windows-1252"},
		{name: "overlong UTF-8 in a comment", file: "<b><!--‸\xc0\xaf--></b>", cause: "UTF-8"},
		{name: "surrogate in UTF-8", file: "<b>‸\xed\xa0\x80</b>", cause: "UTF-8"},
		{name: "dashes in a comment", file: "<b><!-- a ‸-- b --></b>", cause: `"--"`},
		{name: "comment that ends in a dash", file: "<b><!-- a ‸---></b>", cause: `"--"`},
		{name: "colon in an instruction's target", file: "<?a‸:b?><b/>", cause: "?>"},
		{name: "declaration after a blank line", file: "\n‸<?xml version='1.0'?><b/>", cause: "very start"},
		{name: "declaration in capitals", file: "‸<?XML version='1.0'?><b/>", cause: "lower case"},
		{name: "declaration with no version", file: "‸<?xml encoding='UTF-8'?><b/>", cause: "declaration"},
		{name: "declaration out of order", file: "‸<?xml version='1.0' standalone='yes' encoding='UTF-8'?><b/>", cause: "declaration"},
		{name: "two DOCTYPEs", file: "<!DOCTYPE b>‸<!DOCTYPE b><b/>", cause: "one DOCTYPE"},
		{name: "DOCTYPE in lower case", file: "<!‸doctype b><b/>", cause: "capitals"},
		{name: "bad public identifier", file: `<!DOCTYPE b PUBLIC ‸"{" "x"><b/>`, cause: "public identifier"},
		{name: "declared entity", file: `<!DOCTYPE b [‸<!ENTITY e "x">]><b/>`, cause: "entities"},
		{name: "parameter entity", file: `<!DOCTYPE b SYSTEM "b.dtd" [ ‸%e; ]><b/>`, cause: "entities"},
		{name: "default attribute", file: `<!DOCTYPE b [‸<!ATTLIST r k CDATA "1">]><b/>`, cause: "default value"},
		{name: "unknown declaration", file: `<!DOCTYPE b [‸<!THING>]><b/>`, cause: "THING"},
	}
	for i, c := range cases {
		before, after, _ := strings.Cut(c.file, "‸")
		lines := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(before)
		cases[i].file, cases[i].offset, cases[i].line = before+after, int64(len(before)), 1+int64(strings.Count(lines, "\n"))
	}
	return cases
}()

type malformedDocument struct {
	name, file, cause string
	line, offset      int64
}

// Each document is read as envelope, as a record and whole, as those take different paths.
var everyWay = []flow.Reading{reading("none"), reading("/*"), reading("")}

func TestLexer_Accepts(t *testing.T) {
	for _, c := range wellFormedDocuments {
		t.Run(c.name, func(t *testing.T) {
			if err := checkSyntax(source(c.file)); err != nil {
				t.Error(err)
			}
			for _, r := range everyWay {
				if err := scanFile(c.file, r).err; err != nil {
					t.Error(err)
				}
			}
		})
	}
}

func TestLexer_RefusesWithPlaceAndCause(t *testing.T) {
	for _, c := range malformedDocuments {
		t.Run(c.name, func(t *testing.T) {
			errs := []error{checkSyntax(source(c.file))}
			for _, r := range everyWay {
				errs = append(errs, scanFile(c.file, r).err)
			}
			for _, err := range errs {
				if got := wantCause(t, err, c.cause); got.Line != c.line || got.Offset != c.offset {
					t.Errorf("got %q, want line %d, byte %d", &got, c.line, c.offset)
				}
			}
		})
	}
}

func TestLexer_CountsLinesAcrossWindows(t *testing.T) {
	for name, end := range map[string]string{"LF": "\n", "CRLF": "\r\n", "CR": "\r"} {
		t.Run(name, func(t *testing.T) {
			good := "<b>" + strings.Repeat("<r>é"+end+"</r>"+end, 2000)
			got := fault(t, scanFile(good+"& ", reading("r")).err)
			if got.Line != 4001 || got.Offset != int64(len(good)) {
				t.Errorf("got %q, want line 4001, byte %d", got, len(good))
			}
		})
	}
}

func TestLexer_DoesNotBlameTheFileForItsSource(t *testing.T) {
	file := "<b>" + strings.Repeat("<r/>", 1000)
	for name, broken := range map[string]error{"a reset": errors.New("reset"), "a short body": io.ErrUnexpectedEOF} {
		t.Run(name, func(t *testing.T) {
			o := scan(record.Source{Open: func(int64) (io.ReadCloser, error) {
				return io.NopCloser(io.MultiReader(strings.NewReader(file), iotest.ErrReader(broken))), nil
			}}, reading("r"), nil, defaultSizes)
			if !errors.Is(o.err, broken) || len(o.keys()) != 1000 {
				t.Errorf("got %d records and %v, want 1000 and %v", len(o.keys()), o.err, broken)
			}
		})
	}
}

// checkSyntax reads a document to its end with the lexer alone.
func checkSyntax(src record.Source) error {
	l, _, err := openLexer(src, defaultSizes)
	if err != nil {
		return err
	}
	defer l.source.Close()
	return l.checkRest()
}
