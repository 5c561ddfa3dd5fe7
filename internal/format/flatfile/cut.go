package flatfile

import (
	"unicode/utf8"

	"github.com/debatch/debatch/internal/format/flatfile/schema"
	"github.com/debatch/debatch/internal/format/lengths"
	"github.com/debatch/debatch/internal/format/record"
)

// fewLines is how many lines of one length show that a file does not use the freedom that its schema gives.
const fewLines = 2

// checkLength looks for a file that stops within its last line, where the schema lets that line
// end early. The tokens are those of the step, which ends with a unit.
func (t *translator) checkLength(tokens []token, unit *node) error {
	end := tokens[len(tokens)-1].end
	t.Unended = t.ended() && end == len(t.bytes) && unit.lacksLineBreak(t.bytes)
	start, length := end, 0
	for _, tok := range tokens {
		switch {
		case tok.op == opMisfit:
			return nil
		case tok.op == opOpen && tok.node == unit:
			start = tok.start
		case tok.op != opField:
		case tok.node.parent.Kind != schema.Positional:
			length++
		case tok.node.settings.InBytes:
			length += t.ruler.Width(t.bytes[tok.start:tok.end])
		default:
			length += utf8.RuneCount(t.bytes[tok.start:tok.end])
		}
	}
	seen := t.Lengths[t.base.pc]
	if seen == nil {
		seen = new(lengths.Range)
		t.Lengths[t.base.pc] = seen
	}
	if !t.Unended || !t.revised || !seen.Excludes(length, fewLines) {
		seen.Add(length)
		return nil
	}
	t.Unended = false
	return t.spoil(func() *record.Error {
		return t.fault(start, "the last line, "+excerpt(t.bytes[start:])+", is shorter than the others and has no line end: "+
			"the file is probably cut short, so send it again; if it is whole, end that line")
	})
}

// lacksLineBreak reports whether text, which ends with a unit, should end with a line break and does not.
func (n *node) lacksLineBreak(text []byte) bool {
	if len(text) == 0 || text[len(text)-1] == '\n' || text[len(text)-1] == '\r' {
		return false
	}
	for n = n.parent; n != nil; n = n.parent {
		if n.Order == schema.Postfix && n.delimiter != nil && n.delimiter.text == "\n" {
			return true
		}
	}
	return false
}
