package xslt

import (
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
	script := slices.IndexFunc(elements, func(e *xmldoc.Element) bool { return e.Is(msxsl, "script") })
	const remedy = "write each as a template or an EXSLT func:function, or use EXSLT's own, such as exsl:node-set and date:date-time"
	if script >= 0 {
		for _, e := range elements {
			if !e.Is(msxsl, "script") {
				continue
			}
			for _, head := range scriptFunction.FindAllStringSubmatch(e.Text, -1) {
				names = append(names, e.Get("implements-prefix")+":"+head[1])
			}
		}
		if len(names) == 0 {
			return elements[script].Errorf("msxsl:script needs .NET, and nothing calls it: remove it")
		}
		return elements[script].Errorf("msxsl:script needs .NET: remove it, and replace %s: %s", list(names), remedy)
	}
	if len(names) > 0 {
		return first.Errorf("only .NET has %s: %s", list(names), remedy)
	}
	return nil
}

func list(names []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", ")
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
