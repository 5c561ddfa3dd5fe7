package survey

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/tabular"
)

const (
	// maxKinds is the most kinds of line in a file whose lines start with tags, rather than data.
	maxKinds = 20
	// shapedLines is how many lines of a kind have their shape noted.
	shapedLines = 100
)

// census sorts lines into kinds by one way of taking a tag from their start.
type census struct {
	tagOf     func(line []byte) []byte
	delimiter []byte
	kinds     []*kind // in order of first appearance
	previous  *kind
	lines     int64
	overflow  bool
}

type kind struct {
	tag                string
	count, first, last int64
	precedes           []*kind
	shapes             map[string]bool
	lengths            map[int]bool
	wordy              bool // a line starts as a word of prose does
}

func (k *kind) pattern() string { return "^" + regexp.QuoteMeta(k.tag) }

// newCensuses returns the ways to look for tags, the likeliest first.
func newCensuses(delimiter string) (censuses []*census) {
	if separator := []byte(delimiter); delimiter != "" {
		return []*census{{delimiter: separator, tagOf: func(line []byte) []byte {
			first, _, found := bytes.Cut(line, separator)
			name := bytes.Trim(first, `"`)
			letters := len(name) - len(bytes.TrimLeftFunc(name, unicode.IsLetter))
			if found && (len(name) <= 4 || letters == len(name) && letters <= 12) {
				return line[:len(first)+len(separator)]
			}
			// A longer first field may be a word and a number, as in ERROR102.
			return tabular.Prefix(line, min(max(letters, 1), 12))
		}}}
	}
	for n := 1; n <= 3; n++ {
		censuses = append(censuses, &census{tagOf: func(line []byte) []byte { return tabular.Prefix(line, n) }})
	}
	return censuses
}

var startsWithWord = regexp.MustCompile(`^\pL\p{Ll}|^\p{Ll}|^\s`)

func (c *census) add(line []byte) {
	if c.overflow {
		return
	}
	c.lines++
	tag := c.tagOf(line)
	i := slices.IndexFunc(c.kinds, func(k *kind) bool { return k.tag == string(tag) })
	if i < 0 {
		i, c.overflow = len(c.kinds), len(c.kinds) == maxKinds
		c.kinds = append(c.kinds, &kind{tag: string(tag), first: c.lines, shapes: map[string]bool{}, lengths: map[int]bool{}})
	}
	k := c.kinds[i]
	k.count, k.last = k.count+1, c.lines
	if k.count <= shapedLines {
		k.shapes[c.shape(line)], k.lengths[len(line)] = true, true
		k.wordy = k.wordy || startsWithWord.Match(line)
	}
	if c.previous != nil && !slices.Contains(c.previous.precedes, k) {
		c.previous.precedes = append(c.previous.precedes, k)
	}
	c.previous = k
}

// shape is what the lines of one layout have in common: which fields are numbers, or else their length and where their digits and letters are.
func (c *census) shape(line []byte) string {
	if c.delimiter == nil {
		return strconv.Itoa(len(line)) + tabular.Signature(string(line))
	}
	var shape []byte
	for field := range bytes.SplitSeq(line, c.delimiter) {
		shape = strconv.AppendBool(shape, tabular.IsNumber(string(bytes.Trim(field, `"`))))
	}
	return string(shape)
}

// usualTags are the names of a header line and of the detail lines below it.
var usualTags = regexp.MustCompile(`^"?(?i:(H|HD|HDR|HEAD|HEADER)\W* "?(D|DT|DTL|DET|DETAIL|L|LN|LIN|LINE|I|ITM|ITEM|P|POS))\W*$`)

// differ reports whether two kinds have layouts of their own, rather than just different first values.
func (k *kind) differ(below *kind) bool {
	for shape := range k.shapes {
		if below.shapes[shape] {
			return usualTags.MatchString(k.tag + " " + below.tag)
		}
	}
	return true
}

// isTagged reports whether the kinds look like a layout's. Either the records have lines of another
// kind between them, or the first line is the only one of its kind, and so is the last unless all
// the others are alike.
func (c *census) isTagged() bool {
	if c.overflow || len(c.kinds) < 2 {
		return false
	}
	best := c.record()
	// A bracket starts the time or level in a log.
	if !strings.ContainsFunc(best.tag, isAlphanumeric) || best.tag[0] == '[' || best.wordy && (best.count == 1 || c.delimiter == nil && len(best.lengths) > 1) {
		return false
	}
	if c.opener() != nil {
		return true
	}
	first := c.kinds[0]
	return first.count == 1 && (first.differ(best) || c.delimiter == nil && len(c.kinds) > 3) &&
		(len(c.kinds) == 2 || c.atEnd(c.previous) && (len(c.kinds) == 3 || best.count > 1))
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func (c *census) atEnd(k *kind) bool { return k.first+k.count-1 == c.lines }

// opener is the kind that starts each group of lines, as an order's header line does, or nil.
func (c *census) opener() *kind {
	i := slices.IndexFunc(c.kinds, func(k *kind) bool { return k.count > 1 })
	if i < 0 || i+1 == len(c.kinds) {
		return nil
	}
	k, below := c.kinds[i], c.kinds[i+1]
	if below.first > k.last && !usualTags.MatchString(k.tag+" "+below.tag) || !k.differ(below) {
		return nil
	}
	return k
}

// commonest is the commonest kind, the header and the trailer aside. Of several, it is the innermost.
func (c *census) commonest() *kind {
	body := c.kinds[1:]
	if len(body) > 1 && c.atEnd(c.previous) {
		body = body[:len(body)-1]
	}
	most := slices.MaxFunc(body, func(a, b *kind) int { return cmp.Compare(a.count, b.count) }).count
	tied := slices.DeleteFunc(slices.Clone(body), func(k *kind) bool { return k.count < most })
	return tied[(len(tied)-1)/2]
}

// record is the kind that opens a group, so that a group stays whole. But groups that have a last
// line, and hold lines with addenda of their own, are batches of those lines.
func (c *census) record() *kind {
	opener, commonest := c.opener(), c.commonest()
	if opener == nil {
		return commonest
	}
	if flat := c.explain(commonest); opener != c.kinds[0] && flat.Addenda != "" && len(flat.Sections) > 0 && flat.Sections[0].End != "" {
		return commonest
	}
	return opener
}

// candidates lists the kinds, the record first.
func (c *census) candidates() []Candidate {
	best := c.record()
	candidates := []Candidate{{Record: best.pattern(), Count: best.count}}
	for _, k := range c.kinds {
		if k != best {
			candidates = append(candidates, Candidate{Record: k.pattern(), Count: k.count})
		}
	}
	return candidates
}

// explain guesses what the kinds other than the record are, from where they stand.
func (c *census) explain(best *kind) (flat flow.Flat) {
	var starts, rest, trailers []*kind
	for _, k := range c.kinds {
		switch {
		case k == best || k.last < best.first:
		case k.first < best.first:
			starts = append(starts, k)
		case k.first > best.last && (best != c.opener() || c.atEnd(k) && !usualTags.MatchString(best.tag+" "+k.tag)):
			trailers = append(trailers, k)
		default:
			rest = append(rest, k)
		}
	}
	for _, start := range starts {
		section := flow.Section{Start: start.pattern()}
		// Outer sections end after inner ones, so their ends first appear later.
		for i, k := range slices.Backward(rest) {
			if k.count == start.count && k.last > best.last && !slices.Contains(k.precedes, best) {
				section.End, rest = k.pattern(), slices.Delete(rest, i, i+1)
				break
			}
		}
		flat.Sections = append(flat.Sections, section)
	}
	flat.Addenda = anyOf(rest)
	if len(trailers) > 1 || len(trailers) == 1 && trailers[0].count > 1 {
		flat.Trailer = anyOf(trailers)
	}
	return flat
}

func anyOf(kinds []*kind) string {
	patterns := make([]string, len(kinds))
	for i, k := range kinds {
		patterns[i] = k.pattern()
	}
	return strings.Join(patterns, "|")
}
