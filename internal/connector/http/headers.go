package http

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/debatch/debatch/internal/connector/secret"
	"github.com/debatch/debatch/internal/option"
)

// Headers are those of an endpoint, or of a flow. Each value is text, secret:NAME or env:NAME.
type Headers map[string]string

var (
	headerNamePattern = regexp.MustCompile("^[A-Za-z0-9!#$%&'*+.^_`|~-]+$")

	ownHeaders = []string{
		"Idempotency-Key", "Content-Length", "Content-Encoding", "Accept-Encoding", "Transfer-Encoding",
		"Connection", "Host", "Te", "Trailer", "Upgrade",
	}
)

// Check never shows a value in an error: it may be a password.
func (h Headers) Check(at option.Setting) error {
	seen := map[string]bool{}
	for _, header := range at.Keys() {
		name, value := http.CanonicalHeaderKey(header.Name()), strings.TrimSpace(h[header.Name()])
		switch {
		case !headerNamePattern.MatchString(name):
			return header.Errorf("this is not a header's name: use letters, digits and dashes, and then a colon and a space")
		case slices.Contains(ownHeaders, name) || strings.HasPrefix(name, "Debatch-"):
			return header.Errorf("header %s is debatch's own: remove it", name)
		case seen[name]:
			return header.Errorf("header %s is set twice, in different letter case: remove one", name)
		case !validHeaderValue(value):
			return header.Errorf("header %s is blank, or has a line break or a control character: make it one line of text", name)
		}
		if err := secret.Check(header, "header "+name, value); err != nil {
			return err
		}
		h[header.Name()], seen[name] = value, true
	}
	return nil
}

// validHeaderValue reports whether text can be sent as the value of a header.
func validHeaderValue(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(c rune) bool { return c < ' ' && c != '\t' || c == 0x7f })
}
