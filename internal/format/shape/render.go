package shape

import (
	"bufio"
	"cmp"
	"io"
	"math/big"
	"slices"

	"golang.org/x/text/transform"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/input"
	"github.com/debatch/debatch/internal/format/record"
)

// Rewrites reports whether a message differs from the text that the splitter gathered for it.
func Rewrites(f record.Format, reading flow.Reading) bool {
	return restates(reading) || finishes(f, reading) || reading.OutputEncoding != ""
}

func finishes(f record.Format, reading flow.Reading) bool {
	return f.Finish != nil && !reading.NoEnvelope
}

func restates(reading flow.Reading) bool { return len(reading.Totals) > 0 && !reading.NoEnvelope }

// OfMessage returns the reading for one of a flow's own messages, as UTF-8. It has none of the
// checks and choices that are about the whole file.
func OfMessage(reading flow.Reading) flow.Reading {
	reading.IsMessage, reading.FileEncoding = true, cmp.Or(reading.FileEncoding, reading.Encoding)
	reading.Encoding, reading.Count, reading.NumberAt = "", "", ""
	reading.SetAside, reading.RejectEmpty = false, false
	reading.Shape = flow.Shape{Fields: reading.Fields}
	return reading
}

// Render writes a message, given the text that the splitter gathered for it: with its own totals,
// and in the flow's encoding. A total may come before its records, so it reads text twice.
func Render(w io.Writer, f record.Format, text record.Source, reading flow.Reading, controls record.Controls) error {
	write := text.CopyTo
	if restates(reading) {
		m := message{format: f, text: text, reading: OfMessage(reading)}
		// A record may lack its key here, as when it took it from one that is in another message.
		m.reading.Totals, m.reading.Fields, m.reading.SetAside = reading.Totals, nil, true
		write = m.restate
	}
	if finishes(f, reading) {
		write = func(w io.Writer) error { return f.Finish(w, text, reading, controls) }
	}
	output, err := input.Encoding(reading.OutputEncoding)
	if err != nil {
		return err
	}
	if output == nil {
		return write(w)
	}
	encoded := transform.NewWriter(w, output.NewEncoder())
	var out io.Writer = encoded
	if f.Declare != nil {
		out = &declarer{w: encoded, declare: func(head []byte) []byte { return f.Declare(head, output) }}
	}
	// The buffer makes the first write long enough to hold any declaration.
	buffered := bufio.NewWriter(out)
	if err := write(buffered); err != nil {
		return err
	}
	return cmp.Or(buffered.Flush(), encoded.Close())
}

// declarer changes the first write that passes through it.
type declarer struct {
	w       io.Writer
	declare func(head []byte) []byte
}

func (d *declarer) Write(p []byte) (int, error) {
	text := p
	if d.declare != nil {
		text, d.declare = d.declare(p), nil
	}
	if _, err := d.w.Write(text); err != nil {
		return 0, err
	}
	return len(p), nil
}

// message is a message whose totals are still those of its file.
type message struct {
	format  record.Format
	text    record.Source
	reading flow.Reading
}

func (m message) restate(w io.Writer) error {
	totals, err := m.trueTotals()
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	err = m.each(func(event *record.Event) error {
		done := 0
		for _, at := range event.Stated {
			_, _ = out.Write(event.Bytes[done:at.Start]) // out keeps its first error
			_, _ = out.WriteString(totals[0])
			done, totals = at.End, totals[1:]
		}
		_, err := out.Write(event.Bytes[done:])
		return err
	})
	return cmp.Or(err, out.Flush())
}

// trueTotals returns the new text of each total that the message states, in order.
func (m message) trueTotals() (totals []string, err error) {
	l := newLedger(len(m.reading.Totals))
	keep := func(c claim, total *big.Rat) (err error) {
		totals = slices.Grow(totals, l.Claims-len(totals))[:l.Claims]
		totals[c.Index], err = restate([]byte(c.Text), total, c.At)
		return err
	}
	err = m.each(func(event *record.Event) error {
		_, err := l.enter(event, keep)
		return err
	})
	if err == nil {
		err = l.close(keep)
	}
	return totals, err
}

func (m message) each(visit func(*record.Event) error) error {
	scanner, err := m.format.Open(m.text, m.reading, nil)
	if err != nil {
		return err
	}
	return record.Each(scanner, visit)
}
