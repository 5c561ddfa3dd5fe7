package input

import (
	"bufio"
	"io"

	"golang.org/x/text/encoding"

	"github.com/debatch/debatch/internal/format/record"
)

// Locator finds offsets in a file by reading it again, so it is for error messages.
// While the offsets rise, it reads the file only once.
type Locator struct {
	src record.Source
	enc encoding.Encoding

	file       io.ReadCloser
	reader     *bufio.Reader
	decoder    *encoding.Decoder
	scratch    []byte
	text, used int64
}

// NewLocator opens nothing until it is asked for an offset.
func NewLocator(src record.Source, enc encoding.Encoding) *Locator {
	return &Locator{src: src, enc: enc}
}

const locatorStep = 32 << 10

// FileOffset returns where in the file the text at textOffset comes from, or textOffset if the file cannot be read.
func (l *Locator) FileOffset(textOffset int64) int64 {
	if l.enc == nil || textOffset == 0 {
		return textOffset
	}
	if l.file == nil || textOffset < l.text {
		_ = l.Close()
		file, err := l.src.Open(0)
		if err != nil {
			return textOffset
		}
		l.file, l.reader, l.decoder = file, bufio.NewReaderSize(file, 2*locatorStep), l.enc.NewDecoder()
		l.scratch, l.text, l.used = make([]byte, locatorStep), 0, 0
	}
	for l.text < textOffset {
		in, err := l.reader.Peek(locatorStep)
		// The decoder stops where its room ends, and its error says only that.
		wrote, read, _ := l.decoder.Transform(l.scratch[:min(locatorStep, textOffset-l.text)], in, err == io.EOF)
		if read == 0 && err != nil && err != io.EOF {
			_ = l.Close()
			return textOffset
		}
		if read == 0 {
			break
		}
		_, _ = l.reader.Discard(read) // they were peeked
		l.text += int64(wrote)
		l.used += int64(read)
	}
	return l.used
}

// Close closes the file, if it was opened.
func (l *Locator) Close() error {
	if l.file == nil {
		return nil
	}
	file := l.file
	l.file = nil
	return file.Close()
}
