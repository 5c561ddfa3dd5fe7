package xml

import (
	"io"
	"iter"

	"github.com/debatch/debatch/internal/format/record"
)

// Token is a kind of piece of a document.
type Token uint8

const (
	Start = Token(startTag)
	End   = Token(endTag) // an empty-element tag gives a Start and an End
	Text  = Token(text)   // or CDATA; a long one comes as several
)

// Tokens lends the scanner's lexer to other packages, so that whatever reads XML accepts the same
// documents. A fault in the document is a *record.Error. Slices are valid until the next call of Next.
type Tokens struct {
	lex   *lexer
	last  token
	value []byte
	// file is how the text opens, if it is a file, which may hold several documents in a row.
	file *opening
}

// OpenTokens reads a file of one or more documents.
func OpenTokens(src record.Source) (*Tokens, error) {
	l, o, err := openLexer(src, defaultSizes)
	return &Tokens{lex: l, file: &o}, err
}

// Close closes the file that OpenTokens opened.
func (t *Tokens) Close() error { return t.lex.source.Close() }

// NewTokens reads one document. charset is its media type's, or empty.
func NewTokens(document io.Reader, charset string) (*Tokens, error) {
	l, err := lexDocument(document, charset)
	if err != nil {
		return nil, err
	}
	return &Tokens{lex: l}, nil
}

// Next passes over comments, instructions and what is outside the root element.
// It returns io.EOF at the end of a good document.
func (t *Tokens) Next() (_ Token, err error) {
	for l := t.lex; ; {
		if t.file != nil && l.depth == 0 && l.phase == rootSeen {
			if _, err := l.restart(t.file.encoding); err != nil {
				return 0, err
			}
		}
		l.consume()
		switch t.last, err = l.next(); {
		case err != nil:
			return 0, err
		case t.last == startTag || t.last == endTag:
			return Token(t.last), nil
		case t.last == cdata || t.last == text && l.depth > 0:
			return Text, nil
		}
	}
}

// CheckRest reads to the end of the document, faster than Next does.
func (t *Tokens) CheckRest() error { return t.lex.checkRest() }

// Rest streams what is left as Body does.
func (t *Tokens) Rest() io.Reader { return &body{lex: t.lex} }

// Decoded reports whether the document is in another encoding than UTF-8.
func (t *Tokens) Decoded() bool { return t.lex.encoder != nil }

// Name is that of the element that has just started, with its prefix.
func (t *Tokens) Name() []byte { return t.lex.name(t.lex.depth) }

// Attributes gives the names and decoded values of the element that has just started,
// namespace declarations too. A value is valid until the next one is given.
func (t *Tokens) Attributes() iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		for i := range t.lex.attributes {
			a := &t.lex.attributes[i]
			t.value = inAttribute.append(t.value[:0], t.lex.valueOf(a))
			if !yield(t.lex.nameOf(a), t.value) {
				return
			}
		}
	}
}

// Text is what the last token, a Text, stands for.
func (t *Tokens) Text() []byte {
	t.value = t.lex.appendText(t.value[:0], t.last)
	return t.value
}

// IsBlank reports whether the last token is written as only white space.
func (t *Tokens) IsBlank() bool { return isBlank(t.lex.held()) }

// Span gives the offsets of the last token in the text, as UTF-8.
func (t *Tokens) Span() (start, end int64) {
	base := t.lex.at.Text - int64(t.lex.counted)
	return base + int64(t.lex.mark), base + int64(t.lex.pos)
}

// Line is the one on which the last token starts.
func (t *Tokens) Line() int64 { return t.lex.locate(t.lex.start).Line }

// IsName reports whether XML allows a name, which has no prefix, and the lexer reads it.
func IsName(name string) bool {
	return name != "" && len(name) <= maxNameBytes && nameEnd([]byte(name), 0) == len(name)
}
