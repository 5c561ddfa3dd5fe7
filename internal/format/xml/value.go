package xml

import (
	"bytes"
	"slices"
	"strconv"
	"unicode"
	"unicode/utf8"

	"github.com/debatch/debatch/internal/format/record"
)

// value collects the decoded text at a path: an attribute, or an element's own text.
type value struct {
	Found bool   `json:"found,omitempty"`
	Text  []byte `json:"text,omitempty"`
	// Long says that the text, trimmed, is longer than a key may be. Text is then only its start.
	Long bool `json:"long,omitempty"`
	// Doubt is how ill the element's name fits its path's qualifiers. One that fits better takes its place.
	Doubt int `json:"-"`
	// Depth is that of the element, for as long as it is open.
	Depth int `json:"depth,omitempty"`
}

func (v *value) reset() { *v = value{Text: v.Text[:0]} }

func (v *value) complete() bool { return v.Found && v.Depth == 0 }

// begin takes the value from the element that has just started, which is at p. The first one found is kept.
func (v *value) begin(l *lexer, p *path) {
	if v.Found {
		return
	}
	if p.attribute == "" {
		v.Found, v.Depth = true, l.depth
	} else if a := p.findAttribute(l); a != nil {
		v.set(l.valueOf(a))
	}
}

// prefer is begin, but lets an element that fits p's qualifiers better replace the value.
func (v *value) prefer(l *lexer, p *path) {
	if p.qualifiers == nil {
		v.begin(l, p)
		return
	}
	if doubt := p.doubt(l); (!v.Found || doubt < v.Doubt) && (p.attribute == "" || p.findAttribute(l) != nil) {
		v.reset()
		v.begin(l, p)
		v.Doubt = doubt
	}
}

// set takes the value from an attribute.
func (v *value) set(raw []byte) {
	*v = value{Found: true, Text: inAttribute.append(v.Text[:0], raw)}
	v.clip()
}

// see takes what belongs to the value from a token other than a start tag.
func (v *value) see(l *lexer, tok token) {
	switch {
	case v.Depth == 0:
	case tok == endTag && v.Depth > l.depth:
		v.Depth = 0
	case (tok == text || tok == cdata) && v.Depth == l.depth && !v.Long:
		v.Text = l.appendText(v.Text, tok)
		v.clip()
	}
}

// clip bounds the text however much white space surrounds it.
func (v *value) clip() {
	if len(v.Text) <= record.MaxKeyBytes {
		return
	}
	kept := bytes.TrimLeftFunc(v.Text, unicode.IsSpace)
	v.Long = len(bytes.TrimSpace(kept)) > record.MaxKeyBytes
	end := min(len(kept), record.MaxKeyBytes)
	for end < len(kept) && !utf8.RuneStart(kept[end]) {
		end++
	}
	v.Text = bytes.Clone(kept[:end])
}

func (v *value) trimmed() []byte { return bytes.TrimSpace(v.Text) }

// field is the trimmed text, or for a Long value a start of it that is over the limit too.
func (v *value) field() []byte {
	if v.Long {
		return append(slices.Clip(v.Text), "…"...)
	}
	return v.trimmed()
}

func (v *value) wholeNumber() (n int64, ok bool) {
	n, err := strconv.ParseInt(string(v.trimmed()), 10, 64)
	return n, err == nil && n >= 0 && !v.Long
}
