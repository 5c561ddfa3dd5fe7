package libxml

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/debatch/debatch/internal/step/files"
	"github.com/debatch/debatch/internal/xmldoc/xsd"
)

// base is where the worker takes a step's files to be.
const base = "/config/"

var (
	entity         = regexp.MustCompile(`&[\pL_][\pL\pN_.-]*;`)
	predefined     = []string{"&amp;", "&lt;", "&gt;", "&quot;", "&apos;"}
	referenceValue = regexp.MustCompile(`(\s(?:schemaLocation|href)\s*=\s*)("[^"]*"|'[^']*')`)
)

// Gather adds a schema or stylesheet to a set, with all that it imports and includes.
// Faults of syntax are left for Compile to report.
func Gather(set *files.Set, name string) (*xsd.Set, error) {
	sources, err := xsd.Load(name, func(name string) ([]byte, error) {
		text, err := set.Add(name)
		return entity.ReplaceAllFunc(text, hideEntity), err
	})
	if err != nil {
		return nil, err
	}
	for _, root := range sources.Roots {
		for _, e := range slices.Backward(root.Children) {
			if xsd.Location(e) == "" {
				continue
			}
			other, _ := xsd.Resolve(e.File, xsd.Location(e)) // Load has followed it
			// libxml2 takes only a well-formed URL, with no backslash or space.
			address := strings.NewReplacer("&", "%26", "$", "$$").Replace((&url.URL{Path: base + other}).EscapedPath())
			text := set.Content[e.File]
			set.Content[e.File] = slices.Concat(text[:e.Start], referenceValue.ReplaceAll(text[e.Start:e.End], []byte(`${1}"`+address+`"`)), text[e.End:])
		}
	}
	return sources, nil
}

// hideEntity makes plain text of a reference to a file's own entity, which only libxml2 expands.
func hideEntity(reference []byte) []byte {
	if slices.Contains(predefined, string(reference)) {
		return reference
	}
	return append([]byte("_"), reference[1:]...)
}
