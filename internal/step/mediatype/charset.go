package mediatype

import (
	"errors"
	"io"
	"mime"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"github.com/debatch/debatch/internal/format/input"
)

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
