package tree

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"sync"
)

// MaxOutputBytes bounds what is written of one value. A long name is repeated for each row or
// item, so the text can be thousands of times the size of what was read.
const MaxOutputBytes = 256 << 20

// heldBytes is the most of a text that Measure keeps.
const heldBytes = 1 << 20

var errTooLong = fmt.Errorf("the result would be over the size limit of %d MiB: make messages smaller, or names shorter", MaxOutputBytes>>20)

// Measure has a text written, to find its faults and size in bounded memory. It returns the text
// itself only if that is short.
func Measure(write func(io.Writer) error) (text []byte, size int, err error) {
	var m meter
	if err = write(&m); m.size > MaxOutputBytes {
		err = errTooLong // as an encoder may have wrapped it
	}
	return m.text, m.size, err
}

type meter struct {
	text []byte
	size int
}

func (m *meter) Write(p []byte) (int, error) {
	switch m.size += len(p); {
	case m.size > MaxOutputBytes:
		return 0, errTooLong
	case m.size > heldBytes:
		m.text = nil
	default:
		m.text = append(m.text, p...)
	}
	return len(p), nil
}

var buffers = sync.Pool{New: func() any { return bufio.NewWriter(nil) }}

// Buffered has write write to w through a buffer.
func Buffered(w io.Writer, write func(*bufio.Writer) error) error {
	out := buffers.Get().(*bufio.Writer)
	defer buffers.Put(out)
	defer out.Reset(nil)
	out.Reset(w)
	if err := write(out); err != nil {
		return err
	}
	return out.Flush()
}

// collect returns what write writes, in no more memory than that takes.
func collect(write func(*bufio.Writer) error) ([]byte, error) {
	text, size, err := Measure(func(w io.Writer) error { return Buffered(w, write) })
	if err != nil || len(text) == size {
		return text, err
	}
	whole := bytes.NewBuffer(make([]byte, 0, size))
	err = Buffered(whole, write)
	return whole.Bytes(), err
}
