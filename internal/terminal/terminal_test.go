package terminal_test

import (
	"testing"

	"golang.org/x/text/transform"

	"github.com/debatch/debatch/internal/terminal"
)

func TestUsersTextStaysText(t *testing.T) {
	for _, test := range []struct{ given, text, word, lines string }{
		{"crème", "crème", "crème", "crème"},
		{"it's $HOME", "it's $HOME", `'it'\''s $HOME'`, "it's $HOME"},
		{"a\x1b[2J", `"a\x1b[2J"`, `$'a\033[2J'`, "a\uFFFD[2J"},
		{"a\r\n\tb", `"a\r\n\tb"`, `$'a\015\012\011b'`, "a\n\tb"},
		{"\u202eb\x9b", `"\u202eb\x9b"`, `$'\342\200\256b\233'`, "\uFFFDb\uFFFD"},
	} {
		lines, _, err := transform.String(terminal.Lines(), test.given)
		text, word := terminal.Text(test.given), terminal.ShellWord(test.given)
		if err != nil || text != test.text || word != test.word || lines != test.lines {
			t.Errorf("%q gave %s, %s and %q (%v)", test.given, text, word, lines, err)
		}
	}
}
