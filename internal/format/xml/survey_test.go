package xml_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/xml"
	"github.com/debatch/debatch/internal/inspect/survey"
	"github.com/debatch/debatch/internal/xmldoc"
)

func mustSurvey(t rapid.TB, file string) *survey.Result {
	t.Helper()
	result, err := survey.File(xml.Source(file), &flow.Reading{Format: flow.XML})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestSurvey_SuggestsARecordAndKey(t *testing.T) {
	for _, c := range []struct{ name, file, want string }{
		{"attributes", xml.AttributeHeavy(30_000), "Order by @order_id"},
		{"elements", xml.ElementHeavy(3000), "Order by Customer/Id"},
		{
			"the outermost, not the most frequent",
			`<b><h><l>a</l><l>b</l></h>` + xml.Numbered(`<Invoice><No>%d</No><Line>1</Line><Line>2</Line></Invoice>`, 3) + `</b>`, "Invoice by No",
		},
		{"a path where the name is not enough", `<b><h><r>x</r></h>` + xml.Numbered(`<r id="%d"/>`, 5) + `</b>`, "/b/r by @id"},
		{"one record in a list", `<Orders><Order id="1">` + xml.Numbered(`<Line n="%d"/>`, 9) + `</Order></Orders>`, "Order by @id"},
		{"one record under wrappers", `<Doc v="1"><Hdr><To>x</To></Hdr><Body><Invoice><ID>1</ID><Sum>25.00</Sum></Invoice></Body></Doc>`, "Invoice by ID"},
		{"a root that is the record", `<Invoice><ID>1</ID><Buyer><Name>A</Name></Buyer></Invoice>`, "Invoice by ID"},
		{"records with no values", `<b><g><r/><r/><r/></g></b>`, "r by nothing"},
		{"headers beside their lines", `<b>` + xml.Numbered(`<Header><No>%d</No></Header><Line>a</Line><Line>b</Line>`, 3) + `</b>`, "Line by ../Header/No"},
		{"documents in a row", xml.Numbered(xmldoc.Declaration+`<Order id="%d"><Line/><Line/></Order>`, 3), "Order by @id"},
		{"lists in a row", xml.Numbered(`<Orders><Order id="%d"/></Orders>`, 3), "Order by @id"},
		{"nothing but a root", `<b/>`, "b by nothing"},
	} {
		t.Run(c.name, func(t *testing.T) {
			first, key := mustSurvey(t, c.file).Candidates[0], "nothing"
			if len(first.Keys) > 0 {
				key = first.Keys[0].Key
			}
			if got := first.Record + " by " + key; got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestSurvey_CountsKeys(t *testing.T) {
	result := mustSurvey(t, `<d><s id="A"><h><n>1</n></h><r k="x"/><r k=" x "><c>&lt;</c><c>2</c></r><t>9</t></s><s id="B"><r k="y"/></s></d>`)
	want := survey.Candidate{Record: "r", Count: 3, Keys: []survey.CandidateKey{
		{Key: "../@id", Present: 3, Distinct: 2, Samples: []string{"A", "B"}},
		{Key: "@k", Present: 3, Distinct: 2, Samples: []string{"x", "y"}},
		{Key: "c", Present: 1, Distinct: 1, Samples: []string{"<"}},
		{Key: "../h/n", Present: 2, Distinct: 1, Samples: []string{"1"}},
	}}
	if got := result.Candidates[1]; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestSurvey_SaysWhatItLeavesOut(t *testing.T) {
	const maxNodes, maxCandidates = 5000, 20
	result := mustSurvey(t, "<b>"+xml.Numbered("<e%[1]d/><e%[1]d/>", maxNodes+1)+"</b>")
	if notes := strings.Join(result.Notes, "\n"); len(result.Candidates) != maxCandidates || !strings.Contains(notes, "different paths") || !strings.Contains(notes, "smaller") {
		t.Errorf("got %d candidates and the notes %q", len(result.Candidates), notes)
	}
}

func TestSurvey_RefusesAMalformedFile(t *testing.T) {
	_, err := survey.File(xml.Source("<b><r></b>"), &flow.Reading{Format: flow.XML})
	xml.WantCause(t, err, "still open")
}

func TestProperty_SurveyAgreesWithTheScanner(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		doc := xml.Document.Draw(t, "document")
		keyed := slices.DeleteFunc(mustSurvey(t, doc).Candidates, func(c survey.Candidate) bool { return len(c.Keys) == 0 })
		candidate := rapid.SampledFrom(append(keyed, survey.Candidate{})).Draw(t, "candidate")
		for _, key := range candidate.Keys[:min(len(candidate.Keys), 8)] {
			got := xml.CountKeys(doc, candidate.Record, key.Key)
			if want := fmt.Sprint(candidate.Count, key.Present, key.Distinct, nil); got != want {
				t.Fatalf("%s by %s: the scanner has records, keys and distinct keys %s, the survey %s", candidate.Record, key.Key, got, want)
			}
		}
	})
}
