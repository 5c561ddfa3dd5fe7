package tabular

import (
	"bytes"
	"errors"
	"fmt"
	resyntax "regexp/syntax"
	"slices"
	"strings"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/record"
)

// totalRule is one of the flow's totals. With no Sum, count or blocks, it counts the records.
type totalRule struct {
	flow.Total
	at     *pattern
	sum    selector // for format: lines
	count  *pattern
	blocks bool
	fixed  bool // the group of at has one width
}

// countBlocks, as a total's count, stands for the blocks of block_lines.
const countBlocks = "blocks"

func (r *rules) compileTotals(c *compiler) {
	for _, t := range r.Totals {
		rule := totalRule{Total: t, at: c.capturing("totals: at", t.At), blocks: t.Count == countBlocks}
		if rule.blocks && r.Flat.BlockLines == 0 {
			c.fail(errors.New("totals: count: blocks needs block_lines, the number of lines in a block"))
		}
		if !rule.blocks {
			rule.count = c.optional("totals: count", t.Count)
		}
		if t.Sum != "" && r.Format == flow.Lines {
			rule.sum = c.selector("totals: sum", t.Sum)
		}
		if tree, err := resyntax.Parse(t.At, resyntax.Perl); err == nil {
			rule.fixed = hasFixedGroup(tree)
		}
		r.totals = append(r.totals, rule)
	}
	if r.Flat.BlockLines > 0 && len(r.Totals) == 0 {
		c.fail(errors.New("block_lines: a message's last block is filled when its totals are restated: set totals, or leave block_lines out"))
	}
	if r.Flat.BlockLines > maxBlockLines {
		c.fail(fmt.Errorf("block_lines: %d is more than the limit of %d", r.Flat.BlockLines, maxBlockLines))
	}
}

func hasFixedGroup(re *resyntax.Regexp) bool {
	if re.Op == resyntax.OpCapture {
		return isFixed(re)
	}
	return slices.ContainsFunc(re.Sub, hasFixedGroup)
}

func isFixed(re *resyntax.Regexp) bool {
	varies := slices.Contains([]resyntax.Op{resyntax.OpStar, resyntax.OpPlus, resyntax.OpQuest, resyntax.OpAlternate}, re.Op) || re.Min != re.Max
	return !varies && !slices.ContainsFunc(re.Sub, func(sub *resyntax.Regexp) bool { return !isFixed(sub) })
}

// statesTotal reports whether one of the totals is in this line.
func (r *rules) statesTotal(line []byte) bool {
	return slices.ContainsFunc(r.totals, func(t totalRule) bool { return t.at.match(line) })
}

// addAmount adds to the event what it gives to a total. The text is copied, as it may be scratch.
func (s *scanner) addAmount(total int, text []byte) {
	s.event.Amounts = append(s.event.Amounts, record.Amount{Total: total, Text: s.keepValue(text)})
}

// keepValue returns a copy of a value that lasts as long as the event.
func (s *scanner) keepValue(value []byte) []byte {
	s.values = append(s.values, value...)
	return s.values[len(s.values)-len(value):]
}

// countLine adds one of the event's lines to the totals that count such lines.
func (s *scanner) countLine(line []byte) {
	for i, t := range s.rules.totals {
		if t.count.match(line) || t.blocks && s.state.InBlock == 0 {
			s.addAmount(i, record.One)
		}
	}
	if size := s.rules.Flat.BlockLines; size > 0 {
		s.state.InBlock = (s.state.InBlock + 1) % size
	}
}

// addTotals gives the event, which starts at a place, its counted lines and the totals that it states.
func (s *scanner) addTotals(at place) error {
	if s.rules.Format == flow.CSV {
		s.addLine(at, 0, bytes.TrimRight(s.event.Bytes, "\r\n"+nel))
		return s.checkOverlap(at)
	}
	number := at.Line
	for start, line := range s.eachLine(s.event.Bytes) {
		s.addLine(place{number, at.Offset + int64(start)}, start, line)
		number++
	}
	return s.checkOverlap(at)
}

// addLine takes in a line that begins at start in the event's bytes.
func (s *scanner) addLine(at place, start int, line []byte) {
	s.countLine(line)
	if s.event.Kind < record.Record && !s.inEmptySection && !isFiller(line) {
		s.findStated(at, start, line)
	}
}

// findStated adds the totals in a line that begins at start in the event's bytes.
func (s *scanner) findStated(at place, start int, line []byte) {
	for i, t := range s.rules.totals {
		span := t.at.FindSubmatchIndex(line)
		if span == nil || span[2] < 0 {
			continue
		}
		from, to := span[2], span[3]
		stated := record.Stated{Total: i, Start: start + from, End: start + to, Line: at.Line, Offset: s.locator.FileOffset(at.Offset)}
		if t.fixed || s.rules.positional {
			stated.Pad = '0'
			if bytes.ContainsRune(line[max(from-1, 0):to], ' ') {
				stated.Pad = ' '
			}
		}
		// A field of digits alone has no room for a sign, and may be a hash total.
		stated.Wraps = t.fixed && t.Sum != "" && strings.Trim(string(line[from:to]), "0123456789") == ""
		s.event.Stated = append(s.event.Stated, stated)
	}
}

// checkOverlap puts the stated totals in order. It refuses two totals in one place, which could not both be restated.
func (s *scanner) checkOverlap(at place) error {
	stated := s.event.Stated
	slices.SortFunc(stated, func(a, b record.Stated) int { return a.Start - b.Start })
	for i := 1; i < len(stated); i++ {
		if stated[i].Start < stated[i-1].End {
			return faultf(at, "the groups of the totals at %#q and %#q overlap here: correct one of them", s.rules.totals[stated[i-1].Total].At, s.rules.totals[stated[i].Total].At)
		}
	}
	return nil
}

const maxBlockLines = 1000

// isFiller reports whether a line is only nines, like those that fill the last block of a NACHA file.
func isFiller(line []byte) bool {
	const shortest = 20 // a line of fewer could be a total of 999
	return len(line) >= shortest && len(bytes.TrimRight(line, "9")) == 0
}

// refills reports whether the text is a message whose last block is to be filled afresh.
func (r *rules) refills() bool { return r.IsMessage && r.Flat.BlockLines > 0 && len(r.totals) > 0 }

// fillBlock makes an event of the filler that completes the last block, with lines as long as the longest one.
func (s *lineScanner) fillBlock() {
	filler := s.terminated(bytes.Repeat([]byte("9"), max(s.longest, 1)))
	s.setEvent(record.Envelope, bytes.Repeat(filler, s.rules.Flat.BlockLines-s.state.InBlock))
}
