package validate

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/debatch/debatch/internal/format/tree"
)

var english = message.NewPrinter(language.English)

// firstFault returns the fault that comes first in the text. The library's own order is random.
func firstFault(text []byte, faults []*jsonschema.ValidationError) (line int64, rule string) {
	tokens := jsontext.NewDecoder(bytes.NewReader(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	there := findFirst(tokens, faults)
	first := slices.MinFunc(there, func(a, b *jsonschema.ValidationError) int {
		return cmp.Or(slices.Compare(a.ErrorKind.KeywordPath(), b.ErrorKind.KeywordPath()), strings.Compare(a.SchemaURL, b.SchemaURL))
	})
	place := "the top level"
	if len(first.InstanceLocation) > 0 {
		place = "/" + strings.Join(first.InstanceLocation, "/")
	}
	rule = place + ": " + first.ErrorKind.LocalizedString(english)
	if keywords := first.ErrorKind.KeywordPath(); len(keywords) > 0 {
		rule += " (rule: " + keywords[0] + ")"
	}
	if len(faults) >= maxFaults {
		rule += " (and many more)"
	} else if len(faults) > 1 {
		rule += fmt.Sprintf(" (and %d more)", len(faults)-1)
	}
	return tree.LineAt(text, tokens.InputOffset()), rule
}

// findFirst reads sound JSON up to the start of the first value that has faults, and returns those.
func findFirst(tokens *jsontext.Decoder, faults []*jsonschema.ValidationError) []*jsonschema.ValidationError {
	for depth := 0; ; depth++ {
		opener, _ := tokens.ReadToken()
		inObject := opener.Kind() == '{'
		var here []*jsonschema.ValidationError
		below := map[string][]*jsonschema.ValidationError{}
		for _, fault := range faults {
			if at := fault.InstanceLocation; len(at) == depth {
				here = append(here, fault)
			} else {
				below[at[depth]] = append(below[at[depth]], fault)
			}
		}
		if here != nil {
			return here
		}
		for i := 0; ; i++ {
			name := strconv.Itoa(i)
			if inObject {
				token, err := tokens.ReadToken()
				if err != nil {
					return faults
				}
				name = token.String()
			}
			if below[name] != nil {
				faults = below[name]
				break
			}
			if tokens.SkipValue() != nil { // as when the faults are under a repeated name
				return faults
			}
		}
	}
}
