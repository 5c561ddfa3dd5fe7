package tabular

import (
	"cmp"
	"slices"
	"strings"

	"github.com/debatch/debatch/internal/format/record"
)

// lineKind is what the flow's patterns make of a line.
type lineKind uint8

const (
	endOfFile lineKind = iota
	blankLine
	droppedLine
	headerLine
	trailerLine
	sectionStart
	sectionEnd
	addendaLine
	recordLine
	otherLine // no pattern matches it
)

// line is one line, as positions in a cursor.
type line struct {
	start, end, next int
	kind             lineKind
	index            int // of its type, or of its section's rule
}

// lineScanner reads format: lines. It looks ahead rather than holding lines back, so that
// a checkpoint is little more than an offset.
type lineScanner struct {
	*scanner
	delimiter []byte
	joined    []byte
	// recordAhead is the offset of a record or section that is known to lie ahead.
	recordAhead int64
	longest     int    // line so far, if the last block is to be filled
	measuring   bool   // the flow finds a value by counting characters, where the file may count bytes
	other       tally  // lines taken as the header
	strays      tally  // lines taken as the trailer, of which the flow says nothing
	stump       *fault // in the latest addenda
}

func newLineScanner(s *scanner) *lineScanner {
	said := s.rules.Flat.ColumnsIn
	doubtful := said == "" && s.rules.reads(selector.isColumns) || said != "characters" && s.rules.reads(selector.countsCharacters)
	return &lineScanner{scanner: s, measuring: doubtful && !s.rules.Predates(2) && !s.rules.IsMessage && s.ruler.Width([]byte("a")) == 1}
}

// reads reports whether any place that is read from the records passes a test.
func (r *rules) reads(test func(selector) bool) bool {
	return slices.ContainsFunc(r.types, func(t lineType) bool { return slices.ContainsFunc(t.places, test) })
}

// look reads and classifies the line at from.
func (s *lineScanner) look(from int) (l line, err error) {
	if l.end, l.next, err = s.line(from); err != nil || l.next == from {
		return l, err
	}
	l.start = s.pastJoint(from, l.end)
	l.kind, l.index = s.rules.classify(s.text[l.start:l.end])
	return l, s.checkLineEnd(l.end, l.next)
}

// classify tries the record patterns last, so that record can be "." beside narrower ones.
func (r *rules) classify(text []byte) (kind lineKind, index int) {
	switch {
	case isBlank(text):
		return blankLine, 0
	case r.drops(text):
		return droppedLine, 0
	case r.header.match(text):
		return headerLine, 0
	case r.trailer.match(text):
		return trailerLine, 0
	}
	for i, section := range r.sections {
		if section.start.match(text) {
			return sectionStart, i
		}
		if section.end.match(text) {
			return sectionEnd, i
		}
	}
	if r.addenda.match(text) {
		return addendaLine, 0
	}
	if i := r.typeOf(text); i >= 0 {
		return recordLine, i
	}
	return otherLine, 0
}

// typeOf returns the first type whose record matches the line, or -1.
func (r *rules) typeOf(text []byte) int {
	for i := range r.types {
		if r.types[i].record.match(text) {
			return i
		}
	}
	return -1
}

func (s *lineScanner) next() error {
	for {
		l, err := s.look(0)
		if err != nil {
			return err
		}
		if l.kind == blankLine || l.kind == droppedLine {
			if l.kind == droppedLine && s.rules.fillKeys && s.rules.typeOf(s.text[l.start:l.end]) >= 0 {
				s.forgetKey()
			}
			s.readTotals(s.at, s.text[l.start:l.end])
			s.take(l.next, min(l.next-l.end, 1))
			continue
		}
		if s.rules.refills() && l.kind != endOfFile {
			s.longest = max(s.longest, s.ruler.Width(s.text[l.start:l.end]))
			if isFiller(s.text[l.start:l.end]) {
				s.take(l.next, min(l.next-l.end, 1))
				continue
			}
		}
		s.began, s.inEmptySection = s.at, false
		if l.kind == otherLine {
			if l.kind, err = s.explain(l); err != nil {
				return err
			}
		}
		if s.endsSection(l) {
			if emitted, err := s.leaveSection(); emitted || err != nil {
				return err
			}
			continue
		}
		if l.kind == endOfFile && s.rules.refills() && s.state.InBlock > 0 {
			s.fillBlock()
			return nil
		}
		if l.kind == endOfFile {
			return s.finishLines()
		}
		return s.emit(l)
	}
}

// emit makes an event of a line and its addenda.
func (s *lineScanner) emit(l line) error {
	if s.state.Trailer.Count > 0 && l.kind != trailerLine {
		return s.afterTrailer(s.at)
	}
	// All looking ahead comes first, as it moves the text.
	var holdsRecord bool
	var err error
	if l.kind == sectionStart {
		holdsRecord, err = s.holdsRecord(l)
	} else if l.kind == recordLine && s.delimiter == nil {
		err = s.findDelimiter()
	}
	if err != nil {
		return err
	}
	raw, next, lines, err := s.withAddenda(l)
	if err != nil {
		return err
	}
	at, text := s.at, s.text[l.start:l.end]
	ended := l.next > l.end || s.length > 0
	s.take(next, lines)

	switch l.kind {
	case recordLine:
		return s.emitRecord(l.index, at, text, raw, ended)
	case sectionStart:
		s.forgetKey()
		return s.openSection(l.index, holdsRecord, at, raw)
	case sectionEnd:
		return s.closeSection(l.index, at, raw)
	case headerLine:
		if s.state.Records > 0 || len(s.state.Sections) > 0 {
			return s.lateHeader(at)
		}
		s.state.Header++
		if s.other.add(at, text); s.rules.header == nil {
			s.noteHeader(at, text)
		}
	case trailerLine:
		if s.state.Trailer.add(at, text); s.rules.trailer == nil {
			if f := s.doubtTrailer(at, text, ended); f != nil {
				return f
			}
		}
	default:
		s.setEvent(record.Bad, s.terminated(raw))
		return s.setAside(s.unexplained(l.kind, at, text))
	}
	s.readTotals(at, text)
	return s.emitEnvelope(record.Envelope, at, raw)
}

func (s *lineScanner) emitRecord(typeIndex int, at place, text, raw []byte, ended bool) error {
	s.state.Records++
	s.setEvent(record.Record, s.terminated(raw))
	s.event.Type = typeIndex
	if s.state.Records == 1 {
		if f := s.doubtHeader(); f != nil {
			return f
		}
		if at.Line == 1 && s.lineEnd == nil && s.length == 0 && !s.rules.IsMessage && !s.rules.accept.match(text) && s.holdsSeveral(text) {
			s.state.Several = &finding{at, excerpt(text)}
		}
	}
	s.readValues(text, raw)
	f := s.readRecord(at, text, raw)
	s.measure(at, text)
	if f = cmp.Or(f, s.checkLength(at, text, ended), s.stump); f != nil {
		return s.setAside(f)
	}
	return nil
}

const narrowAddenda = "narrow addenda, or set it to '" + otherLines + "' for every line that no other pattern matches"

func addendaTookRecord(at place, text string) *fault {
	return faultf(at, "the line %q matches record, but addenda matches it too and comes first: "+narrowAddenda, text)
}

func (s *lineScanner) unexplained(kind lineKind, at place, text []byte) *fault {
	if kind == addendaLine && s.rules.typeOf(text) >= 0 {
		return addendaTookRecord(at, excerpt(text))
	}
	if kind == addendaLine {
		return faultf(at, "the line %q matches addenda, but follows no line that it could continue", excerpt(text))
	}
	return faultf(at, "the line %q is not a record, header or trailer, so it belongs to no message: "+
		"widen record, or say what it is with addenda, sections or drop in debatch.yaml", excerpt(text))
}

// explain decides what a line is that no pattern matches. Unless the flow has a pattern for
// them, the lines before the first record are the header, and those after the last the trailer.
func (s *lineScanner) explain(l line) (lineKind, error) {
	switch {
	case s.state.Records == 0 && len(s.state.Sections) == 0 && s.state.Trailer.Count == 0 && s.rules.header == nil:
		return headerLine, nil
	case s.rules.trailer != nil || s.at.Offset < s.recordAhead:
		return otherLine, nil
	case s.state.Trailer.Count > 0:
		return trailerLine, nil
	}
	found, err := s.lookPast(l, func(ahead line) bool {
		return ahead.kind == recordLine || ahead.kind == sectionStart || ahead.kind == sectionEnd
	})
	if found.kind == endOfFile {
		return trailerLine, err
	}
	s.recordAhead = s.at.Offset + int64(found.start)
	return otherLine, err
}

// lookPast returns the first line after l that stop accepts, or the end of the file.
func (s *lineScanner) lookPast(l line, stop func(line) bool) (ahead line, err error) {
	for ahead = l; ahead.next <= record.MaxEnvelopeBytes; {
		if ahead, err = s.look(ahead.next); err != nil || ahead.kind == endOfFile || stop(ahead) {
			return ahead, err
		}
	}
	return ahead, envelopeTooBig(s.at)
}

// withAddenda returns the bytes of l and of the addenda that follow it, where they end and
// how many line ends that passes. Empty lines and dropped addenda among them are left out.
func (s *lineScanner) withAddenda(l line) (raw []byte, next, lines int, err error) {
	next, lines = l.next, min(l.next-l.end, 1)
	s.joined, s.stump = s.joined[:0], nil
	for ahead, passed := l, lines; s.rules.addenda != nil || s.rules.othersContinue; {
		if ahead, err = s.look(ahead.next); err != nil {
			return nil, 0, 0, err
		}
		text := s.text[ahead.start:ahead.end]
		if ahead.kind == otherLine && s.rules.othersContinue {
			ahead.kind = addendaLine
		}
		dropped := ahead.kind == droppedLine && (s.rules.addenda.match(text) || s.rules.othersContinue && s.rules.typeOf(text) < 0)
		if ahead.kind != addendaLine && ahead.kind != blankLine && !dropped {
			break
		}
		if ahead.end > record.MaxRecordBytes {
			return nil, 0, 0, faultf(s.at, "this line and its addenda pass the limit of %d MiB for a record", record.MaxRecordBytes>>20)
		}
		if passed += min(ahead.next-ahead.end, 1); ahead.kind == addendaLine {
			at := place{s.at.Line + int64(lines), s.at.Offset + int64(ahead.start)}
			if s.rules.typeOf(text) < 0 {
				s.state.Continued = true
			} else if !s.rules.accept.match(text) {
				s.state.Taken.add(at, text)
			}
			if l.kind == recordLine {
				s.stump = s.doubtLength(len(s.rules.types), s.lengthOf(text), fewLines, at, text, ahead.next > ahead.end || s.length > 0)
			}
			if len(s.joined) == 0 {
				s.joined = append(s.joined, s.text[l.start:l.next]...)
			}
			s.joined = append(s.joined, s.text[ahead.start:ahead.next]...)
			next, lines = ahead.next, passed
		}
	}
	if len(s.joined) > 0 {
		return s.joined, next, lines, nil
	}
	return s.text[l.start:l.next], next, lines, nil
}

// readRecord sets the event's key, or says why the line is a bad record.
func (s *lineScanner) readRecord(at place, text, raw []byte) *fault {
	t := &s.rules.types[s.event.Type]
	if t.expect != nil {
		value, _ := s.valueAt(*t.expect, text, raw)
		if f := s.setExpect(value, at); f != nil {
			return f
		}
	}
	for i, part := range t.key {
		value, reached := s.valueAt(part, text, raw)
		value = s.orPrevious(i, value)
		switch {
		case len(value) > 0:
		case !reached && part.pattern != nil:
			return keylessf(at, "the record %q has no key: none of its lines matches %#q", excerpt(text), part.pattern)
		case !reached:
			return faultf(at, "the record %q has no key: it ends before %v", excerpt(text), part)
		default:
			return keylessf(at, "the record %q has no key: there is nothing in %v%s", excerpt(text), part, s.rules.blankKeyRemedy())
		}
		if t.record.anyLine {
			if f := s.doubtTotal(at, text, value); f != nil {
				return f
			}
		}
		if f := s.addKeyPart(value, len(t.key), at); f != nil {
			return f
		}
	}
	return nil
}

// valueAt returns a value of the record whose first line is text, and whose lines are raw.
func (s *lineScanner) valueAt(part selector, text, raw []byte) (value []byte, ok bool) {
	if part.pattern == nil {
		return s.pick(part, text, s.delimiter, &s.unquoted)
	}
	for _, line := range s.eachLine(raw) {
		if value, ok = s.pick(part, line, nil, nil); ok {
			break
		}
	}
	return value, ok
}

func (s *lineScanner) finishLines() error {
	if err := cmp.Or(s.checkAddenda(), s.checkWidths()); err != nil {
		return err
	}
	if s.state.Records == 0 {
		var patterns []string
		for _, t := range s.rules.Types {
			patterns = append(patterns, t.Record)
		}
		s.warnf("the file has no records: no line matches %#q; it has %s, starting %q",
			strings.Join(patterns, "|"), plural(s.other.Count, "line"), s.other.First.Text)
	}
	if several := s.state.Several; several != nil && s.state.Records == 1 {
		f := faultf(several.place, "the line %q seems to hold several records with no line breaks between them: set record_length or line_end", several.Text)
		if f = s.refuse(f); f != nil {
			return f
		}
	}
	if s.state.Several == nil && s.at.Line == 1 && s.at.Offset > longestPlausibleLine {
		s.warnf("the file has no line ends, so its %d bytes were read as one line: if it holds several, check line_end or record_length", s.at.Offset)
	}
	return s.finish()
}

// checkAddenda looks for records that addenda took. It may take some of what record matches, as
// beside record: . but then it is the narrower pattern, and matches no other line.
func (s *lineScanner) checkAddenda() error {
	switch taken := s.state.Taken; {
	case taken.Count > 0 && s.state.Records == 0:
		return addendaTookRecord(taken.First.place, taken.First.Text)
	case taken.Count > 0 && s.state.Continued:
		return s.refuse(addendaTookRecord(taken.First.place, taken.First.Text)).asError()
	}
	return nil
}
