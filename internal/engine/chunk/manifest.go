package chunk

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/debatch/debatch/internal/format/record"
	"github.com/debatch/debatch/internal/split"
	"github.com/debatch/debatch/internal/split/wire"
)

// A page of the manifest holds the format version, the number of entries, the entries (key,
// type, records, bytes, expect, fields, spread), and as one byte string the spans of their text in file order.

const maxSpanBytes = 256 << 20

// directory holds each page's spans. They are kept encoded, at about 6 bytes each,
// because they are the one thing that grows with the file.
type directory [][]byte

func (d *directory) add(at span) {
	number := at.first / pageMessages
	for len(*d) <= number {
		*d = append(*d, nil)
	}
	(*d)[number] = wire.AppendInts((*d)[number], int64(at.segment), int64(at.first%pageMessages), int64(at.last-at.first), int64(at.chunks))
}

func (d *directory) save(w *wire.Writer) {
	w.Ints(int64(len(*d)))
	for _, spans := range *d {
		w.Bytes(spans)
	}
}

func (d *directory) restore(r *wire.Reader) {
	for range r.Int(record.MaxMessages/pageMessages + 1) {
		*d = append(*d, r.Bytes(nil, maxSpanBytes))
	}
}

// encodePage runs on the splitter's goroutine, unlike the request that stores its result.
func encodePage(number int, messages *split.Splitter, spans []byte) ([]byte, error) {
	from := number * pageMessages
	to := min(from+pageMessages, messages.Progress().Messages)
	var page bytes.Buffer
	err := encodeObject(&page, func(w *wire.Writer) error {
		w.Ints(int64(to - from))
		for ordinal := from; ordinal < to; ordinal++ {
			m, err := messages.Message(ordinal)
			if err != nil {
				return err
			}
			w.Bytes(m.Key)
			w.Ints(int64(m.Type), m.Records, m.Bytes, m.Expect)
			w.Bytes(m.Fields)
			w.Ints(m.Spread.Int())
		}
		w.Bytes(spans)
		return nil
	})
	return page.Bytes(), err
}

// page is what a reader wanted of one page.
type page struct {
	first   int // the ordinal that the page starts with
	entries []Entry
	spans   []byte
}

// readPage reads the entries with these ordinals, which ascend and are all in one page.
func (s Set) readPage(ctx context.Context, ordinals []int) (page, error) {
	number := ordinals[0] / pageMessages
	p := page{first: number * pageMessages, entries: make([]Entry, 0, len(ordinals))}
	found, err := s.readObject(ctx, s.pageName(number), func(r *wire.Reader, version int64) error {
		var key []byte
		var fields split.Fields
		for i := range r.Int(pageMessages) {
			key = r.Bytes(key, record.MaxKeyBytes)
			e := Entry{Ordinal: p.first + i, Type: r.Int(math.MaxUint16), Records: r.Int64(), Bytes: r.Int64(), Expect: r.Int64()}
			if version > 1 {
				fields = r.Bytes(fields, split.MaxFieldsBytes)
			}
			var spread split.Spread
			if version > 2 {
				spread = split.SpreadOf(r.Int64())
			}
			if next := len(p.entries); next < len(ordinals) && ordinals[next] == e.Ordinal {
				e.Key, e.Fields, e.Spread = string(key), fields.Map(s.Reading.Fields), spread.Named(s.Reading.Fields)
				p.entries = append(p.entries, e)
			}
		}
		p.spans = r.Bytes(nil, maxSpanBytes)
		return nil
	})
	switch {
	case err != nil:
		return page{}, missingIfDamaged(err)
	case !found:
		return page{}, fmt.Errorf("%s is not there: %w", s.pageName(number), ErrMissing)
	case len(p.entries) < len(ordinals):
		return page{}, fmt.Errorf("%s has no message %d", s.pageName(number), ordinals[len(p.entries)])
	}
	return p, nil
}

// eachPage reads the pages that hold these ordinals, in turn.
func (s Set) eachPage(ctx context.Context, ordinals []int, visit func(page) error) error {
	for i, ordinal := range ordinals {
		if ordinal < 0 || i > 0 && ordinal <= ordinals[i-1] {
			return fmt.Errorf("ordinal %d is out of order", ordinal)
		}
	}
	for len(ordinals) > 0 {
		n, _ := slices.BinarySearch(ordinals, (ordinals[0]/pageMessages+1)*pageMessages)
		p, err := s.readPage(ctx, ordinals[:n])
		if err != nil {
			return err
		}
		if err := visit(p); err != nil {
			return err
		}
		ordinals = ordinals[n:]
	}
	return nil
}

// eachSpan visits, in file order, the spans that may hold text of some of the page's entries.
func (p page) eachSpan(entries []Entry, visit func(span) error) error {
	rest := bytes.NewReader(p.spans)
	r := wire.NewReader(rest)
	for rest.Len() > 0 {
		at := span{segment: r.Int(math.MaxInt), first: p.first + r.Int(pageMessages)}
		at.last, at.chunks = at.first+r.Int(pageMessages), r.Int(math.MaxInt)
		if r.Err() != nil {
			return r.Err()
		}
		if i, _ := search(entries, at.first); i < len(entries) && entries[i].Ordinal <= at.last {
			if err := visit(at); err != nil {
				return err
			}
		}
	}
	return nil
}

func search(entries []Entry, ordinal int) (index int, found bool) {
	return slices.BinarySearchFunc(entries, ordinal, func(e Entry, ordinal int) int { return e.Ordinal - ordinal })
}

// Entries returns the manifest's entries from ordinal from up to, but not including, to,
// which is at most Result.Messages. If the manifest is missing or damaged, the error is ErrMissing.
func (s Set) Entries(ctx context.Context, from, to int) ([]Entry, error) {
	var ordinals []int
	for ordinal := from; ordinal < to; ordinal++ {
		ordinals = append(ordinals, ordinal)
	}
	entries := make([]Entry, 0, len(ordinals))
	err := s.eachPage(ctx, ordinals, func(p page) error {
		entries = append(entries, p.entries...)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return entries, nil
}
