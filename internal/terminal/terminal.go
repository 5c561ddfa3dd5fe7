// Package terminal keeps users' text from acting on a terminal or a shell.
package terminal

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// Printable reports whether text can go to a terminal as it is.
func Printable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) })
}

// Text returns text as it is, or quoted if it holds anything that a terminal would act on or hide.
func Text(text string) string {
	if Printable(text) {
		return text
	}
	return strconv.Quote(text)
}

// Lines is for text of several lines. It replaces every control character but tabs and line feeds.
func Lines() transform.Transformer {
	return transform.Chain(
		runes.Remove(runes.Predicate(func(r rune) bool { return r == '\r' })),
		runes.Map(func(r rune) rune {
			if unicode.In(r, unicode.Cc, unicode.Bidi_Control) && r != '\n' && r != '\t' {
				return utf8.RuneError
			}
			return r
		}))
}

var plainShell = regexp.MustCompile(`^[\pL\pN_./:,+-][\pL\pN_./:,+@=%-]*$`)

// ShellWord writes one word for a POSIX shell, on one line.
func ShellWord(text string) string {
	switch {
	case plainShell.MatchString(text):
		return text
	case Printable(text):
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	var b strings.Builder
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || c == '\'' || c == '\\' {
			fmt.Fprintf(&b, `\%03o`, c)
		} else {
			b.WriteByte(c)
		}
	}
	return "$'" + b.String() + "'"
}
