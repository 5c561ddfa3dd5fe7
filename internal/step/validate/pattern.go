package validate

import (
	"regexp"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// shortTextBytes is the length up to which a match is soon over, whatever the pattern.
const shortTextBytes = 256

// pattern is a regular expression whose match stops with its validator's context.
type pattern struct {
	*regexp.Regexp
	validator *validator
}

func (v *validator) compilePattern(expression string) (jsonschema.Regexp, error) {
	compiled, err := regexp.Compile(expression)
	return pattern{compiled, v}, err
}

func (p pattern) MatchString(text string) bool {
	if len(text) > shortTextBytes {
		return p.MatchReader(watchedText{strings.NewReader(text), p.validator})
	}
	p.validator.stopIfEnded()
	return p.Regexp.MatchString(text)
}

type watchedText struct {
	text      *strings.Reader
	validator *validator
}

func (w watchedText) ReadRune() (r rune, size int, err error) {
	w.validator.stopIfEnded()
	return w.text.ReadRune()
}
