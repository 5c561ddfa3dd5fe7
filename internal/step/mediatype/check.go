// Package mediatype checks a document against its media type, and finds the type of one that has none.
package mediatype

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"mime"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/format/input"
	"github.com/debatch/debatch/internal/xmldoc"
)

// Syntax is what a media type promises of a document, by a name for people.
type Syntax string

const (
	None      Syntax = ""
	XML       Syntax = "XML"
	JSON      Syntax = "JSON"
	JSONLines Syntax = "JSON Lines"
)

// SyntaxOf is None for a media type that Check cannot check.
func SyntaxOf(mediaType string) Syntax {
	switch outbound.Extension(mediaType) {
	case ".xml":
		return XML
	case ".json":
		return JSON
	case ".jsonl":
		return JSONLines
	}
	return None
}

// Name is a media type without its parameters, in lower case.
func Name(mediaType string) string {
	name, _, _ := mime.ParseMediaType(mediaType)
	return name
}

// Charset is a media type's, in lower case, or empty.
func Charset(mediaType string) string {
	_, params, _ := mime.ParseMediaType(mediaType)
	return strings.ToLower(params["charset"])
}

// Check streams a document, and says where it is not the XML, JSON or JSON Lines of its media type.
// Any other type passes unread. An error may also be the reader's own: outbound.Watch tells which.
func Check(document io.Reader, mediaType string) error {
	syntax := SyntaxOf(mediaType)
	switch syntax {
	case None:
		return nil
	case XML:
		return xmldoc.Check(document, Charset(mediaType))
	}
	decoder, err := decoderOf(Charset(mediaType))
	if err != nil {
		return err
	}
	text := transform.NewReader(document, transform.Chain(decoder, encoding.UTF8Validator))
	if syntax == JSON {
		return checkValue(new(jsontext.Decoder), text)
	}
	return checkLines(text)
}

// decoderOf gives UTF-8. A byte-order mark overrules the charset, and is dropped.
func decoderOf(charset string) (transform.Transformer, error) {
	enc, err := input.Encoding(charset)
	if enc == nil {
		return unicode.BOMOverride(transform.Nop), err
	}
	return unicode.BOMOverride(enc.NewDecoder()), nil
}

var errNoValue = errors.New("it has no value")

func checkValue(tokens *jsontext.Decoder, text io.Reader) error {
	// JSON's grammar allows a repeated name, and an escape that is half of a surrogate pair.
	tokens.Reset(text, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	err := tokens.SkipValue()
	if errors.Is(err, io.EOF) {
		return errNoValue
	}
	if err == nil {
		end := tokens.InputOffset()
		if _, err = tokens.ReadToken(); err == nil {
			return fmt.Errorf("byte %d: a second value follows the first", end)
		}
	}
	fault, located := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case errors.Is(err, encoding.ErrInvalidUTF8):
		return errors.New("it is not UTF-8")
	case located && errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("byte %d: it ends in the middle of a value", fault.ByteOffset)
	case located:
		return fmt.Errorf("byte %d: %w", fault.ByteOffset, fault.Err)
	}
	return err
}

func checkLines(text io.Reader) error {
	lines := &lineReader{text: bufio.NewReader(text)}
	var tokens jsontext.Decoder
	for number := 1; !lines.last; number++ {
		lines.ended = false
		if err := checkValue(&tokens, lines); err != nil && !errors.Is(err, errNoValue) {
			return fmt.Errorf("line %d: %w", number, err)
		}
	}
	return nil
}

// lineReader ends at each line's end, until ended is cleared.
type lineReader struct {
	text        *bufio.Reader
	ended, last bool
}

func (r *lineReader) Read(p []byte) (n int, err error) {
	for n < len(p) && !r.ended {
		if p[n], err = r.text.ReadByte(); err != nil {
			r.ended, r.last = true, true
			return n, err
		}
		if r.ended = p[n] == '\n' || p[n] == '\r'; !r.ended {
			n++
		}
	}
	if r.ended {
		err = io.EOF
	}
	return n, err
}
