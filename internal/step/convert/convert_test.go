package convert_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/option"
	"github.com/debatch/debatch/internal/step/convert"
	"github.com/debatch/debatch/internal/step/spec"
)

type options = map[string]any

const (
	xmlType  = "application/xml"
	jsonType = "application/json"
	xsi      = `xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"`
)

// run returns the result with no XML declaration or last line end, or else the failure.
func run(t *testing.T, target, mediaType, document string, args options) string {
	t.Helper()
	return runRead(t.Context(), nil, target, mediaType, document, args)
}

// runRead is run for a document whose file was read so.
func runRead(ctx context.Context, reading *flow.Reading, target, mediaType, document string, args options) string {
	var result strings.Builder
	step := flow.Call{Endpoint: flow.Endpoint{Scheme: "convert", Target: target}, Options: option.Keep(args)}
	_, err := convert.Kind.New(spec.Env{}).Call(ctx, outbound.Call{
		Endpoint: step.Endpoint, Step: step, Reading: reading,
		Body: outbound.Body{Size: int64(len(document)), ContentType: mediaType, Open: func(context.Context) (io.ReadCloser, error) {
			return io.NopCloser(strings.NewReader(document)), nil
		}},
		Reply: func(_ string, r io.Reader) error {
			_, err := io.Copy(&result, r)
			return err
		},
	})
	if err != nil {
		return err.Error()
	}
	return strings.TrimSpace(strings.TrimPrefix(result.String(), `<?xml version="1.0" encoding="UTF-8"?>`))
}

func TestXMLToJSON(t *testing.T) {
	lines := options{"arrays": []string{"O/L"}}
	for _, c := range []struct {
		name, document string
		args           options
		want           string
	}{
		{"text keeps its digits and spaces", `<O><A>007</A><B>12345678901234567890</B><C> x </C><D/></O>`, nil,
			`{"O":{"A":"007","B":"12345678901234567890","C":" x ","D":""}}`},
		{"attributes are marked", `<O id="1"><Q unit="kg">4</Q></O>`, nil, `{"O":{"@id":"1","Q":{"@unit":"kg","#text":"4"}}}`},
		{"repeats are an array, even apart", `<O><L>1</L><M/><L>2</L></O>`, nil, `{"O":{"L":["1","2"],"M":"","#order":["L","M","L"]}}`},
		{"text before a child", `<O>a<b/></O>`, nil, `{"O":{"#text":"a","b":""}}`},
		{"text around a child", `<O>Do <b>not</b> ship</O>`, nil, `{"O":{"#text":["Do "," ship"],"b":"not","#order":["#text","b","#text"]}}`},
		{"layout is no text", "<O>\n <L n='1'>\n </L>\n</O>", nil, `{"O":{"L":{"@n":"1"}}}`},
		{"spaces are", `<O><A n="1"> </A><B xml:space="preserve"><b/> </B></O>`, nil,
			`{"O":{"A":{"@n":"1","#text":" "},"B":{"@space":"preserve","#text":" ","b":"","#order":["b","#text"]}}}`},
		{"nil beside an attribute", `<O ` + xsi + `><Q u="kg" xsi:nil="1"/></O>`, nil, `{"O":{"Q":{"@u":"kg","#text":null}}}`},
		{"nil beside text", `<O ` + xsi + ` xsi:nil="true">4</O>`, nil, `{"O":{"@xsi:nil":"true","#text":"4"}}`},
		{"one name in two namespaces", `<O xmlns:a="urn:a" xmlns:b="urn:b"><a:Id>1</a:Id><b:Id>2</b:Id></O>`, options{"numbers": []string{"b:Id"}, "prefixes": "keep"},
			`{"O":{"@xmlns:a":"urn:a","@xmlns:b":"urn:b","a:Id":"1","b:Id":2}}`},
		{"needs its prefixes", `<O><Id xmlns="urn:a"/><Id xmlns="urn:b"/></O>`, nil,
			`the document cannot be converted to json: line 1: <O> has a <Id> in each of two namespaces, which would become one: set prefixes: keep`},
		{"the order can go", `<O><L>1</L><M/><L>2</L></O>`, options{"order": "drop"}, `{"O":{"L":["1","2"],"M":""}}`},
		{"one namespace with two prefixes", `<O xmlns:a="u" xmlns:b="u"><a:L/><b:L/></O>`, nil, `{"O":{"L":["",""]}}`},
		{"all that the scanner reads", `<?xml version="1.1"?><!DOCTYPE O><O a="1&#9;2` + "\t" + `3"><ሀ/></O>`, nil, `{"O":{"@a":"1\t2 3","ሀ":""}}`},
		{"a place's prefix is ignored", `<a:O xmlns:a="u"><a:L>1</a:L></a:O>`, options{"arrays": []string{"x:O/x:L"}, "numbers": []string{"/*/*[local-name()='L']"}}, `{"O":{"L":[1]}}`},
		{"and so is a name's", `<a:O xmlns:a="u"><a:L/></a:O>`, options{"arrays": []string{"O/L", "O/a:M"}, "prefixes": "keep"}, `{"a:O":{"@xmlns:a":"u","a:L":[""],"a:M":[]}}`},
		{"a place with a test", `<O><V t="n">1</V><V t="s">2</V><V>3</V></O>`, options{"numbers": []string{`V[@t="n"]`}},
			`{"O":{"V":[{"@t":"n","#text":1},{"@t":"s","#text":"2"},"3"]}}`},
		{"a place that is optional", `<O/>`, options{"numbers": []string{"N"}}, `{"O":""}`},
		{"a place in the wrong case", `<O><L/></O>`, options{"arrays": []string{"O/l"}},
			`the document cannot be converted to json: "O/l", under arrays, is not in the document, but /O/L is: letter case and @ count`},
		{"a place that is no path", `<O/>`, options{"numbers": []string{"//N"}},
			`the document cannot be converted to json: "//N", under numbers, is no place: "//" is not supported: name each element on the way, or * for any one`},
		{"an array of two", `<O><L>1</L><L>2</L></O>`, lines, `{"O":{"L":["1","2"]}}`},
		{"an array of one", `<O><L>1</L></O>`, lines, `{"O":{"L":["1"]}}`},
		{"an array of none", `<O/>`, lines, `{"O":{"L":[]}}`},
		{"a place is a whole name", `<O><XL>1</XL></O>`, options{"arrays": []string{"L"}}, `{"O":{"XL":"1"}}`},
		{"numbers lose no digit", `<O n="+007.50"><N>12345678901234567890</N><N/><N>-.5</N></O>`, options{"numbers": []string{"N", "@n"}},
			`{"O":{"@n":7.50,"N":[12345678901234567890,null,-0.5]}}`},
		{"booleans", `<O><B>1</B><B>False</B></O>`, options{"booleans": []string{"B"}}, `{"O":{"B":[true,false]}}`},
		{"prefixes are dropped", `<a:O xmlns:a="urn:a" a:id="1"><a:L/></a:O>`, nil, `{"O":{"@id":"1","L":""}}`},
		{"or kept", `<a:O xmlns:a="urn:a"><a:L/></a:O>`, options{"prefixes": "keep"}, `{"a:O":{"@xmlns:a":"urn:a","a:L":""}}`},
		{"attributes never share a name", `<O xmlns:a="urn:a" id="1" a:id="2"/>`, nil, `{"O":{"@id":"1","@a:id":"2"}}`},
		{"nil is null", `<O ` + xsi + `><L xsi:nil="true"/></O>`, nil, `{"O":{"L":null}}`},
		{"comments go, and CDATA is text", `<O><!-- c --><![CDATA[<&>]]>&#xe9;</O>`, nil, `{"O":"<&>é"}`},
		{"the root can go", `<O><L>1</L></O>`, options{"root": "none"}, `{"L":"1"}`},
		{"a declared encoding", "<?xml version='1.0' encoding='windows-1252'?><O>\x80</O>", nil, `{"O":"€"}`},
		{"a word is no number", `<O><N>1,5</N></O>`, options{"numbers": []string{"N"}},
			`the document cannot be converted to json: /O/N is listed under numbers, but holds "1,5"`},
		{"two roots", "<O/>\n<O/>", nil, `the document cannot be converted to json: line 2, byte 5: <O> is a second root element: ` +
			`set roots: many, send each document as a file of its own, or put one element around them`},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := run(t, "json", xmlType, c.document, c.args); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestToXML(t *testing.T) {
	for _, c := range []struct{ name, mediaType, document, want string }{
		{"a lone member is the root", jsonType, `{"O":{"@id":1,"L":[12345678901234567890,1.50],"#text":"<"}}`,
			`<O id="1"><L>12345678901234567890</L><L>1.50</L>&lt;</O>`},
		{"several get a root", jsonType, `{"a":true,"b":null}`, `<Document><a>true</a><b ` + xsi + ` xsi:nil="true"></b></Document>`},
		{"names are escaped", jsonType, `{"1 a":"","x:y":""}`, `<Document><_x0031__x0020_a></_x0031__x0020_a><x_x003A_y></x_x003A_y></Document>`},
		{"a declared prefix stays", jsonType, `{"a:O":{"@xmlns:a":"urn:a"}}`, `<a:O xmlns:a="urn:a"></a:O>`},
		{"arrays in arrays", jsonType, `[[1],2]`, `<Document><Record><Item>1</Item></Record><Record>2</Record></Document>`},
		{"JSON lines", "application/x-ndjson", "{\"a\":1}\n\n{\"a\":2}\n", `<Document><Record><a>1</a></Record><Record><a>2</a></Record></Document>`},
		{"a step's CSV", "text/csv; charset=windows-1252", "a,b,a\n\x80,2,3\n", `<Document><Record><a>€</a><a>3</a><b>2</b></Record></Document>`},
		{"a control character", jsonType, `{"a":"\u0001"}`, `the document cannot be converted to xml: "a" holds the character U+0001, which XML does not have`},
		{"lines that end in CR", "application/x-ndjson", "{\"a\":1}\r{\"a\":2}\r", `<Document><Record><a>1</a></Record><Record><a>2</a></Record></Document>`},
		{"UTF-16 with a mark", jsonType, "\xff\xfe1\x00", `<Document>1</Document>`},
		{"XML in its media type's charset", xmlType + "; charset=iso-8859-1", "<a>\xfc</a>", `<a>ü</a>`},
		{"bytes that the charset lacks", "text/csv; charset=us-ascii", "a\n\xfc\n", `the document cannot be converted to xml: ` +
			`line 2, byte 2: the bytes here are not valid US-ASCII: the file is damaged, or its encoding is another one`},
		{"a name twice", jsonType, `{"a":1,"a":2}`, `the document cannot be converted to xml: ` +
			`line 1, byte 7: an object has the name "a" twice, so receivers could differ on its value: remove one`},
		{"two attributes that become one", jsonType, `{"@a b":1,"@a_x0020_b":2}`, `the document cannot be converted to xml: "Document" would have the attribute "a_x0020_b" twice`},
		{"an empty namespace", jsonType, `{"@xmlns:a":""}`, `the document cannot be converted to xml: "Document" has the declaration xmlns:a="", which XML does not allow`},
		{"an order that leaves one out", jsonType, `{"a":[1,2],"#order":["a"]}`,
			`the document cannot be converted to xml: the #order of "Document" does not name each of its children once: correct or remove it`},
		{"an order with a stranger", jsonType, `{"a":[1,2],"#order":["a","b"]}`,
			`the document cannot be converted to xml: the #order of "Document" does not name each of its children once: correct or remove it`},
		{"plain text", "text/plain", "a", `the document cannot be converted to xml: it is text/plain, which has no names for its values`},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := run(t, "xml", c.mediaType, c.document, nil); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestTooBigADocumentNamesTheLimit(t *testing.T) {
	got := run(t, "json", xmlType, "<O>"+strings.Repeat("x", 16<<20)+"</O>", nil)
	if !strings.Contains(got, "size limit of 16 MiB") {
		t.Errorf("got %.100s", got)
	}
}

func TestXMLComesBackFromJSON(t *testing.T) {
	for _, document := range []string{
		`<O><T>Do <b>not</b> ship<b>it</b></T></O>`,
		`<O><H>1</H><L>a</L><L>b</L><H>2</H><L>c</L></O>`,
		`<O><Q u="kg" ` + xsi + ` xsi:nil="true"></Q><G xml:space="preserve"> <g></g> </G></O>`,
		`<a:O xmlns:a="urn:a" xmlns:b="urn:b"><a:Id>1</a:Id><b:Id>2</b:Id></a:O>`,
	} {
		between := run(t, "json", xmlType, document, options{"prefixes": "keep"})
		if got := run(t, "xml", jsonType, between, nil); got != document {
			t.Errorf("%s\nbecame %s\nand then %s", document, between, got)
		}
	}
}

func TestPlacesAreSpelledAsKeysAre(t *testing.T) {
	const (
		table   = "ORDER NO,Unit/Price,QTY\n1,2,3\n"
		invoice = "UNB+UNOC:3+A+B+260301:0900+7'UNH+1+INVOIC:D:96A:UN'MOA+9:12,50'MOA+8:1'UNT+4+1'UNZ+1+7'"
	)
	for _, c := range []struct {
		format                    flow.Format
		mediaType, document, want string
		places                    []string
	}{
		{"csv", "text/csv", table, `{"ORDER NO":1,"Unit/Price":2,"QTY":3}`, []string{"order_no", "Unit/Price", "#3"}},
		{"csv", "text/csv", table, `"Quantity", under numbers, is no column or field: there are ["ORDER NO" "Unit/Price" "QTY"]`, []string{"Quantity"}},
		{"csv", "text/csv", "a b,A_B\n1,2\n", `could be any of ["a b" "A_B"]`, []string{"ab"}},
		{"json", jsonType, `{"l":[{"q":"1","a/b":"2"},{"q":"3"}]}`, `{"l":[{"q":1,"a/b":2},{"q":3}]}`, []string{"l/*/q", "/l/0/a~1b"}},
		{"edifact", "application/edifact", invoice, `{"MOA01":9,"MOA01.2":12.50}},{"MOA":{"MOA01":8,"MOA01.2":"1"}`, []string{"MOA01.1", "MOA[9]01.2"}},
		{"edifact", "application/edifact", invoice, `"MOA1.2", under numbers, is no place`, []string{"MOA1.2"}},
	} {
		reading := &flow.Reading{Format: c.format, Types: []flow.Type{{}}}
		if got := runRead(t.Context(), reading, "json", c.mediaType, c.document, options{"numbers": c.places}); !strings.Contains(got, c.want) {
			t.Errorf("%q:\ngot  %s\nwant %s", c.places, got, c.want)
		}
	}
}

func TestLimits(t *testing.T) {
	name := strings.Repeat("n", 1000)
	deep := strings.Repeat(`{"`+name+`":`, 3000) + `"1"` + strings.Repeat("}", 3000)
	long := "[" + strings.Repeat(`"item",`, 300_000) + "0]"
	for _, c := range []struct{ name, target, document, want string }{
		{"deep JSON", "json", deep, `":1}}}`},
		{"too deep for XML", "xml", deep, "nested deeper than the limit of 256"},
		{"too deep for anything", "json", strings.Repeat("[", 1<<20), "depth"},
		{"too many values", "json", "[" + strings.Repeat("0,", 3_000_000) + "0]", "more than the limit of 3000000 values"},
		{"a result that is too long to hold", "json", long, long},
		{"a long name for many items", "xml", `{"` + name + `":` + long + "}", "over the size limit of 256 MiB"},
	} {
		var args options
		if c.target == "json" {
			args = options{"numbers": []string{name}}
		}
		if got := run(t, c.target, jsonType, c.document, args); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %.200s", c.name, got)
		}
	}
}

func TestStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	step := flow.Call{Endpoint: flow.Endpoint{Scheme: "convert", Target: "json"}}
	_, err := convert.Kind.New(spec.Env{}).Call(ctx, outbound.Call{
		Endpoint: step.Endpoint, Step: step,
		Body: outbound.Body{Size: 4, ContentType: xmlType, Open: func(context.Context) (io.ReadCloser, error) {
			cancel()
			return io.NopCloser(strings.NewReader("<a/>")), nil
		}},
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
