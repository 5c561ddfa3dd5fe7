package mediatype

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"github.com/debatch/debatch/internal/format/input"
)

const utf8Name = "utf-8"

// IsUTF8 reports whether a charset is UTF-8, as an empty one is taken to be.
func IsUTF8(charset string) bool {
	enc, err := input.Encoding(charset)
	return enc == nil && err == nil
}

// WithCharset replaces a media type's charset, or removes it if the new one is empty.
func WithCharset(mediaType, charset string) string {
	name, params, err := mime.ParseMediaType(mediaType)
	if err != nil || Charset(mediaType) == charset {
		return mediaType
	}
	if delete(params, "charset"); charset != "" {
		params["charset"] = charset
	}
	return mime.FormatMediaType(name, params)
}

var declaredEncoding = regexp.MustCompile(`^<\?xml\s[^>]*?encoding\s*=\s*["']([-\w.]+)`)

// OwnCharset is the one that a document's first bytes show, or empty. Of two names for it, it
// prefers likely. misdeclared marks XML that declares UTF-16 and is not, as .NET writes to a string.
func OwnCharset(head []byte, likely string) (charset string, misdeclared bool) {
	starts := func(prefix string) bool { return bytes.HasPrefix(head, []byte(prefix)) }
	switch {
	case starts("\xef\xbb\xbf"):
		return utf8Name, false
	case starts("<\x00"), starts("\xff\xfe") && likely == "utf-16le":
		return "utf-16le", false
	case starts("\x00<"), starts("\xfe\xff") && likely == "utf-16be":
		return "utf-16be", false
	case starts("\xff\xfe"), starts("\xfe\xff"):
		return "utf-16", false
	}
	if declared := declaredEncoding.FindSubmatch(head); declared != nil {
		charset = strings.ToLower(string(declared[1]))
	}
	if charset == "utf-16" {
		return "", true
	}
	return charset, false
}

// Fits says whether a document's bytes are UTF-8, and whether they read the same in another charset.
// Text in any other charset is hardly ever valid UTF-8, unless it is ASCII.
func Fits(document io.Reader, other string) (isUTF8, isOther bool, err error) {
	var seen byteKinds
	_, err = io.Copy(&seen, transform.NewReader(document, encoding.UTF8Validator))
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		return false, false, nil
	}
	enc, _ := input.Encoding(other)
	if enc == nil {
		return true, true, err
	}
	const sample = "Aa0<\n"
	read, _ := enc.NewDecoder().String(sample)
	return !seen.control, !seen.control && !seen.high && read == sample, err
}

// byteKinds notes the bytes that are not plain ASCII text.
type byteKinds struct {
	high bool
	// control is for the NUL of UTF-16, and the escape of ISO 2022.
	control bool
}

func (k *byteKinds) Write(p []byte) (int, error) {
	for _, c := range p {
		k.high = k.high || c >= utf8.RuneSelf
		k.control = k.control || c == 0 || c == 0x1b
	}
	return len(p), nil
}
