package xslt

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/debatch/debatch/internal/xmldoc"
)

const (
	msxsl          = "urn:schemas-microsoft-com:xslt"
	exsltFunctions = "http://exslt.org/functions"
	// bizTalk starts the namespaces in which a BizTalk map calls scripts and assemblies.
	bizTalk = "http://schemas.microsoft.com/BizTalk/2003/"
)

var (
	prefixedCall = regexp.MustCompile(`([\pL_][\pL\pN_.-]*):([\pL_][\pL\pN_.-]*)\s*\(`)
	// scriptFunction finds the head of a function in C#, Visual Basic or JScript.
	scriptFunction = regexp.MustCompile(`(?im)(?:^\s*public\s+[\w.<>\[\] ]+?|\bfunction)\s+(\w+)\s*\(`)
)

// refuseForeign finds what only Microsoft's processor has.
func refuseForeign(elements []*xmldoc.Element) error {
	first, names := microsoftFunctions(elements)
	var script *xmldoc.Element // the first
	for _, e := range elements {
		if e.Is(msxsl, "script") {
			script = cmp.Or(script, e)
			for _, head := range scriptFunction.FindAllStringSubmatch(e.Text, -1) {
				names = append(names, e.Get("implements-prefix")+":"+head[1])
			}
		}
	}
	const remedy = "write each as a template or an EXSLT func:function, or use EXSLT's own, such as exsl:node-set and date:date-time"
	list := strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", ")
	switch {
	case script != nil && names == nil:
		return script.Errorf("msxsl:script needs .NET, and nothing calls it: remove it")
	case script != nil:
		return script.Errorf("msxsl:script needs .NET: remove it, and replace %s: %s", list, remedy)
	case names != nil:
		return first.Errorf("only .NET has %s: %s", list, remedy)
	}
	return nil
}

// microsoftFunctions lists the calls into Microsoft's namespaces, and the first element with one.
// It leaves out those that the stylesheet defines itself, or tests with function-available.
func microsoftFunctions(elements []*xmldoc.Element) (first *xmldoc.Element, names []string) {
	prefixes, own := map[string]bool{}, map[string]bool{}
	for _, e := range elements {
		for _, a := range e.Attrs {
			if a.Prefix == "xmlns" && (a.Value == msxsl || strings.HasPrefix(a.Value, bizTalk)) {
				prefixes[a.Local] = true
			}
		}
		switch {
		case e.Is(msxsl, "script"):
			prefixes[e.Get("implements-prefix")] = true
		case e.Is(exsltFunctions, "function"):
			own[e.Get("name")] = true
		}
	}
	for _, e := range elements {
		for _, call := range prefixedCall.FindAllStringSubmatch(strings.Join(expressions(e), " "), -1) {
			name := call[1] + ":" + call[2]
			if !prefixes[call[1]] || own[name] || isTested(elements, name) {
				continue
			}
			if names == nil {
				first = e
			}
			names = append(names, name)
		}
	}
	return first, names
}
