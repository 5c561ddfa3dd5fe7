package input

import (
	"bufio"
	"errors"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/flate"

	"github.com/debatch/debatch/internal/format/record"
)

// Unzip returns one of the files that Entries found in an archive. Opening it at an offset unpacks
// all that comes before. If it is damaged, reading ends in a *record.Error.
func Unzip(archive record.Source, entry record.Entry) record.Source {
	return record.Source{Name: entry.Name, Open: func(offset int64) (io.ReadCloser, error) {
		r, err := archive.Open(entry.Offset)
		if err != nil {
			return nil, err
		}
		return skip(readCloser{newEntryReader(io.LimitReader(r, entry.Packed), entry), r}, offset)
	}}
}

// entryReader holds an entry to the size and checksum that the archive states.
type entryReader struct {
	entry   record.Entry
	source  watched
	content io.Reader
	size    int64
	crc     uint32
}

func newEntryReader(packed io.Reader, entry record.Entry) *entryReader {
	r := &entryReader{entry: entry, source: watched{r: packed}}
	r.content = &r.source
	buffered := func() *bufio.Reader { return bufio.NewReaderSize(&r.source, int(min(entry.Packed, 256<<10))) }
	switch {
	case entry.Packed == 0:
	case entry.Deflated:
		r.content = flate.NewReader(buffered())
	case entry.Deflate64:
		r.content = &deflate64Reader{in: buffered()}
	}
	return r
}

func (r *entryReader) Read(p []byte) (int, error) {
	n, err := r.content.Read(p)
	r.size += int64(n)
	r.crc = crc32.Update(r.crc, crc32.IEEETable, p[:n])
	switch {
	case r.size > r.entry.Size:
		return 0, damagedEntry(r.entry)
	case err == nil:
		return n, nil
	case r.source.err != nil:
		return n, r.source.err
	case errors.Is(err, io.EOF) && r.size == r.entry.Size && r.crc == r.entry.CRC:
		return n, io.EOF
	}
	return n, damagedEntry(r.entry)
}

func damagedEntry(entry record.Entry) error {
	return zipFault("is damaged, at %q: send it again", entry.Name)
}
