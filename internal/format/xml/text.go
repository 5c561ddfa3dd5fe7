package xml

import (
	"strings"
	"unicode/utf8"
)

// text reads character data up to the next tag, or a piece of it.
func (l *lexer) text() error {
	if l.depth == 0 {
		return l.textOutsideRoot()
	}
	b, i, limit := l.buf, l.pos, l.pos+l.piece
	for i < limit {
		if i = charsEnd(b[:min(limit, len(b))], i, ']'); i >= limit {
			break
		}
		var err error
		switch at(b, i) {
		case '<':
			l.pos = i
			return nil
		case '&':
			i, err = l.reference(i)
		case ']':
			i, err = l.bracket(i)
		default:
			i, err = l.char(i)
		}
		if err != nil {
			return err
		}
	}
	return l.endPiece(i)
}

// endPiece ends a token at buf[i], keeping a CRLF whole.
func (l *lexer) endPiece(i int) error {
	if l.buf[i-1] == '\r' {
		if i == len(l.buf) && !l.ended() {
			return errShort
		}
		if at(l.buf, i) == '\n' {
			i++
		}
	}
	l.pos = i
	return nil
}

func (l *lexer) char(i int) (end int, err error) {
	if size := charSize(l.buf, i); size > 0 {
		return i + size, nil
	}
	return 0, l.badChar(i)
}

func (l *lexer) bracket(i int) (end int, err error) {
	if i+len("]]>") > len(l.buf) {
		return 0, errShort
	}
	if l.buf[i+1] == ']' && l.buf[i+2] == '>' {
		return 0, l.faultAt(i, `text may not hold "]]>": write it as ]]&gt;`)
	}
	return i + 1, nil
}

func (l *lexer) textOutsideRoot() error {
	i := classEnd(l.buf[:min(l.pos+l.piece, len(l.buf))], l.pos, space)
	switch {
	case i == len(l.buf) && (i == l.pos || !l.ended()):
		return errShort
	case i > l.pos:
		return l.endPiece(i)
	case charSize(l.buf, i) == 0:
		return l.badChar(i)
	}
	r, _ := utf8.DecodeRune(l.buf[i:])
	if l.phase == rootSeen {
		return l.faultAt(i, "found %q after the end of the root element: remove it, or send each document as a file of its own", r)
	}
	return l.faultAt(i, "found %q before the root element: remove it or, if the file is not XML, set the format, such as csv or json: debatch inspect finds it", r)
}

var entities = map[string]rune{"amp": '&', "lt": '<', "gt": '>', "quot": '"', "apos": '\''}

// parseReference reads the reference whose & is b[i]. If it is closed, end is after its semicolon,
// and r is negative for an unknown entity. If not, end is where it goes wrong.
func parseReference(b []byte, i int) (r rune, end int, closed bool) {
	start := i + 1
	if at(b, start) == '#' {
		base := rune(10)
		if start++; at(b, start) == 'x' {
			base, start = 16, start+1
		}
		for end = start; digit(at(b, end)) < base; end++ {
			r = min(r*base+digit(b[end]), utf8.MaxRune+1)
		}
	} else {
		end = nameEnd(b, start)
		if r = entities[string(b[start:end])]; r == 0 {
			r = -1
		}
	}
	if end == start || at(b, end) != ';' {
		return 0, end, false
	}
	return r, end + 1, true
}

// digit returns the value of a hexadecimal digit, or 16.
func digit(c byte) rune {
	switch lower := c | ' '; {
	case '0' <= c && c <= '9':
		return rune(c - '0')
	case 'a' <= lower && lower <= 'f':
		return rune(lower-'a') + 10
	}
	return 16
}

func (l *lexer) reference(i int) (end int, err error) {
	r, end, closed := parseReference(l.buf, i)
	switch {
	case !closed && !utf8.FullRune(l.buf[end:]):
		return 0, errShort
	case !closed:
		return 0, l.faultAt(i, "this & starts no reference: write it as &amp;")
	case r < 0:
		return 0, l.faultAt(i, "the entity %s is not one of XML's five: write the character itself, or its number as in &#233;", quote(l.buf[i:end]))
	case !IsChar(r):
		return 0, l.faultAt(i, "%s refers to a character that XML does not allow: remove it", quote(l.buf[i:end]))
	}
	return end, nil
}

// decoding is the class of the bytes that do not stand for themselves in some kind of checked text.
type decoding uint8

const (
	inCDATA     decoding = carriageReturn
	inText      decoding = carriageReturn | ampersand
	inAttribute decoding = space | ampersand
)

// append adds to dst the text that raw stands for.
func (d decoding) append(dst, raw []byte) []byte {
	for {
		i := 0
		for i < len(raw) && (classes[raw[i]]&uint8(d) == 0 || raw[i] == ' ') {
			i++
		}
		if i == len(raw) {
			return append(dst, raw...)
		}
		r, end := '\n', i+1
		switch {
		case raw[i] == '&':
			r, end, _ = parseReference(raw, i)
		case d == inAttribute:
			r = ' '
		}
		if raw[i] == '\r' && at(raw, end) == '\n' {
			end++
		}
		dst, raw = utf8.AppendRune(append(dst, raw[:i]...), r), raw[end:]
	}
}

// appendText adds to dst what the last token, a text or cdata, stands for.
func (l *lexer) appendText(dst []byte, tok token) []byte {
	if tok == cdata {
		return inCDATA.append(dst, l.content)
	}
	return inText.append(dst, l.buf[l.start:l.pos])
}

// section is markup that holds any characters up to its closer. Checkpoints store these values.
type section uint8

const (
	noSection section = iota
	commentSection
	cdataSection
	instructionSection
)

var sections = [...]struct {
	name, closer string
	token        token
}{
	commentSection:     {"comment", "-->", remark},
	cdataSection:       {"CDATA section", "]]>", cdata},
	instructionSection: {"processing instruction", "?>", remark},
}

// exclamation reads the markup that starts with "<!".
func (l *lexer) exclamation() (token, error) {
	opener, kind := "<!--", commentSection
	switch c := at(l.buf, l.pos+2); {
	case c == 'D':
		return doctype, l.doctype()
	case c == '[' && l.depth > 0:
		opener, kind = "<![CDATA[", cdataSection
	case c != '-':
		return 0, l.unexpected(l.pos+2, "a comment, a DOCTYPE in capitals or, inside the root element, CDATA")
	}
	if err := l.expect(l.pos, opener); err != nil {
		return 0, err
	}
	return l.sectionPiece(kind, l.pos+len(opener))
}

func (l *lexer) instruction() (token, error) {
	i, err := l.instructionTarget(l.pos)
	if err != nil {
		return 0, err
	}
	return l.sectionPiece(instructionSection, i)
}

// instructionTarget checks the start of the processing instruction at buf[i].
func (l *lexer) instructionTarget(i int) (end int, err error) {
	start := i + len("<?")
	if end, err = l.plainName(start); err != nil {
		return 0, err
	}
	if !isSpace(at(l.buf, end)) {
		if err := l.expect(end, "?>"); err != nil {
			return 0, err
		}
	}
	if strings.EqualFold(string(l.buf[start:end]), "xml") {
		if l.phase == rootSeen && l.depth == 0 {
			return 0, l.faultAt(i, "a second document starts after the root element: set roots: many, or send each as a file of its own")
		}
		return 0, l.faultAt(i, "an XML declaration must be in lower case and at the very start of the file, with not even a space before it: move or remove it")
	}
	return end, nil
}

// sectionPiece reads a section from buf[i] to its end, or a piece of it.
func (l *lexer) sectionPiece(kind section, i int) (token, error) {
	end, closed, err := l.sectionEnd(kind, i, i+l.piece)
	if err != nil {
		return 0, err
	}
	if closed {
		l.content, l.section, l.pos = l.buf[i:end], noSection, end+len(sections[kind].closer)
	} else {
		if err := l.endPiece(end); err != nil {
			return 0, err
		}
		l.content, l.section = l.buf[i:l.pos], kind
	}
	return sections[kind].token, nil
}

// sectionEnd checks a section from buf[i] up to its closer, or to the first character at or after limit.
func (l *lexer) sectionEnd(kind section, i, limit int) (end int, closed bool, err error) {
	b, closer := l.buf, sections[kind].closer
	for i < limit {
		if i = charsEnd(b[:min(limit, len(b))], i, closer[0]); i >= limit {
			break
		}
		if at(b, i) == closer[0] {
			switch {
			case i+len(closer) > len(b):
				return 0, false, errShort
			case string(b[i:i+len(closer)]) == closer:
				return i, true, nil
			case kind == commentSection && b[i+1] == '-':
				return 0, false, l.faultAt(i, `a comment may not hold "--": put a space between the dashes`)
			}
		}
		if i, err = l.char(i); err != nil {
			return 0, false, err
		}
	}
	return i, false, nil
}
