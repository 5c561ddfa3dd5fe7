package chunk

import (
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/split/wire"
)

const (
	// Messages that add up to no more than sharedBytes are put together in memory, from one
	// reading of their chunks. A bigger one is streamed.
	sharedBytes = 1 << 20
	// One request reads chunks that hold up to this much text.
	fetchBytes = 12 * chunkBytes
)

// Assemble calls emit once for each ordinal, which must ascend: up to Width calls at once, or
// in order on the caller's goroutine at Width 1. It stops at the first error and returns it.
//
// Until emit returns, write may be called any number of times to stream the document; chunks
// are read only if it is. It returns nil only if the whole document was written, and ErrMissing
// if chunks have expired or are damaged. After an error, what it wrote must be discarded.
func (s Set) Assemble(ctx context.Context, ordinals []int, emit func(e Entry, write func(io.Writer) error) error) error {
	emits := newGroup(ctx, min(s.Width, len(ordinals)))
	defer emits.stop()
	err := s.eachPage(emits.ctx, ordinals, func(p page) error {
		for entries := p.entries; len(entries) > 0; {
			n := sharing(entries)
			write := s.documents(emits.ctx, p, entries[:n])
			for i, e := range entries[:n] {
				err := emits.do(func() error {
					return emit(e, func(w io.Writer) error {
						return s.render(w, e, func(w io.Writer) error { return missingIfDamaged(write(i, w)) })
					})
				})
				if err != nil {
					return err
				}
			}
			entries = entries[n:]
		}
		return nil
	})
	if err != nil {
		emits.cancel(err)
	}
	return emits.wait()
}

// sharing returns how many of the first entries are read together: at least one.
func sharing(entries []Entry) int {
	var total int64
	for i, e := range entries {
		if total += e.Bytes; total > sharedBytes {
			return max(i, 1)
		}
	}
	return len(entries)
}

// documents returns a function that writes the document of entries[i].
func (s Set) documents(ctx context.Context, p page, entries []Entry) func(i int, w io.Writer) error {
	if len(entries) == 1 {
		return func(_ int, w io.Writer) error {
			return s.readText(ctx, p, entries, func(_ int, text []byte) error {
				_, err := w.Write(text)
				return err
			})
		}
	}
	load := sync.OnceValues(func() ([][]byte, error) {
		documents := make([][]byte, len(entries))
		for i, e := range entries {
			documents[i] = make([]byte, 0, e.Bytes)
		}
		return documents, s.readText(ctx, p, entries, func(i int, text []byte) error {
			documents[i] = append(documents[i], text...)
			return nil
		})
	})
	return func(i int, w io.Writer) error {
		documents, err := load()
		if err == nil {
			_, err = w.Write(documents[i])
		}
		return err
	}
}

// readText gives add the text of each entry, in order and in pieces, and checks that it is all there.
func (s Set) readText(ctx context.Context, p page, entries []Entry, add func(i int, text []byte) error) error {
	got := make([]struct{ bytes, records int64 }, len(entries))
	err := s.readChunks(ctx, p, entries, func(ordinal int, records int64, text []byte) error {
		i, wanted := search(entries, ordinal)
		if !wanted {
			return nil
		}
		got[i].bytes += int64(len(text))
		got[i].records += records
		return add(i, text)
	})
	if err != nil {
		return err
	}
	for i, e := range entries {
		if got[i].bytes != e.Bytes || got[i].records != e.Records {
			return fmt.Errorf("message %d of %s has %d records in %d bytes, but its chunks hold %d in %d: %w",
				e.Ordinal, s.Name, e.Records, e.Bytes, got[i].records, got[i].bytes, wire.ErrDamaged)
		}
	}
	return nil
}

// readChunks visits, in file order, the runs of every chunk that may hold text of the entries.
func (s Set) readChunks(ctx context.Context, p page, entries []Entry, visit visitor) error {
	var keys []port.Key
	size := 0
	err := p.eachSpan(entries, func(at span) error {
		for part := range at.chunks {
			keys = append(keys, s.chunkKey(at, part))
			if at.first == at.last {
				size += chunkBytes
			} else {
				size += packBytes
			}
			if size >= fetchBytes {
				if err := s.fetch(ctx, keys, visit); err != nil {
					return err
				}
				keys, size = nil, 0
			}
		}
		return nil
	})
	if err != nil || len(keys) == 0 {
		return err
	}
	return s.fetch(ctx, keys, visit)
}

func (s Set) fetch(ctx context.Context, keys []port.Key, visit visitor) error {
	items, err := s.Table.Get(ctx, keys...)
	if err != nil {
		return fmt.Errorf("read chunks: %w", err)
	}
	for i, item := range items {
		if item.Version == 0 {
			return fmt.Errorf("%s is not there: %w", keys[i].Partition, ErrMissing)
		}
		if err := readChunk(item.Data, visit); err != nil {
			return fmt.Errorf("copy from %s: %w", keys[i].Partition, err)
		}
	}
	return nil
}
