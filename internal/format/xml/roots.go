package xml

import (
	"bytes"
	"cmp"
	"io"
	"strings"

	"github.com/debatch/debatch/internal/format/input"
	"github.com/debatch/debatch/internal/format/record"
)

// With roots: many, each document is a scope that no message reaches out of. What stands between
// a root element and the next document is left out, and so is a document with no record.

// openDocument starts the scope of a document whose first record has been found.
func (s *scanner) openDocument() {
	if s.manyRoots && !s.InDocument {
		s.InDocument = true
		s.events = append(s.events, record.Event{Kind: record.Open, NewDocument: true})
	}
}

// nextDocument goes on after a root element: it ends that document's scope, or moves to the next one's start.
func (s *scanner) nextDocument() error {
	e := &s.envelope
	if s.InDocument {
		s.InDocument = false
		s.events = append(s.events, record.Event{Kind: record.Close})
		if s.lex.translation == nil {
			s.events[len(s.events)-1].Bytes = []byte("\n")
		}
		return nil
	}
	if s.endFrame() {
		return nil
	}
	if len(e.take()) > 0 || e.overflow != nil {
		s.EmptyDocuments++
		e.overflow = nil
	}
	declaration, err := s.lex.restart(s.Encoding)
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is the source's failure
		return s.finish()
	}
	e.pending = append(e.pending, declaration...)
	return err
}

// restart moves from the end of a root element to the next document, past any declaration, and
// returns what that document starts with as UTF-8. With no more documents, the error is io.EOF.
func (l *lexer) restart(encoding string) (declaration string, err error) {
	if l.translation != nil {
		if rest, err := l.peek(1); len(rest) == 0 {
			return "", cmp.Or(err, io.EOF)
		}
		l.phase = beforeDoctype
		return translatedDeclaration, nil
	}
	for {
		l.start = l.pos
		l.consume()
		rest, err := l.peek(maxDeclarationBytes)
		switch {
		case err != nil:
			return "", err
		case l.section != noSection:
			_, err = l.next()
		case len(rest) == 0:
			return "", io.EOF
		case bytes.HasPrefix(rest, []byte("\r\n")):
			l.pos += 2
		case isSpace(rest[0]):
			l.pos++
		case bytes.HasPrefix(rest, []byte(byteOrderMark)):
			l.pos += len(byteOrderMark)
		case declarationStart.Match(rest):
			return l.redeclare(rest, encoding)
		case bytes.HasPrefix(rest, []byte("<!--")) || bytes.HasPrefix(rest, []byte("<?")):
			_, err = l.next()
		case rest[0] != '<':
			return "", l.faultAt(l.pos, "found %s after the end of a root element, where another document should start: remove it", quote(rest))
		default:
			l.phase = beforeDoctype
			return utf8Declaration + "\n", nil
		}
		if err != nil {
			return "", err
		}
	}
}

// redeclare reads the declaration of a document after the first.
func (l *lexer) redeclare(text []byte, encoding string) (string, error) {
	parts := declarationSyntax.FindSubmatch(text)
	if parts == nil {
		return "", l.faultAt(l.pos, "this XML declaration is malformed or cut short: write it like %s", utf8Declaration)
	}
	if label := strings.Trim(string(parts[2]), `"'`); label != "" {
		first, _ := input.Encoding(encoding)
		if declared, err := input.Encoding(label); err != nil || declared != first && (!isUTF16(declared) || !isUTF16(first)) {
			return "", l.faultAt(l.pos, "this document declares the encoding %q, and the file's first has another: save them all in one", label)
		}
	}
	l.pos += len(parts[0])
	l.start, l.phase = l.pos, beforeDoctype
	l.consume()
	return declarationIn("UTF-8", parts), nil
}

// peek returns the next n bytes, or fewer at the end of the file.
func (w *window) peek(n int) ([]byte, error) {
	for len(w.buf)-w.pos < n && !w.ended() {
		if err := w.fill(); err != nil {
			return nil, err
		}
	}
	return w.buf[w.pos:min(w.pos+n, len(w.buf))], nil
}
