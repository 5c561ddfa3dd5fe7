package xml

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/record"
)

func mustSurvey(t rapid.TB, file string) *record.Survey {
	t.Helper()
	survey, err := Survey(source(file), &flow.Reading{})
	if err != nil {
		t.Fatal(err)
	}
	return survey
}

func TestSurvey_SuggestsARecordAndKey(t *testing.T) {
	for _, c := range []struct{ name, file, want string }{
		{"attributes", attributeHeavy(30_000), "Order by @order_id"},
		{"elements", elementHeavy(3000), "Order by Customer/Id"},
		{
			"the outermost, not the most frequent",
			`<b><h><l>a</l><l>b</l></h>` + numbered(`<Invoice><No>%d</No><Line>1</Line><Line>2</Line></Invoice>`, 3) + `</b>`, "Invoice by No",
		},
		{"a path where the name is not enough", `<b><h><r>x</r></h>` + numbered(`<r id="%d"/>`, 5) + `</b>`, "/b/r by @id"},
		{"one record in a list", `<Orders><Order id="1">` + numbered(`<Line n="%d"/>`, 9) + `</Order></Orders>`, "Order by @id"},
		{"one record under wrappers", `<Doc v="1"><Hdr><To>x</To></Hdr><Body><Invoice><ID>1</ID><Sum>25.00</Sum></Invoice></Body></Doc>`, "Invoice by ID"},
		{"a root that is the record", `<Invoice><ID>1</ID><Buyer><Name>A</Name></Buyer></Invoice>`, "Invoice by ID"},
		{"records with no values", `<b><g><r/><r/><r/></g></b>`, "r by nothing"},
		{"headers beside their lines", `<b>` + numbered(`<Header><No>%d</No></Header><Line>a</Line><Line>b</Line>`, 3) + `</b>`, "Line by ../Header/No"},
		{"documents in a row", numbered(utf8Declaration+`<Order id="%d"><Line/><Line/></Order>`, 3), "Order by @id"},
		{"lists in a row", numbered(`<Orders><Order id="%d"/></Orders>`, 3), "Order by @id"},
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
	survey := mustSurvey(t, `<d><s id="A"><h><n>1</n></h><r k="x"/><r k=" x "><c>&lt;</c><c>2</c></r><t>9</t></s><s id="B"><r k="y"/></s></d>`)
	want := record.Candidate{Record: "r", Count: 3, Keys: []record.CandidateKey{
		{Key: "../@id", Present: 3, Distinct: 2, Samples: []string{"A", "B"}},
		{Key: "@k", Present: 3, Distinct: 2, Samples: []string{"x", "y"}},
		{Key: "c", Present: 1, Distinct: 1, Samples: []string{"<"}},
		{Key: "../h/n", Present: 2, Distinct: 1, Samples: []string{"1"}},
	}}
	if got := survey.Candidates[1]; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestSurvey_SaysWhatItLeavesOut(t *testing.T) {
	survey := mustSurvey(t, "<b>"+numbered("<e%[1]d/><e%[1]d/>", maxNodes+1)+"</b>")
	if notes := strings.Join(survey.Notes, "\n"); len(survey.Candidates) != maxCandidates || !strings.Contains(notes, "different paths") || !strings.Contains(notes, "smaller") {
		t.Errorf("got %d candidates and the notes %q", len(survey.Candidates), notes)
	}
}

func TestSurvey_RefusesAMalformedFile(t *testing.T) {
	_, err := Survey(source("<b><r></b>"), &flow.Reading{})
	wantCause(t, err, "still open")
}

func TestProperty_SurveyAgreesWithTheScanner(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		doc := document.Draw(t, "document")
		keyed := slices.DeleteFunc(mustSurvey(t, doc).Candidates, func(c record.Candidate) bool { return len(c.Keys) == 0 })
		candidate := rapid.SampledFrom(append(keyed, record.Candidate{})).Draw(t, "candidate")
		for _, key := range candidate.Keys[:min(len(candidate.Keys), 8)] {
			o := scanFile(doc, with(reading(candidate.Record, key.Key), func(r *flow.Reading) { r.SetAside, r.IsMessage = true, true }))
			keys := o.keys()
			got := fmt.Sprint(len(o.checkpoints), len(keys), len(slices.Compact(slices.Sorted(slices.Values(keys)))), o.err)
			if want := fmt.Sprint(candidate.Count, key.Present, key.Distinct, nil); got != want {
				t.Fatalf("%s by %s: the scanner has records, keys and distinct keys %s, the survey %s", candidate.Record, key.Key, got, want)
			}
		}
	})
}
