package tabular

import (
	"bytes"
	"io"
	"unicode/utf8"

	"github.com/debatch/debatch/internal/format/record"
)

const pieceSize = 256 << 10

// nextPiece gives the next piece of a file that passes through whole.
func (s *scanner) nextPiece() error {
	if err := s.need(pieceSize + 1); err != nil {
		return err
	}
	if len(s.text) == 0 {
		return io.EOF
	}
	first := s.at.Offset == 0
	if first && s.transcoded {
		s.take(s.pastMark(0, len(s.text)), 0)
		if err := s.need(pieceSize + 1); err != nil {
			return err
		}
	}
	piece := s.text[:pieceLength(s.text)]
	// Only a flow that speaks of an encoding says that the file is text.
	if s.rules.Encoding+s.rules.OutputEncoding != "" && !utf8.Valid(piece) {
		return s.notUTF8(0)
	}
	s.began = s.at
	s.setEvent(record.More, piece)
	if first {
		s.event.Kind = record.Record
		if s.rules.number != nil {
			for line := range bytes.FieldsFuncSeq(piece, isLineBreak) {
				s.readTotals(s.at, line)
			}
		}
	}
	s.take(len(piece), s.countLines(piece))
	return nil
}

// pieceLength cuts text near pieceSize, and not within a character or a CRLF.
func pieceLength(text []byte) int {
	if len(text) <= pieceSize {
		return len(text)
	}
	n := pieceSize
	for n > pieceSize-utf8.UTFMax && !utf8.RuneStart(text[n]) {
		n--
	}
	if !utf8.RuneStart(text[n]) {
		return pieceSize // no character is that long, so the text is invalid wherever it is cut
	}
	if text[n-1] == '\r' && text[n] == '\n' {
		n--
	}
	return n
}

func isLineBreak(r rune) bool { return r == '\r' || r == '\n' || r == '\u0085' || r == '\ufeff' }
