package flat

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// The words of the label on a row of sums: one of totalWords, and perhaps some totalQualifiers.
var (
	totalWords = strings.Fields(`total totals totaal totale totalt subtotal grandtotal sum summe summa gesamt gesamtergebnis
		totali totaux totales subtotals subtotaal subtotale eindtotaal suma somme soma gesamtsumme gesamtbetrag zwischensumme endsumme insgesamt итого 合計 総計 小計 合计 总计 小计`)
	totalQualifiers = strings.Fields(`grand sub report file batch page overall final net gross control running all of for the amount amounts
		count rows records lines items orders général general geral generale complessivo sous`)
)

// amount matches what a row of sums holds beside its label: 30, $1,200.00, EUR 30, (4.50) or 3 orders.
var amount = regexp.MustCompile(`^([A-Z]{3} )?\PL*\d\PL*( \pL+)?$|^\PL*$|^[A-Z]{3}$`)

const (
	longestTotalLabel = 60
	// legacyTotalWords is how many of totalWords make a bad record in a legacy reading.
	legacyTotalWords = 12
)

// totalLabel reports whether a value has a word for a total, and whether it has no word
// that could make it a name, as Total Wine is.
func totalLabel(value []byte) (possible, sure bool) {
	if len(value) > longestTotalLabel || !mayHoldTotalWord(value) {
		return false, false
	}
	sure = true
	for _, word := range strings.FieldsFunc(strings.ToLower(string(value)), func(r rune) bool { return !unicode.IsLetter(r) }) {
		isTotal := slices.Contains(totalWords, word)
		possible, sure = possible || isTotal, sure && (isTotal || slices.Contains(totalQualifiers, word))
	}
	return possible, possible && sure && !bytes.ContainsAny(value, "0123456789")
}

// mayHoldTotalWord is a cheap test that nearly every value fails. It looks for three bytes of each of totalWords.
func mayHoldTotalWord(value []byte) bool {
	for i := 0; i+2 < len(value); i++ {
		if b := value[i]; b|0x20 != 't' && b|0x20 != 's' && b < 0xd0 {
			continue
		}
		switch string([]byte{value[i] | 0x20, value[i+1] | 0x20, value[i+2] | 0x20}) {
		case "tot", "sum", "som", "sam", "\xf1\xa2\xf0", "\xf0\xa2\xf0", "\xe8\xa8\xa8", "\xe8\xae\xa1":
			return true
		}
	}
	return false
}

// checkTotal looks for a row of sums, which would otherwise pass for a record. Its label is the first
// value or the key. The label could also be a name, so only a last row with gaps and a sure label is
// a bad record; any other gets a warning.
func (s *csvScanner) checkTotal(r *row) (bad *fault, err error) {
	if s.accepted {
		return nil, nil
	}
	filled := func(f field) bool { return f.end > f.start }
	if !slices.ContainsFunc(r.fields, filled) {
		if err := s.row(r, s.delimiter[0], len(s.state.Columns)); err != nil {
			return nil, err
		}
	}
	at := max(0, slices.IndexFunc(r.fields, filled))
	possible, sure := totalLabel(s.text[r.fields[at].start:r.fields[at].end])
	if !possible && s.probe > at && s.probe < len(r.fields) {
		at = s.probe
		possible, sure = totalLabel(s.text[r.fields[at].start:r.fields[at].end])
	}
	if r.count == 1 {
		return nil, nil
	}
	if !possible {
		return nil, s.doubtLastRow(r)
	}
	if err := s.row(r, s.delimiter[0], len(s.state.Columns)); err != nil {
		return nil, err
	}
	sums := slices.Delete(s.cells(r), at, at+1)
	last, err := s.isLast(r)
	if slices.ContainsFunc(sums, isNoAmount) {
		if last && sure && s.state.Records > 1 {
			s.state.Totals.add(s.at, s.text[r.start:r.end])
		}
		return nil, err
	}
	if last && sure {
		s.lastTotal = string(s.text[r.start:min(r.fields[at].end+1, r.end)])
	}
	if s.rules.Predates(2) {
		sure = at == 0 && slices.Contains(totalWords[:legacyTotalWords], strings.TrimSuffix(fold(string(s.cell(r, 0))), ":"))
	}
	if text := s.text[r.start:r.end]; last && sure && slices.Contains(sums, "") {
		bad = faultf(s.at, "the last row, %q, looks like a total rather than a record: set drop to a pattern for it, or trailer to have it in every message", excerpt(text))
	} else {
		s.state.Totals.add(s.at, text)
	}
	return bad, err
}

func isNoAmount(cell string) bool { return !amount.MatchString(cell) }

// label matches a value that starts with a word, where a key would have digits in it.
var label = regexp.MustCompile(`^\PL*\pL{3,}($|[ :])`)

// trailerTag matches what commonly starts a trailer.
var trailerTag = regexp.MustCompile(`(?i)^(t|tr|trl|trlr|trailer|ftr|footer|end|eof)$`)

// doubtLastRow notes a last row that has the form of a summary, in whatever language: a label, then only
// amounts, and a gap where the first rows all have a value. A trailer's tag with the count of rows will do too.
func (s *csvScanner) doubtLastRow(r *row) error {
	// The start of the next row shows at once that nearly every row is not the last.
	const enough = 2
	for _, b := range s.text[r.next:min(r.next+enough, len(s.text))] {
		if '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z' {
			return nil
		}
	}
	if last, err := s.isLast(r); !last {
		return err
	}
	if err := s.row(r, s.delimiter[0], len(s.state.Columns)); err != nil {
		return err
	}
	cells := s.cells(r)
	values := slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return cell == "" })
	hasGap := slices.ContainsFunc(s.state.Filled, func(column int) bool { return cellAt(cells, column) == "" })
	if len(values) == 0 || slices.ContainsFunc(values[1:], isNoAmount) {
		return nil
	}
	if hasGap && label.MatchString(values[0]) || trailerTag.MatchString(values[0]) && slices.ContainsFunc(values[1:], s.countsRows) {
		s.state.Totals.add(s.at, s.text[r.start:r.end])
	}
	return nil
}

// countsRows reports whether a cell of the last row is the number of rows, with or without itself and the header.
func (s *csvScanner) countsRows(cell string) bool {
	n, err := strconv.ParseInt(cell, 10, 64)
	return err == nil && s.state.Records <= n && n <= s.state.Records+2
}

// filledColumns lists the columns in which each row has a value, the last aside. It takes two rows to tell.
func (l *layout) filledColumns() (columns []int) {
	below := l.rows[l.header+1:]
	if len(below) < 3 {
		return nil
	}
	for column := range l.rows[l.header].count {
		if !slices.ContainsFunc(below[:len(below)-1], func(r sampleRow) bool { return cellAt(r.cells, column) == "" }) {
			columns = append(columns, column)
		}
	}
	return columns
}

// isLast reports whether only a few empty rows follow r.
func (s *csvScanner) isLast(r *row) (bool, error) {
	for from := r.next; from < r.next+sampleSize; {
		end, next, err := s.line(from)
		if err != nil || next == from {
			return err == nil, err
		}
		if !s.isEmptyRow(s.text[from:end], s.delimiter) {
			break
		}
		from = next
	}
	return false, nil
}
