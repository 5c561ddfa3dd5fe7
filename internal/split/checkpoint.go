package split

import (
	"cmp"
	"context"
	"encoding"
	"fmt"
	"math"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/record"
	"github.com/debatch/debatch/internal/split/wire"
)

const (
	// Version 1 has no second line of numbers, and no fields. Version 2 has no spreads.
	checkpointVersion = 3
	maxScannerBytes   = 256 << 20
	maxDigestBytes    = 1 << 10
)

// Save writes the state from which Restore gives exactly the segments that follow.
// It may be called whenever Next has returned nil.
func (s *Splitter) Save(w *wire.Writer) error {
	scanner, err := s.scanner.Checkpoint()
	if err != nil {
		return err
	}
	var digest []byte
	if s.digest != nil {
		if digest, err = s.digest.(encoding.BinaryMarshaler).MarshalBinary(); err != nil {
			return err
		}
	}
	w.Ints(checkpointVersion, int64(s.segments.count), s.records, s.setAside, int64(s.last))
	checksum := int64(s.checksum)
	if s.checksumUnknown {
		checksum = -1
	}
	w.Ints(s.filtered, int64(s.firstOpen), s.reserve, checksum)
	w.Bytes(scanner)
	w.Bytes(digest)
	w.Bytes(s.scopes.envelope)

	w.Ints(int64(s.table.count))
	for ordinal := range s.table.count {
		r, m := s.table.rows.Get(ordinal), s.table.message(ordinal)
		w.Bytes(m.Key)
		w.Bytes(m.Fields)
		w.Ints(int64(r.typ), r.records, r.bytes, r.expect, int64(r.seen), int64(r.place), r.spread.Int())
	}
	w.Ints(int64(len(s.scopes.open)))
	for _, open := range s.scopes.open {
		w.Ints(int64(open.start), int64(open.firstMember))
	}
	return s.space.Err()
}

// Restore is New for a reading that was saved, with the same file, rules and sizes.
func Restore(ctx context.Context, src record.Source, reading flow.Reading, options Options, r *wire.Reader) (*Splitter, error) {
	s := newSplitter(ctx, src, reading, options)
	version := r.Version(checkpointVersion)
	s.segments.count = r.Int(math.MaxInt)
	s.segments.filling.reset(s.segments.count)
	s.records, s.setAside, s.last = r.Int64(), r.Int64(), r.Int(record.MaxMessages)
	checksum := int64(-1)
	if version > 1 {
		s.filtered, s.firstOpen, s.reserve, checksum = r.Int64(), r.Int(record.MaxMessages), r.Int64(), r.Int64()
	}
	s.checksum, s.checksumUnknown = uint32(checksum), checksum < 0
	scanner := r.Bytes(nil, maxScannerBytes)
	digest := r.Bytes(nil, maxDigestBytes)
	s.scopes.envelope = r.Bytes(nil, record.MaxEnvelopeBytes)
	s.restoreMessages(r, version)
	for range r.Int(math.MaxUint16) {
		s.scopes.open = append(s.scopes.open, scope{start: r.Int(len(s.scopes.envelope)), firstMember: r.Int(s.table.count)})
	}

	err := cmp.Or(r.Err(), s.space.Err())
	if err == nil && s.digest != nil {
		err = s.digest.(encoding.BinaryUnmarshaler).UnmarshalBinary(digest)
	}
	if err != nil {
		s.space.Close()
		return nil, fmt.Errorf("read the checkpoint: %w", err)
	}
	return s.open(scanner)
}

func (s *Splitter) restoreMessages(r *wire.Reader, version int64) {
	count := r.Int(record.MaxMessages)
	s.scopes.count = count
	var key []byte
	for ordinal := 0; ordinal < count && r.Err() == nil; ordinal++ {
		key = r.Bytes(key, record.MaxKeyBytes)
		if version > 1 {
			s.fields = r.Bytes(s.fields, MaxFieldsBytes)
		}
		typ := r.Int(len(s.reading.Types) - 1)
		saved := row{
			records: r.Int64(), bytes: r.Int64(), expect: r.Int64(),
			seen: uint32(r.Int(len(s.scopes.envelope))), place: uint32(r.Int(count - 1)),
		}
		if version > 2 {
			saved.spread = SpreadOf(r.Int64())
		}
		s.table.add(typ, key, s.fields, saved)
		*s.scopes.members.At(int(saved.place)) = uint32(ordinal)
	}
}
