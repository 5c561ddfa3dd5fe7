package xml

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/record"
)

// TestMain seeds the property tests, so that a run can be repeated. -rapid.seed overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "20260101"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func pick(t *rapid.T, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }

func some(t *rapid.T, most int, choices ...string) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(choices), 0, most).Draw(t, "choices"), "")
}

// document generates well-formed batches whose records are r.
var document = rapid.Custom(func(t *rapid.T) string {
	var doc strings.Builder
	doc.WriteString(pick(t, "", utf8Declaration, "\uFEFF", "<?xml version='1.0' standalone='yes' ?>\r\n"))
	doc.WriteString(pick(t, "", "<!-- <r/> -->\n", "<!DOCTYPE b SYSTEM 'b>.dtd'>", "<?style a?b?>"))
	doc.WriteString(`<b xmlns:p="urn:p" k="root">`)
	writeContent(t, &doc, "b", 1)
	doc.WriteString("</b>" + pick(t, "", "\n", "\r\n<!--end-->"))
	return doc.String()
})

func writeContent(t *rapid.T, doc *strings.Builder, parent string, depth int) {
	likely := map[string]string{"b": "r", "g": "r", "r": "id", "id": "v", "h": "v"}[parent]
	for range rapid.IntRange(depth%2, max(1, 8-2*depth)).Draw(t, "children") {
		doc.WriteString(some(t, 3, "\n  ", "\r\n", "\r", "7", "é€😀", "a longer run of plain text", "&amp;", "&#x41;", "&#13;", "] ", ">",
			"<![CDATA[</r>\r\n]]]>", "<!-- a - b -->", "<?pi <r>?>"))
		if depth > 4 || parent == "v" && rapid.Bool().Draw(t, "leaf") {
			continue
		}
		local := pick(t, likely, likely, "r", "g", "h", "id", "v", "größe")
		if local == "" {
			continue
		}
		name, declared := pick(t, "", "", "p:", "q:")+local, ""
		if name[0] == 'q' {
			declared = ` xmlns:q="urn:q"`
		}
		doc.WriteString("<" + name + pick(t, "", "", ` a="1" b="2" c="3" d="4"`, ` a="1" b="é&amp;" c="3" e="4"`, "\r\n a = '1'", ` p:k="other"`) + declared)
		if rapid.IntRange(0, 3).Draw(t, "keyed") < 3 {
			fmt.Fprintf(doc, ` k="%s"`, some(t, 3, "1", "2", " ", "é", "&lt;", "&#38;", ">", "'"))
		}
		if rapid.IntRange(0, 3).Draw(t, "empty") == 3 {
			doc.WriteString(pick(t, "/>", " />"))
			continue
		}
		doc.WriteString(">")
		writeContent(t, doc, local, depth+1)
		doc.WriteString("</" + name + pick(t, ">", ">", "\n>"))
	}
}

// damaged generates documents that are often just short of well-formed.
var damaged = rapid.Custom(func(t *rapid.T) string {
	doc := document.Draw(t, "document")
	i := rapid.IntRange(0, len(doc)).Draw(t, "at")
	j := min(len(doc), i+rapid.SampledFrom([]int{0, 1, 2, 1 << 20}).Draw(t, "cut"))
	return doc[:i] + pick(t, "", "<", ">", "&", `"`, "'", "--", "]]>", ":", " ", "\x00", "\xe9", "\uFFFE", ` a="2"`, "x:", "<x>", "</b>") + doc[j:]
})

// readings between them use every option.
var readings = func() []flow.Reading {
	all := []flow.Reading{
		reading("r", "@k"), reading("r", "id/v"), reading("r"), reading(""), reading("", "r/@k"), reading("b", "."),
		reading("g/r", "../h/v", "../@k"), reading("r", "/b/g/@k"), reading("/b/*", "*/v"), reading("r", "@k"),
		{Types: []flow.Type{{Record: "h", Key: []string{"@k"}, ExpectAt: "v"}, {Record: "r", Key: []string{"../h/@k"}}}},
	}
	for i := range all {
		all[i].SetAside = i != 9
	}
	// The documents have all kinds of element among their records.
	for _, i := range []int{0, 1, 6, 10} {
		all[i].Options = []byte(`{"copy": ["*"]}`)
	}
	all[2].Drop, all[2].NumberAt = []string{"h"}, "id/v"
	all[3].NumberAt = "/b/g/v"
	all[7].Count = "/b/id/@k"
	return all
}()

// shaped use the options whose events are not just the file's text.
var shaped = func() []flow.Reading {
	all := []flow.Reading{reading("r", `id[@a="1"]/v`), reading("r", "*[v='7']/@k"), reading("r", "../h/@k", "../id/@k"), reading("r"), reading("r", "@k"), reading("b", "@k"), reading("")}
	all[0].Fields = []flow.Field{{At: "@k"}, {At: "../h/v"}, {At: "*[@k='1']"}}
	all[1].Options = []byte(`{"drop_empty": ["g"]}`)
	all[2].Totals = []flow.Total{{At: "h/v"}, {At: "g/@k", Sum: "id/v"}, {At: "@k", Sum: "@k"}, {At: "id/@k", Count: "id"}}
	all[3].NoEnvelope = true
	all[4].Options, all[5].Options = []byte(`{"roots": "many"}`), []byte(`{"roots": "many"}`)
	all[6].Fields = all[0].Fields
	for i := range all {
		all[i].SetAside = true
	}
	return all
}()

// checkSameEvents compares one long read with small reads into a small window, and then
// with a new scanner from each checkpoint, or the first few.
func checkSameEvents(t rapid.TB, doc string, r flow.Reading, readSize int, size sizes) {
	whole := size
	whole.window = 2*len(doc) + 64
	want := scan(source(doc), r, nil, whole)
	same := func(what string, got outcome, skipped int) {
		if !slices.Equal(describe(got.events), describe(want.events[skipped:])) ||
			!reflect.DeepEqual(got.err, want.err) || !reflect.DeepEqual(got.summary, want.summary) {
			t.Fatalf("%s of %q:\n got %q, %v, %v\nwant %q, %v, %v", what, doc,
				describe(got.events), got.err, got.summary, describe(want.events[skipped:]), want.err, want.summary)
		}
	}
	got := scan(fragmented(doc, readSize), r, nil, size)
	same("small reads", got, 0)
	const most = 12
	for n, tried := 1, 0; n <= len(got.events) && tried < most; n++ {
		if checkpoint := got.checkpoints[n]; checkpoint != nil {
			same("from "+string(checkpoint), scan(fragmented(doc, readSize), r, checkpoint, size), n)
			tried++
		}
	}
}

func TestProperty_AnyReadSizeAndCheckpointGiveTheSameEvents(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		doc := rapid.OneOf(document, document, damaged).Draw(t, "document")
		if pick(t, "one", "one", "one", "many") == "many" {
			doc += document.Draw(t, "second")
		}
		if pick(t, "UTF-8", "UTF-8", "UTF-16") == "UTF-16" {
			doc = encode(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), strings.Replace(doc, "UTF-8", "UTF-16", 1))
		}
		size := sizes{
			window: rapid.IntRange(1, 200).Draw(t, "window"),
			piece:  rapid.IntRange(1, 300).Draw(t, "piece"),
			part:   rapid.IntRange(1, 300).Draw(t, "part"),
		}
		for range 3 {
			checkSameEvents(t, doc, rapid.SampledFrom(readings).Draw(t, "reading"), rapid.IntRange(1, 50).Draw(t, "read size"), size)
			checkSameEvents(t, doc, rapid.SampledFrom(shaped).Draw(t, "shaped"), rapid.IntRange(1, 50).Draw(t, "read size"), size)
		}
	})
}

// checkRecords compares a well-formed document's records and keys with encoding/xml's.
func checkRecords(t rapid.TB, doc string, want []parsedRecord) {
	// encoding/xml does not turn an attribute's line ends and tabs into spaces.
	spaced := func(key string) string { return strings.Join(strings.Fields(key), " ") }
	byAttribute, byChild := scanFile(doc, readings[0]), scanFile(doc, readings[1])
	if byAttribute.err != nil || byChild.err != nil {
		t.Fatalf("%q: %v, %v", doc, byAttribute.err, byChild.err)
	}
	n := 0
	for i, e := range byAttribute.events {
		if e.Kind < record.Record {
			continue
		}
		if n == len(want) || !strings.HasSuffix(string(e.Bytes), want[n].source) ||
			spaced(string(e.Key)) != spaced(want[n].attribute) || string(byChild.events[i].Key) != want[n].child {
			t.Fatalf("%q: record %d is %q with keys %q and %q, want %q", doc, n, e.Bytes, e.Key, byChild.events[i].Key, want[n:])
		}
		n++
	}
	if n != len(want) {
		t.Fatalf("%q: got %d records, want %d", doc, n, len(want))
	}
}

func TestProperty_RecordsAgreeWithEncodingXML(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		doc := document.Draw(t, "document")
		want, err := parseRecords(doc)
		if err != nil {
			t.Fatal(err)
		}
		checkRecords(t, doc, want)
	})
}

func TestProperty_EventsMakeUpTheFileAndMessagesAreWellFormed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		doc := document.Draw(t, "document")
		if whole := scanFile(doc, reading("")); whole.text() != doc {
			t.Fatalf("passed through as %q, %v", whole.text(), whole.err)
		}
		o := scanFile(doc, readings[0])
		_, got, _ := strings.Cut(o.text(), "?>")
		if rest := gDeclaration.ReplaceAllString(strings.TrimPrefix(doc, "\uFEFF"), ""); got != rest && got != "\n"+rest {
			t.Fatalf("the events make up %q", o.text())
		}
		for key, message := range o.messages() {
			if judge(message) != wellFormed {
				t.Fatalf("the message of %q is malformed: %q", key, message)
			}
		}
	})
}

// checkVerdict compares both the fast and the complete path with the judge.
func checkVerdict(t rapid.TB, doc string) verdict {
	want := judge(doc)
	everyToken := reading("")
	everyToken.NumberAt = "nowhere"
	skimmed, tokenised := scanFile(doc, reading("")).err, scanFile(doc, everyToken).err
	if !reflect.DeepEqual(skimmed, tokenised) || want != noOpinion && (skimmed == nil) != (want == wellFormed) {
		t.Fatalf("%q: skimming gives %v and reading each token %v, but well-formed is %v", doc, skimmed, tokenised, want == wellFormed)
	}
	return want
}

func TestProperty_AcceptsWhatTheGrammarDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkVerdict(t, damaged.Draw(t, "document")) })
}

func FuzzScanner(f *testing.F) {
	for i, c := range wellFormedDocuments {
		f.Add(c.file, uint8(i), uint8(i))
	}
	for i, c := range malformedDocuments {
		f.Add(c.file, uint8(i), uint8(i))
	}
	for i := range readings {
		f.Add(`<b xmlns:p="u"><id k="2"/><g k="g"><h k="h"><v>1</v></h> <!--c--><r a="1" b="2" c="3" k="1"><id><v>x</v></id></r>`+
			"\r\n"+`<p:r a="1" b="2" c="3" k="&#50;"><id><v><![CDATA[y]]></v></id></p:r></g></b>`, uint8(i), uint8(i))
	}
	f.Fuzz(func(t *testing.T, doc string, option, size uint8) {
		// Longer documents could pass limits, of which the judges know nothing.
		doc = doc[:min(len(doc), record.MaxKeyBytes)]
		small := sizes{window: 1 + int(size%16), piece: 1 + int(size/2), part: 1 + int(size)}
		checkSameEvents(t, doc, readings[int(option)%len(readings)], 1+int(size%5), small)
		if checkVerdict(t, doc) != wellFormed {
			return
		}
		// encoding/xml refuses names that the fifth edition added, and misreads quotes in a DOCTYPE.
		if want, err := parseRecords(doc); err == nil && !strings.Contains(doc, "<!DOCTYPE") {
			checkRecords(t, doc, want)
		}
	})
}
