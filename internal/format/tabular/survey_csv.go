package tabular

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/record"
)

// The bounds on a survey's memory.
const (
	surveyKeys   = 500
	surveyValues = 2_000_000 // distinct, of all keys together
)

// recognizeCSV reports whether a file is a table: rows of one kind, with or without a row of names above them.
func recognizeCSV(src record.Source, hint flow.Reading) (bool, error) {
	if len(hint.Types) > 0 && hint.Types[0].Record != "" || len(resolveDelimiter(hint.Delimiter)) > 1 {
		return false, nil
	}
	text, lines, err := sampleLines(src, hint)
	if err != nil || recognize(text) != nil {
		return false, err
	}
	named := src.Extension() == ".csv" || src.Extension() == ".tsv"
	l, err := sampleTable(src, &hint)
	if _, isFault := errors.AsType[*fault](err); err != nil && !isFault {
		return false, err
	}
	isTable := l != nil && l.rows[l.header].count > 1 && l.fit() >= 0.75 && !l.isProse()
	if isTable && (l.hasNames() || l.hasLineBreak()) && !l.startsWithTag() {
		return true, nil
	}
	c := newCensuses(commonDelimiter(lines))[0]
	for _, line := range lines {
		c.add(line)
	}
	if c.delimiter != nil && c.isTagged() && (!named || c.opener() != nil || l != nil && l.startsWithTag()) {
		return false, nil
	}
	return named || isTable && len(l.rows) > 1, nil
}

// headerTag matches the first field of a header line, which no column is named.
var headerTag = regexp.MustCompile(`^(?i:H|HD|HDR|HEAD|HEADER|FH)$`)

func (l *layout) startsWithTag() bool { return headerTag.MatchString(l.rows[0].cells[0]) }

func (l *layout) hasLineBreak() bool {
	return l.hasCell(func(cell string) bool { return strings.ContainsAny(cell, "\r\n") })
}

func (l *layout) hasCell(test func(string) bool) bool {
	return slices.ContainsFunc(l.rows, func(r sampleRow) bool { return slices.ContainsFunc(r.cells, test) })
}

// isProse reports whether the delimiters are likelier to be the commas of sentences.
func (l *layout) isProse() bool {
	return l.delimiter == ',' && !slices.ContainsFunc(l.rows, func(r sampleRow) bool {
		last := r.cells[r.width-1]
		return firstNumber(r.cells) != "" || !strings.Contains(last, " ") || !strings.ContainsAny(last[len(last)-1:], ".!?")
	})
}

// hasNames reports whether the header row names the columns, rather than being the first row of data.
func (l *layout) hasNames() bool {
	header, below := l.rows[l.header].cells, l.rows[l.header+1:]
	if len(below) == 0 {
		return firstNumber(header) == ""
	}
	// A first value that starts other rows too is a tag or a key.
	if header[0] != "" && slices.ContainsFunc(below, func(r sampleRow) bool { return r.cells[0] == header[0] && !sameNames(r.cells, header) }) {
		return false
	}
	var named, alike bool
	for i, name := range header {
		var numbers, same, similar int
		for _, r := range below {
			switch cell := cellAt(r.cells, i); {
			case cell == "" || sameNames(r.cells, header):
			case cell == name:
				same++
			case isSimilar(cell, name):
				similar++
			case hasDigit(cell):
				numbers++
			}
		}
		// A year may name a column of numbers, but a date or an amount above its like is data.
		if isNumber(name) && signature(name) != "9" && 2*(same+similar) > len(below) {
			return false
		}
		named = named || name != "" && !hasDigit(name) && same == 0 && 2*numbers > len(below)
		alike = alike || same > 0 || 2*similar >= len(below)
	}
	return named || !alike
}

// isSimilar reports whether two values hold digits in the same way: 17 and 4, A12 and B07, or two postal addresses.
func isSimilar(a, b string) bool {
	formA, formB := signature(a), signature(b)
	if numberThenWords.MatchString(formA) && numberThenWords.MatchString(formB) {
		return true
	}
	return hasDigit(a) && formA == formB && (len(a) == len(b) || isNumber(a))
}

var numberThenWords = regexp.MustCompile(`^9[-9]* a`)

func hasDigit(value string) bool { return strings.ContainsAny(value, "0123456789") }

func csvReading(hint flow.Reading) flow.Reading {
	reading := flow.Reading{Format: flow.CSV, Encoding: hint.Encoding, Delimiter: hint.Delimiter, Drop: hint.Drop, Flat: hint.Flat, SetAside: true}
	if len(hint.Types) > 0 {
		reading.Types = []flow.Type{{Key: hint.Types[0].Key}} // it helps to find the header
	}
	return reading
}

// sampleTable returns the layout of a table's start. If that is sound only with plain
// quotes or with backslash escapes, it sets that option in hint.
func sampleTable(src record.Source, hint *flow.Reading) (*layout, error) {
	s, err := newScanner(src, csvReading(*hint), nil)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	if err := s.begin(); err != nil {
		return nil, err
	}
	start := s.cursor
	read := func(q quoting) (*layout, error) {
		s.cursor = start
		s.quoting = q
		return s.findLayout()
	}
	usual, err := read(s.quoting)
	if hint.Flat.Quote != "" || hint.Flat.Escape != "" {
		return usual, err
	}
	// Where none of its values stands in quotes, a table of tabs or bars is not likely to use them for line breaks.
	if plain, _ := read(quoting{}); plain.isSound() && !plain.hasQuotedValue() &&
		(!usual.isSound() || len(plain.rows) > len(usual.rows) && strings.IndexByte("\t|", plain.delimiter) >= 0) {
		hint.Flat.Quote = "none"
		return plain, nil
	}
	if escaped, _ := read(quoting{usualQuoting.quote, '\\'}); escaped.isSound() && !usual.isSound() {
		hint.Flat.Escape = `\`
		return escaped, nil
	}
	return usual, err
}

func (l *layout) isSound() bool {
	return l != nil && l.broken == nil && l.rows[l.header].count > 1 && l.fit() == 1 && !slices.ContainsFunc(l.rows, func(r sampleRow) bool { return r.stray })
}

func (l *layout) hasQuotedValue() bool {
	return l.hasCell(func(cell string) bool { return len(cell) > 1 && cell[0] == '"' && cell[len(cell)-1] == '"' })
}

// surveyCSV counts the rows of a CSV file and the values of each column, in file order.
func surveyCSV(src record.Source, hint *flow.Reading) (*record.Survey, error) {
	survey := &record.Survey{Format: string(flow.CSV), Encoding: hint.Encoding, Delimiter: hint.Delimiter}
	// A fault in the sample is met again below, and located.
	if l, _ := sampleTable(src, hint); l != nil && len(hint.Flat.Columns) == 0 && !l.hasNames() && !namesAColumn(*hint) {
		for i := range l.usualCount() {
			hint.Flat.Columns = append(hint.Flat.Columns, fmt.Sprintf("column%d", i+1))
		}
		// With no header row to go by, the flow must say what the delimiter and the titles are.
		hint.Delimiter = string(rune(l.delimiter))
		survey.Delimiter = hint.Delimiter
		for _, title := range l.rows[:l.header] {
			hint.Drop = append(hint.Drop, titlePattern(title))
		}
		survey.Notes = append(survey.Notes, "the first row looks like data, so the file is taken to have no header row: give the columns their real names")
	}
	rows, furniture, err := surveyRows(src, *hint)
	if err == nil && len(furniture) > 0 && len(furniture) <= maxFurniture {
		hint.Drop = append(hint.Drop, furniture...)
		survey.Notes = append(survey.Notes, "some rows look like totals or ruled lines, so drop leaves them out")
		rows, _, err = surveyRows(src, *hint)
	}
	if len(rows.Keys) == surveyKeys {
		survey.Notes = append(survey.Notes, fmt.Sprintf("only the first %d columns were counted", surveyKeys))
	}
	survey.Candidates = []record.Candidate{rows}
	return survey, err
}

var digits = regexp.MustCompile(`\d+`)

// titlePattern matches a row with the same words as this one, whatever the dates and numbers in it.
func titlePattern(title sampleRow) string {
	var words []string
	for _, cell := range title.cells {
		if cell != "" {
			words = append(words, digits.ReplaceAllLiteralString(regexp.QuoteMeta(cell), `\d+`))
		}
	}
	return `^\W*` + strings.Join(words, `\W+`) + `\W*$`
}

func namesAColumn(hint flow.Reading) bool {
	return len(hint.Types) > 0 && slices.ContainsFunc(hint.Types[0].Key, func(name string) bool { _, numbered := columnNumber(name); return !numbered })
}

// maxFurniture bounds the patterns that are suggested for drop. More would fit only this file.
const maxFurniture = 5

// rowCount matches the line with which a database's client ends its output.
var rowCount = regexp.MustCompile(`^\(\d+ rows?( affected)?\)$`)

// furniturePattern matches rows like a bad one that only lays out the table or sums it up. For any other it is "".
func (s *csvScanner) furniturePattern(e *record.Event) string {
	anyNumber := func(text string) string { return "^" + digits.ReplaceAllLiteralString(regexp.QuoteMeta(text), `\d+`) }
	switch text := bytes.Trim(e.Bytes, "\r\n"); {
	case isRule(text):
		return "^" + string(text[:3]) + `[\W_]*$`
	case rowCount.Match(text):
		return rowCount.String()
	case !strings.Contains(e.Fault.Cause, totalRemedy):
	case s.lastTotal != "":
		return anyNumber(s.lastTotal)
	default:
		end := 0
		for _, cell := range bytes.SplitAfter(text, s.delimiter) {
			end += len(cell)
			if possible, _ := totalLabel(cell); possible {
				return anyNumber(string(text[:end]))
			}
		}
	}
	return ""
}

// surveyRows tallies the good rows, and returns the furniturePattern of the bad ones.
func surveyRows(src record.Source, hint flow.Reading) (rows record.Candidate, furniture []string, err error) {
	s, err := newScanner(src, csvReading(hint), nil)
	if err != nil {
		return rows, nil, err
	}
	table := &csvScanner{scanner: s}
	s.step, s.strict = table.next, true
	var tallies []record.Tally
	var scratch []byte
	var r row
	err = record.Each(s, func(e *record.Event) error {
		if e.Kind == record.Bad && len(furniture) <= maxFurniture {
			if pattern := table.furniturePattern(e); pattern != "" && !slices.Contains(furniture, pattern) {
				furniture = append(furniture, pattern)
			}
		}
		if e.Kind != record.Record {
			return nil
		}
		c := cursor{syntax: s.syntax, text: e.Bytes, err: io.EOF}
		if err := c.row(&r, s.state.Delimiter[0], len(s.state.Columns)); err != nil {
			return err
		}
		if tallies == nil {
			tallies = newTallies(len(s.state.Columns))
		}
		rows.Count++
		for i, f := range r.fields[:min(len(r.fields), len(tallies))] {
			tallies[i].Add(c.value(f, &scratch))
		}
		return nil
	})
	for i := range tallies {
		name := s.state.Columns[i]
		if fold(name) == "" || !slices.Equal(matches(s.state.Columns, name), []int{i}) {
			name = fmt.Sprintf("#%d", i+1)
		}
		rows.Keys = append(rows.Keys, tallies[i].Result(name))
	}
	return rows, furniture, err
}

func newTallies(n int) []record.Tally {
	tallies := make([]record.Tally, min(n, surveyKeys))
	for i := range tallies {
		tallies[i].Limit = surveyValues / len(tallies)
	}
	return tallies
}
