package tabular

import (
	"bytes"
	"regexp"
	"slices"
	"unicode"
	"unicode/utf8"
)

// These are the doubts of format: lines. Most are about a line that no pattern matches, and that
// would go in every message if it passed for a header or a trailer.

// run is the latest header lines that have one tag and one form.
type run struct {
	Form  string `json:"form"`
	Lines tally  `json:"lines"`
}

// manyAlike is how many such lines are records rather than a header.
const manyAlike = 3

// noteHeader takes in a line that is a header only because it comes before the records.
func (s *lineScanner) noteHeader(at place, text []byte) {
	latest := &s.state.Run
	if latest.Lines.Count >= manyAlike || s.rules.IsMessage {
		return
	}
	form := string(text[:characters(text, 1)]) + excerpt([]byte(Signature(string(text))))
	if form != latest.Form || !holdsDigit(text) || s.rules.statesValue(text) {
		*latest = run{Form: form}
	}
	latest.Lines.add(at, text)
}

// doubtHeader is called at the first record.
func (s *lineScanner) doubtHeader() *fault {
	lines := s.state.Run.Lines
	if s.state.Run = (run{}); lines.Count < manyAlike {
		return nil
	}
	return s.refuse(faultf(lines.First.place, "the lines from %q on look like records that record does not match, and would be in every message: "+
		"widen record, or say what they are with header or drop", lines.First.Text))
}

// doubtTrailer takes in a line that is a trailer only because it comes after the records. One is the
// usual trailer. Of several, the first may well be a record, or the last record's addenda.
func (s *lineScanner) doubtTrailer(at place, text []byte, ended bool) *fault {
	if s.rules.IsMessage || isFiller(text) {
		return nil
	}
	if !s.rules.statesValue(text) {
		if s.isDamagedRecord(text, ended) {
			return s.refuse(faultf(at, "the line %q looks like a record that is damaged or cut short, and would be in every message: "+
				"correct the file, or set trailer to a pattern for it", excerpt(text)))
		}
		s.strays.add(at, text)
	}
	if s.state.Trailer.Count < 2 || s.strays.Count == 0 {
		return nil
	}
	return s.refuse(faultf(s.strays.First.place, "the line %q is one of several after the last record, which would all be in every message: "+
		"set trailer if that is right, and otherwise widen record, or set addenda, sections or drop", s.strays.First.Text))
}

// isDamagedRecord reports whether a line stops within a record's tag, or is a record but for its indent or letter case.
func (s *lineScanner) isDamagedRecord(text []byte, ended bool) bool {
	for i, t := range s.rules.types {
		if !ended && bytes.HasPrefix(t.record.prefix, text) {
			return true
		}
		mended := bytes.ToUpper(bytes.TrimLeft(text, " \t"))
		if i < len(s.state.Lengths) && t.record.match(mended) {
			if length, seen := s.lengthOf(mended), s.state.Lengths[i]; seen.Least <= length && length <= seen.Most {
				return true
			}
		}
	}
	return false
}

// statesValue reports whether the flow reads a count, a number or a total from a line, and so knows of it.
func (r *rules) statesValue(line []byte) bool {
	return r.count.match(line) || r.number.match(line) || r.statesTotal(line)
}

var word = regexp.MustCompile(`\pL{4}`)

// doubtTotal looks for a line of sums in a file whose every line is a record. Its key is its label, and it has no other words.
func (s *lineScanner) doubtTotal(at place, text, key []byte) *fault {
	possible, sure := totalLabel(key)
	if !possible || !sure && !holdsDigit(key) || word.Match(bytes.Replace(text, key, nil, 1)) {
		return nil
	}
	return s.doubt(text, keylessf(at, "the line %q looks like a total rather than a record: "+totalRemedy, excerpt(text)))
}

// longestPlausibleLine is two card images: beyond it, a file of one line may well be blocks.
const longestPlausibleLine = 160

// holdsSeveral reports whether a line is records with no line breaks between them: after a
// terminator, or at a fixed length, in which case their numbers end in the same columns.
func (s *lineScanner) holdsSeveral(text []byte) bool {
	const shortest = 8
	anyLine, long := s.rules.types[s.event.Type].record.anyLine, len(text) > longestPlausibleLine
	if parts := bytes.SplitN(text, []byte("~"), 3); len(parts) == 3 && bytes.HasSuffix(text, []byte("~")) {
		return !anyLine && s.rules.typeOf(parts[1]) >= 0
	}
	if !s.rules.positional || anyLine && !long {
		return false
	}
	size := utf8.RuneCount(text)
	for length := shortest; length <= min(size/2, sampleSize); length++ {
		if size%length != 0 {
			continue
		}
		first := text[:characters(text, length)]
		second := text[len(first):]
		second = second[:characters(second, length)]
		if ends := numberEnds(first); len(ends) > 0 && slices.Equal(ends, numberEnds(second)) && s.rules.typeOf(second) >= 0 && bytes.ContainsFunc(second, unicode.IsLetter) {
			return true
		}
	}
	return false
}

// numberEnds lists the columns that follow a number.
func numberEnds(line []byte) (columns []int) {
	runes := bytes.Runes(line)
	for i := 1; i < len(runes); i++ {
		if unicode.IsDigit(runes[i-1]) && !unicode.IsDigit(runes[i]) {
			columns = append(columns, i)
		}
	}
	return columns
}
