package xmldoc

import "testing"

func TestMarkup_DeclaresWhatAncestorsDid(t *testing.T) {
	root, err := ParseFile("", []byte(`<a xmlns="u" xmlns:p="v"><b p:x="1"><p:c>&lt;</p:c><d xmlns=""/></b></a>`))
	if err != nil {
		t.Fatal(err)
	}
	if got := root.Value("b", "c") + root.First("b").Attr("x") + root.First("none").Attr("x"); got != "<1" {
		t.Errorf("got the values %q", got)
	}
	got, err := Markup(root.Children...)
	if want := `<b p:x="1" xmlns="u" xmlns:p="v"><p:c>&lt;</p:c><d xmlns=""></d></b>`; got != want || err != nil {
		t.Errorf("got %s, %v, want %s", got, err, want)
	}
}
