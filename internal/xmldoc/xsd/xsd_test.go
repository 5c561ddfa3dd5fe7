package xsd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/debatch/debatch/internal/xmldoc"
)

func reader(files map[string]string) func(string) ([]byte, error) {
	return func(name string) ([]byte, error) {
		if text, found := files[name]; found {
			return xmldoc.Decode([]byte(text))
		}
		return nil, fmt.Errorf("no %s", name)
	}
}

func schema(attributes, content string) string {
	return `<schema xmlns="` + Namespace + `" ` + attributes + ">\n" + content + "</schema>"
}

func TestLoad_FollowsImportsAndIncludesOnce(t *testing.T) {
	const doctype = "\n<?xml version='1.0'?><!-- ]> --><!DOCTYPE schema PUBLIC 'a' 'b' [\n<!-- it's --><!ATTLIST schema id CDATA #FIXED 'x'><!ENTITY e ']>é'>]>\n"
	set, err := Load("a.xsd", reader(map[string]string{
		"a.xsd":     schema(`targetNamespace="urn:a"`, `<include schemaLocation=".\sub\b.xsd"/><import schemaLocation="c%20d.xsd"/><import namespace="urn:x"/>`),
		"sub/b.xsd": doctype + schema("", `<include schemaLocation="../a.xsd"/>`),
		"c d.xsd":   "<?xml version='1.0' encoding='windows-1252'?>" + schema("id='\xe9'", ""),
	}))
	if err != nil || set.Fault != nil {
		t.Fatal(err, set)
	}
	var got []string
	for _, root := range set.Roots {
		got = append(got, fmt.Sprintf("%s:%d %s%s", root.File, root.Line, set.Namespaces[root.File], root.Get("id")))
	}
	if want := []string{"a.xsd:1 urn:a", "c d.xsd:1 é", "sub/b.xsd:4 urn:a"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLoad_SaysWhereAFaultIs(t *testing.T) {
	for content, want := range map[string]string{
		`<import schemaLocation="gone.xsd"/>`: "a.xsd:2: no gone.xsd",
		`<import schemaLocation="c:\b.xsd"/>`: `a.xsd:2: "c:/b.xsd" is outside`,
		`<element name="&unknown;"/>`:         "a.xsd: line 2",
	} {
		set, err := Load("a.xsd", reader(map[string]string{"a.xsd": schema("", content)}))
		if got := fmt.Sprint(cmp.Or(err, set.Fault)); !strings.HasPrefix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
