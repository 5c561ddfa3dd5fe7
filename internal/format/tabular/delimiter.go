package tabular

import (
	"cmp"
	"errors"
	"slices"
)

// findDelimiter settles the delimiter at the first record, from the flow, the checkpoint or the records ahead.
func (s *lineScanner) findDelimiter() (err error) {
	s.state.Delimiter = cmp.Or(s.state.Delimiter, s.rules.delimiter)
	if s.state.Delimiter == "" && slices.ContainsFunc(s.rules.types, func(t lineType) bool { return t.lastField > 0 }) {
		s.state.Delimiter, err = s.guessDelimiter()
	}
	s.delimiter = append([]byte{}, s.state.Delimiter...)
	return err
}

// guessDelimiter returns the one delimiter that gives the first records their key fields.
func (s *lineScanner) guessDelimiter() (string, error) {
	var records int
	var enough [len(delimiters)]int // records that have the fields
	for from := 0; records == 0 && from < sampleSize*16 || records < sampleRows && from < sampleSize; {
		l, err := s.look(from)
		if _, isFault := errors.AsType[*fault](err); isFault && records > 0 || err == nil && l.kind == endOfFile {
			break
		}
		if err != nil {
			return "", err
		}
		if from = l.next; l.kind != recordLine || s.rules.types[l.index].lastField == 0 {
			continue
		}
		records++
		last := selector{field: max(2, s.rules.types[l.index].lastField)}
		for i := range delimiters {
			if _, ok := s.pick(last, s.text[l.start:l.end], []byte{delimiters[i]}, &s.unquoted); ok {
				enough[i]++
			}
		}
	}
	// One that fits every record beats those that fit most, as commas in free text do.
	var always, mostly []string
	for i, n := range enough {
		if n == records && n > 0 {
			always = append(always, delimiters[i:i+1])
		} else if 2*n >= records && n > 0 {
			mostly = append(mostly, delimiters[i:i+1])
		}
	}
	if always == nil {
		always = mostly
	}
	switch len(always) {
	case 0:
		return "", faultf(s.at, "the key is a field number, but no comma, semicolon, tab or bar gives the records that many fields: set delimiter, or give the key as columns such as 4-11")
	case 1:
		return always[0], nil
	}
	return "", faultf(s.at, "the fields could be separated by %q or by %q: set delimiter", always[0], always[1])
}
