package xmldoc

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/debatch/debatch/internal/format/input"
)

// declaredEncoding's groups are a declaration up to the name of its encoding, and that name.
var declaredEncoding = regexp.MustCompile(`^(\s*<\?xml\s[^>]*?encoding\s*=\s*["'])([-\w.:]+)`)

// OwnCharset is the one that a document's first bytes show, or empty. Of two names for it, it
// prefers likely. misdeclared marks XML that declares UTF-16 and is not, as .NET writes to a string.
func OwnCharset(head []byte, likely string) (charset string, misdeclared bool) {
	starts := func(prefix string) bool { return bytes.HasPrefix(head, []byte(prefix)) }
	switch {
	case starts("\xef\xbb\xbf"):
		return "utf-8", false
	case starts("<\x00"), starts("\xff\xfe") && likely == "utf-16le":
		return "utf-16le", false
	case starts("\x00<"), starts("\xfe\xff") && likely == "utf-16be":
		return "utf-16be", false
	case starts("\xff\xfe"), starts("\xfe\xff"):
		return "utf-16", false
	}
	if declared := declaredEncoding.FindSubmatch(head); declared != nil {
		charset = strings.ToLower(string(declared[2]))
	}
	if charset == "utf-16" {
		return "", true
	}
	return charset, false
}

// Decode returns a file as UTF-8 with no byte-order mark, and has any XML declaration say so.
// A file that shows no character set is taken to be UTF-8.
func Decode(content []byte) ([]byte, error) {
	charset, _ := OwnCharset(content, "")
	if strings.HasPrefix(charset, "utf-16") && declaredEncoding.Match(content) {
		charset = "" // the declaration can be read as it stands, so the file has since been saved as UTF-8
	}
	encoding, err := input.Encoding(charset)
	if encoding != nil {
		content, err = encoding.NewDecoder().Bytes(content)
	}
	return declaredEncoding.ReplaceAll(bytes.TrimPrefix(content, []byte(input.Mark)), []byte("${1}UTF-8")), err
}
