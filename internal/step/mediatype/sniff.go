package mediatype

import (
	"bytes"
	"regexp"

	"golang.org/x/text/transform"
)

// HeadBytes is how much of a document's start tells what it looks like.
const HeadBytes = 8 << 10

var (
	xmlStart = regexp.MustCompile(`^<(?:[?!_\pL]|$)`)
	// A bracket alone says too little: SWIFT starts with {1: and a log with [2026-.
	// Unquoted and single-quoted names are JSON that has been written wrongly.
	jsonStart = regexp.MustCompile(`^(?:\{\s*(?:["'}]|\w*[A-Za-z]\w*\s*:|$)|\[\s*(?:[\[\]{"']|(?:-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?|true|false|null)\s*(?:[,\]]|$)|$))`)

	htmlPage = regexp.MustCompile(`(?is)^(?:<\?.*?>\s*|<!--.*?-->\s*)*<(?:!doctype\s+html|html)[\s>]`)
	// An XML vocabulary may have such names too, but seldom in lower case, and with no declaration.
	htmlPart = regexp.MustCompile(`(?s)^(?:<!--.*?-->\s*)*<(?:head|body|meta|script|iframe|form|div|center|h1|br|HEAD|META|SCRIPT)[\s/>]`)
)

// Start is the first text of a document.
type Start []byte

// StartOf decodes a document's first bytes, and passes over white space.
func StartOf(head []byte, charset string) Start {
	decoder, _ := decoderOf(charset)             // an unknown one is read as UTF-8
	text, _, _ := transform.Bytes(decoder, head) // its last character may be cut
	return bytes.TrimLeft(text, " \t\r\n")
}

// Syntax is what the document looks like: XML, JSON or None.
func (s Start) Syntax() Syntax {
	switch {
	case xmlStart.Match(s):
		return XML
	case jsonStart.Match(s):
		return JSON
	}
	return None
}

// IsPage reports whether the document is an HTML page.
func (s Start) IsPage() bool { return htmlPage.Match(s) }

// IsHTML reports whether the document is an HTML page, or looks like a part of one.
func (s Start) IsHTML() bool { return s.IsPage() || htmlPart.Match(s) }
