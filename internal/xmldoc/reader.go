// Package xmldoc reads and writes whole XML documents. It reads with the lexer that splits files,
// so a document is well-formed here exactly if a file with its bytes would be accepted.
//
// A fault in a document is a *record.Error, which says the line and cause. A failure of the
// io.Reader is returned as it is. A charset is that of the document's media type, or empty: it
// holds where neither a byte-order mark nor the declaration names an encoding.
package xmldoc

import (
	"io"
	"strings"

	"github.com/debatch/debatch/internal/format/xml"
)

// Check reads a document of any size to its end, and returns nil if it is well-formed.
func Check(r io.Reader, charset string) error {
	tokens, err := xml.NewTokens(r, charset)
	if err != nil {
		return err
	}
	return tokens.CheckRest()
}

// Name is that of an element or attribute.
type Name struct {
	Space         Namespace
	Prefix, Local string
}

// String is the name as it is written.
func (n Name) String() string {
	if n.Prefix == "" {
		return n.Local
	}
	return n.Prefix + ":" + n.Local
}

// Attr is an attribute, or a namespace declaration.
type Attr struct {
	Name
	Value string
}

// Declares returns the prefix that a namespace declaration binds, which is empty for the default namespace.
func (a Attr) Declares() (prefix string, ok bool) {
	if a.Prefix == "xmlns" {
		return a.Local, true
	}
	return "", a.Prefix == "" && a.Local == "xmlns"
}

// Token is a kind of piece of a document.
type Token = xml.Token

const (
	Start = xml.Start
	End   = xml.End
	Text  = xml.Text // or CDATA; a long one comes as several
)

// Reader gives a document's elements and text one by one, in bounded memory.
type Reader struct {
	// Name and Attrs are those of the latest Start. The next one reuses the slice.
	Name  Name
	Attrs []Attr

	tokens   *xml.Tokens
	bindings bindings
	names    map[string]string // spares most tags an allocation
}

// maxKnownNames bounds Reader.names.
const maxKnownNames = 1024

func NewReader(r io.Reader, charset string) (*Reader, error) {
	tokens, err := xml.NewTokens(r, charset)
	if err != nil {
		return nil, err
	}
	return &Reader{tokens: tokens, names: map[string]string{}}, nil
}

// Next passes over comments and processing instructions. It returns io.EOF at the end of a good document.
func (r *Reader) Next() (Token, error) {
	token, err := r.tokens.Next()
	switch token {
	case Start:
		r.start()
	case End:
		r.bindings.leave()
	}
	return token, err
}

func (r *Reader) start() {
	r.bindings.enter()
	r.Attrs = r.Attrs[:0]
	for name, value := range r.tokens.Attributes() {
		a := Attr{Name: r.parse(name), Value: string(value)}
		if prefix, ok := a.Declares(); ok {
			r.bindings.bind(prefix, NamespaceOf(a.Value))
			a.Space = XMLNSNamespace
		}
		r.Attrs = append(r.Attrs, a)
	}
	for i := range r.Attrs {
		if a := &r.Attrs[i]; a.Prefix != "" {
			a.Space = r.bindings.lookup(a.Prefix)
		}
	}
	r.Name = r.parse(r.tokens.Name())
	r.Name.Space = r.bindings.lookup(r.Name.Prefix)
}

func (r *Reader) parse(written []byte) Name {
	name, known := r.names[string(written)]
	if !known {
		if name = string(written); len(r.names) < maxKnownNames {
			r.names[name] = name
		}
	}
	if prefix, local, found := strings.Cut(name, ":"); found {
		return Name{Prefix: prefix, Local: local}
	}
	return Name{Local: name}
}

// Text is that of the latest Text. It is valid until the next call of Next.
func (r *Reader) Text() []byte { return r.tokens.Text() }

// Line is the one on which the latest token starts.
func (r *Reader) Line() int64 { return r.tokens.Line() }
