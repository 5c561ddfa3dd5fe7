package inspect

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/debatch/debatch/internal/terminal"
)

var (
	plainYAML    = regexp.MustCompile(`^[\pL/][\pL\pN_./@-]*$`)
	reservedYAML = regexp.MustCompile(`^(?i:true|false|null|yes|no|on|off|y|n)$`)
)

// yamlText writes a YAML scalar that is read back as this text, on one line.
func yamlText(text string) string {
	switch {
	case plainYAML.MatchString(text) && !reservedYAML.MatchString(text):
		return text
	case terminal.Printable(text):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return strconv.Quote(text) // Go's escapes are YAML's too
}
