package tabular

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"unicode"
	"unicode/utf8"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/record"
)

// surveyLines knows a file by the marks of a standard, or else sorts its lines into kinds by how they
// start. It counts the fields of the likeliest record, and sets in hint what explains the other lines.
func surveyLines(src record.Source, hint *flow.Reading) (*record.Survey, error) {
	text, lines, err := sampleLines(src, *hint)
	if err != nil {
		return nil, err
	}
	var given flow.Type
	if len(hint.Types) > 0 {
		given = hint.Types[0]
	}
	survey := &record.Survey{Format: string(flow.Lines), Encoding: hint.Encoding, Delimiter: resolveDelimiter(hint.Delimiter)}
	if known := recognize(text); known != nil && (given.Record == "" || given.Record == known.record) {
		return survey, known.survey(src, survey, hint, given.Key)
	}
	survey.Delimiter = cmp.Or(survey.Delimiter, commonDelimiter(lines))
	censuses := newCensuses(survey.Delimiter)
	err = eachRecordOf(src, everyLine(*hint), func(_ *lineScanner, line, _ []byte) {
		for _, c := range censuses {
			c.add(line)
		}
	})
	if err != nil {
		return nil, err
	}

	chosen := given.Record
	if i := slices.IndexFunc(censuses, (*census).isTagged); i >= 0 {
		c := censuses[i]
		survey.Candidates = c.candidates()
		chosen = cmp.Or(chosen, survey.Candidates[0].Record)
		if k := slices.IndexFunc(c.kinds, func(k *kind) bool { return k.pattern() == chosen }); k >= 0 && hint.Flat.IsZero() {
			hint.Flat = c.explain(c.kinds[k])
			survey.Guessed = true
		}
		if !hint.Flat.IsZero() {
			survey.Notes = append(survey.Notes, "what each kind of line is was guessed from their order: check it against the file's specification")
		}
	}
	if chosen == "" {
		if !isRegular(lines, survey.Delimiter) {
			survey.Unknown = "its lines have no tags, fields or fixed length to go by"
			if len(lines) == 1 {
				survey.Unknown = "it is one line: if that holds several records, set line_end or record_length"
			}
			return survey, nil
		}
		chosen, survey.Guessed = ".", true
	}
	best, err := surveyKind(src, hint, chosen, []byte(survey.Delimiter), lines)
	best.Documents = hint.Flat.Addenda != "" && len(hint.Flat.Sections) == 0
	survey.Candidates = slices.Insert(slices.DeleteFunc(survey.Candidates, func(c record.Candidate) bool { return c.Record == chosen }), 0, best)
	return survey, err
}

// survey fills in a survey and a hint for a file that follows the standard. A key that is given stands.
func (known *standard) survey(src record.Source, survey *record.Survey, hint *flow.Reading, key []string) error {
	if survey.Unknown = known.unknown; known.unknown != "" {
		return nil
	}
	survey.Standard, survey.Delimiter, survey.Notes = known.name, known.delimiter, known.notes
	hint.Flat, hint.Delimiter, hint.Types = known.options, known.delimiter, []flow.Type{{Record: known.record}}
	var c compiler
	var places []selector
	for _, place := range slices.Concat([]string{known.key}, known.others) {
		if place != "" {
			places = append(places, c.selector("key", place))
		}
	}
	// The lines around the records are left to the trial, which says where a damaged file fails.
	records := *hint
	records.Flat.Header, records.Flat.Trailer, records.Flat.Sections, records.Flat.Addenda = "", "", nil, otherLines
	records.Flat.BlockLines, hint.Totals = 0, known.totals
	candidate, err := tallyPlaces(src, records, places)
	survey.Candidates = []record.Candidate{candidate}
	switch {
	case len(key) > 0 || known.key == "":
	case known.ownKey && !candidate.Keys[0].IsUnique(candidate.Count):
		survey.Notes = append(survey.Notes, "the documents have no numbers of their own in columns "+known.key+", so there is no key and each is a message")
	default:
		key = []string{known.key}
	}
	hint.Types[0].Key = key
	return err
}

// isRegular reports whether lines with no tags are records all the same: several, with fields or of one length.
func isRegular(lines [][]byte, delimiter string) bool {
	counts := map[int]int{}
	for _, line := range lines {
		switch {
		case delimiter == "":
			counts[len(line)]++
			counts[-utf8.RuneCount(line)]++
		case bytes.Contains(line, []byte(delimiter)) && !bytes.Contains(line, []byte(delimiter+" ")):
			counts[bytes.Count(line, []byte(delimiter))]++
		}
	}
	for _, n := range counts {
		if n > 1 && 4*n >= 3*len(lines) {
			return true
		}
	}
	return false
}

// everyLine is the reading in which each line that is not empty is a record.
func everyLine(hint flow.Reading) flow.Reading {
	return flow.Reading{
		Format: flow.Lines, Encoding: hint.Encoding, Delimiter: hint.Delimiter, Drop: hint.Drop,
		Types: []flow.Type{{Record: "."}}, Flat: flow.Flat{ColumnsIn: hint.Flat.ColumnsIn},
	}
}

// eachRecordOf visits each record's first line, without its line end, and all its bytes.
func eachRecordOf(src record.Source, reading flow.Reading, visit func(s *lineScanner, first, raw []byte)) error {
	s, err := newScanner(src, reading, nil)
	if err != nil {
		return err
	}
	defer s.Close()
	lines := newLineScanner(s)
	s.step = lines.next
	return s.eachRecord(func(e *record.Event) error {
		for _, first := range s.eachLine(e.Bytes) {
			visit(lines, first, e.Bytes)
			break
		}
		return nil
	})
}

// sampleLines returns the text at the start of the file, and its lines.
func sampleLines(src record.Source, hint flow.Reading) (text []byte, lines [][]byte, err error) {
	s, err := newScanner(src, everyLine(hint), nil)
	if err != nil {
		return nil, nil, err
	}
	defer s.Close()
	text, all, err := s.sample()
	if !all && len(s.wholeLines(text)) > 0 {
		text = s.wholeLines(text)
	}
	return text, slices.DeleteFunc(bytes.FieldsFunc(text, isLineBreak), isBlank), err
}

// commonDelimiter returns the most used of the delimiters that half the lines have, or "".
func commonDelimiter(lines [][]byte) (best string) {
	most := 0
	for _, delimiter := range delimiters + "*~^" {
		having, uses := 0, 0
		for _, line := range lines {
			n := bytes.Count(line, []byte{byte(delimiter)})
			having, uses = having+min(n, 1), uses+n
		}
		if 2*having >= len(lines) && uses > most {
			best, most = string(delimiter), uses
		}
	}
	return best
}

// surveyKind counts the lines that expr matches, and the values of their fields.
func surveyKind(src record.Source, hint *flow.Reading, expr string, delimiter []byte, sample [][]byte) (record.Candidate, error) {
	var c compiler
	p := c.required("record", expr)
	if c.err != nil {
		return record.Candidate{}, c.err
	}
	sample = slices.DeleteFunc(sample, func(line []byte) bool { return !p.match(line) })
	var places []selector
	if len(delimiter) > 0 {
		places = delimitedFields(sample, delimiter)
		if bytes.HasSuffix(p.prefix, delimiter) && len(places) > 0 {
			places = places[1:] // the tag
		}
	} else {
		if hint.Encoding == "" && allEqual(sample, func(line []byte) int { return len(line) }) && !allEqual(sample, utf8.RuneCount) {
			hint.Flat.ColumnsIn = "bytes"
		}
		places = fixedFields(sample, len(p.prefix), hint.Flat.ColumnsIn == "bytes")
	}
	reading := everyLine(*hint)
	reading.Delimiter, reading.Types[0].Record, reading.Flat.Addenda = string(delimiter), expr, otherLines
	return tallyPlaces(src, reading, places)
}

func allEqual(lines [][]byte, measure func([]byte) int) bool {
	return !slices.ContainsFunc(lines, func(line []byte) bool { return measure(line) != measure(lines[0]) })
}

// tallyPlaces counts the records of a reading, and their values in some places.
func tallyPlaces(src record.Source, reading flow.Reading, places []selector) (record.Candidate, error) {
	candidate, tallies := record.Candidate{Record: reading.Types[0].Record}, newTallies(len(places))
	err := eachRecordOf(src, reading, func(s *lineScanner, first, raw []byte) {
		candidate.Count++
		for i, place := range places {
			value, _ := s.valueAt(place, first, raw)
			tallies[i].Add(value)
		}
	})
	for i, place := range places {
		key := fmt.Sprintf("%d-%d", place.first, place.last)
		if place.pattern != nil {
			key = place.pattern.String()
		} else if place.field > 0 {
			key = strconv.Itoa(place.field)
		}
		candidate.Keys = append(candidate.Keys, tallies[i].Result(key))
	}
	return candidate, err
}

// surveyFields bounds the fields of a line that are counted, as each is found from the line's start.
const surveyFields = 50

func delimitedFields(lines [][]byte, delimiter []byte) (fields []selector) {
	for _, line := range lines {
		for n, more := 1, true; more && n <= surveyFields; n++ {
			if _, line, _, more = usualQuoting.cutField(line, delimiter); n > len(fields) {
				fields = append(fields, selector{field: n})
			}
		}
	}
	return fields
}

// fixedFields guesses the fields that follow a line's tag. One starts after a column that is
// blank in every line, and where every line goes from a digit to a letter.
func fixedFields(lines [][]byte, tag int, inBytes bool) (fields []selector) {
	type column struct{ used, letters, digits int }
	var columns []column
	for _, line := range lines {
		characters := bytes.Runes(line)
		if inBytes {
			characters = characters[:0]
			for _, b := range line {
				characters = append(characters, rune(min(b, 'z'))) // a byte of a longer character counts as a letter
			}
		}
		for i, r := range characters {
			if i == len(columns) {
				columns = append(columns, column{})
			}
			switch c := &columns[i]; {
			case unicode.IsLetter(r):
				c.used, c.letters = c.used+1, c.letters+1
			case unicode.IsDigit(r):
				c.used, c.digits = c.used+1, c.digits+1
			case !unicode.IsSpace(r):
				c.used++
			}
		}
	}
	for i := tag; i < len(columns); i++ {
		switch {
		case columns[i].used == 0:
		case i == tag || columns[i-1].used == 0 || columns[i-1].digits == len(lines) && columns[i].letters == len(lines):
			fields = append(fields, selector{first: i + 1, last: i + 1})
		default:
			fields[len(fields)-1].last = i + 1
		}
	}
	return fields[:min(len(fields), surveyFields)]
}
