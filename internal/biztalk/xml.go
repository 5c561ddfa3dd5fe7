package biztalk

import (
	"errors"
	"io/fs"
	"regexp"
	"strings"

	"github.com/debatch/debatch/internal/xmldoc"
)

// Text returns a file as UTF-8, and has its XML declaration say so.
func (a *Application) Text(name string) (string, error) {
	content, err := fs.ReadFile(a.Files, name)
	if err != nil {
		return "", err
	}
	content, err = xmldoc.Decode(content)
	return string(content), err
}

func (a *Application) readXML(name string) (*xmldoc.Element, error) {
	text, err := a.Text(name)
	if err != nil {
		return nil, err
	}
	return parseFile(name, text)
}

var declaration = regexp.MustCompile(`^\s*<\?xml\s[^>]*>`)

// parseXML reads a text that has been decoded, whatever encoding it declares.
func parseXML(text string) (*xmldoc.Element, error) { return parseFile("", text) }

func parseFile(name, text string) (*xmldoc.Element, error) {
	if !strings.HasPrefix(strings.TrimSpace(text), "<") {
		return nil, errors.New("it is not XML")
	}
	root, err := xmldoc.ParseFile(name, []byte(declaration.ReplaceAllString(text, "")))
	if err != nil {
		return nil, err
	}
	return root, nil
}

// contentOf returns an element's text or, if it has children, its markup.
func contentOf(n *xmldoc.Element) string {
	if len(n.Children) > 0 {
		markup, _ := xmldoc.Markup(n.Children...) // it was read as XML
		return markup
	}
	return n.Value()
}

// embeddedIn returns the document inside an element, or nil if it is empty. BizTalk escapes such a
// document, and the Deployment Framework's master bindings don't.
func embeddedIn(n *xmldoc.Element) (*xmldoc.Element, error) {
	switch {
	case n != nil && len(n.Children) > 0:
		return n.Children[0], nil
	case n.Value() == "":
		return nil, nil
	}
	return parseXML(n.Value())
}

// isTrue reads a Boolean in any of the ways that BizTalk writes one.
func isTrue(text string) bool {
	return text == "-1" || text == "1" || strings.EqualFold(text, "true") || strings.EqualFold(text, "yes")
}

// local cuts the prefix from a qualified name.
func local(name string) string { return name[strings.IndexByte(name, ':')+1:] }
