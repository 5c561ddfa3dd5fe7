package xmldoc

import (
	"bufio"
	"bytes"
	stdxml "encoding/xml"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/debatch/debatch/internal/format/record"
	"github.com/debatch/debatch/internal/format/xml"
)

// Declaration starts a document in UTF-8.
const Declaration = `<?xml version="1.0" encoding="UTF-8"?>` + "\n"

// Writer writes elements and text, and refuses what would not be well-formed.
type Writer struct {
	out      *bufio.Writer
	bindings bindings
	open     []Name
	text     []byte
}

// NewWriter leaves it to the caller to flush out.
func NewWriter(out *bufio.Writer) *Writer { return &Writer{out: out} }

// Declared reports whether an open element binds a prefix.
func (w *Writer) Declared(prefix string) bool { return !w.bindings.lookup(prefix).IsZero() }

// Start opens an element. Names are written by their prefixes, which attrs or an open element must declare.
func (w *Writer) Start(name Name, attrs []Attr) error {
	w.bindings.enter()
	w.open = append(w.open, name)
	if err := w.check(name, attrs); err != nil {
		return fmt.Errorf("%.60q %w", name, err)
	}
	w.write("<", name)
	for _, a := range attrs {
		w.write(" ", a.Name)
		_, _ = w.out.WriteString(`="`)
		if err := w.Text(a.Value); err != nil {
			return err
		}
		_ = w.out.WriteByte('"')
	}
	return w.out.WriteByte('>')
}

// check also puts the element's declarations in force.
func (w *Writer) check(name Name, attrs []Attr) error {
	if len(w.open) > record.MaxDepth {
		return fmt.Errorf("is nested deeper than the limit of %d elements", record.MaxDepth)
	}
	if len(attrs) > record.MaxAttributes {
		return fmt.Errorf("has more attributes than the limit of %d", record.MaxAttributes)
	}
	for _, a := range attrs {
		prefix, declares := a.Declares()
		if !declares {
			continue
		}
		space := NamespaceOf(a.Value)
		if prefix == "xmlns" || space == XMLNSNamespace || (prefix == "xml") != (space == XMLNamespace) || prefix != "" && space.IsZero() {
			return fmt.Errorf("has the declaration %s=%.60q, which XML does not allow", a.Name, a.Value)
		}
		w.bindings.bind(prefix, space)
	}
	if name.Prefix == "xmlns" || !w.isName(name) {
		return errors.New("is too long for a name, or is not one")
	}
	seen := make(map[Name]bool, len(attrs))
	for _, a := range attrs {
		expanded := Name{Local: a.Local}
		if a.Prefix != "" {
			expanded.Space = w.bindings.lookup(a.Prefix)
		}
		switch {
		case !w.isName(a.Name):
			return fmt.Errorf("has the attribute %.60q, which is too long for a name, or is not one", a.Name)
		case seen[expanded]:
			return fmt.Errorf("would have the attribute %.60q twice", a.Name)
		}
		seen[expanded] = true
	}
	return nil
}

func (w *Writer) isName(name Name) bool {
	return xml.IsName(name.Local) && (name.Prefix == "" || w.Declared(name.Prefix))
}

// write leaves a failure to the next write, as a bufio.Writer keeps it.
func (w *Writer) write(before string, name Name) {
	_, _ = w.out.WriteString(before)
	_, _ = w.out.WriteString(name.String())
}

// Text writes text in the innermost element.
func (w *Writer) Text(text string) error {
	// EscapeText would put U+FFFD in the place of these.
	if !utf8.ValidString(text) {
		return fmt.Errorf("%.60q holds bytes that are not UTF-8", w.open[len(w.open)-1])
	}
	for _, c := range text {
		if !xml.IsChar(c) {
			return fmt.Errorf("%.60q holds the character %U, which XML does not have", w.open[len(w.open)-1], c)
		}
	}
	w.text = append(w.text[:0], text...)
	return stdxml.EscapeText(w.out, w.text)
}

// End closes the innermost element.
func (w *Writer) End() error {
	w.write("</", w.open[len(w.open)-1])
	w.open = w.open[:len(w.open)-1]
	w.bindings.leave()
	return w.out.WriteByte('>')
}

// WriteUTF8 checks a document and writes it as UTF-8. One that any parser would read so keeps its bytes.
func WriteUTF8(w io.Writer, document []byte, charset string) error {
	tokens, err := xml.NewTokens(bytes.NewReader(document), charset)
	if err != nil {
		return err
	}
	if !tokens.Decoded() && Check(bytes.NewReader(document), "") == nil {
		_, err := w.Write(document)
		return err
	}
	_, err = io.Copy(w, io.MultiReader(bytes.NewBufferString(Declaration), tokens.Rest()))
	return err
}
