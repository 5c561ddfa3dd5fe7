package input

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"

	"github.com/debatch/debatch/internal/format/record"
)

// unreadable lists the files that people upload in place of text, by how they start.
var unreadable = []struct{ magic, cause string }{
	{zipMagic, "the file is a zip archive, or a workbook such as .xlsx, and only an upload itself is unzipped: unzip it, or save the sheet as CSV"},
	{emptyZipMagic, "the file is an empty zip archive"},
	{"PK\x07\x08", "the file is one part of a split zip archive: send the archive in one piece"},
	{"Rar!\x1a\x07", "the file is a RAR archive: unpack it, or use zip"},
	{"\xd0\xcf\x11\xe0\xa1\xb1", "the file is an Office document such as .xls: save the sheet as CSV"},
	{"\x28\xb5\x2f\xfd", "the file is compressed with zstd: unpack it, or use gzip"},
	{"\xfd7zXZ\x00", "the file is compressed with xz: unpack it, or use gzip"},
	{"7z\xbc\xaf\x27\x1c", "the file is a 7z archive: unpack it, or use gzip"},
	{"\xff\xfe\x00\x00", "the file is UTF-32: save it as UTF-8"},
	{"\x00\x00\xfe\xff", "the file is UTF-32: save it as UTF-8"},
}

const (
	gzipMagic = "\x1f\x8b"
	tarMagic  = "ustar\x00"
	gnuMagic  = "ustar  \x00"
	tarOffset = 257
	magicSize = tarOffset + len(gnuMagic)
)

// Unpack returns the content of src if it is gzip, whatever its name, and otherwise src.
// Offsets are then those of the content, and opening at one unpacks all that comes before it.
// Other archives, and workbooks, are a *record.Error: for zip, see Entries.
// So is gzip that expands past the limit, once the reading comes to that.
func Unpack(src record.Source) (record.Source, error) { return unpackWith(src, gunzipWithinLimit) }

func unpackWith(src record.Source, gunzip func(record.Source) record.Source) (record.Source, error) {
	head, err := Head(src, magicSize)
	if err == nil && IsGzip(head) {
		src = gunzip(src)
		head, err = Head(src, magicSize)
	}
	if err != nil {
		return record.Source{}, err
	}
	if cause := whyUnreadable(head); cause != "" {
		return record.Source{}, &record.Error{Line: 1, Cause: cause}
	}
	return src, nil
}

// IsGzip reports whether a file that starts with head is a gzip archive.
func IsGzip(head []byte) bool { return bytes.HasPrefix(head, []byte(gzipMagic)) }

func whyUnreadable(head []byte) string {
	for _, kind := range unreadable {
		if bytes.HasPrefix(head, []byte(kind.magic)) {
			return kind.cause
		}
	}
	if IsGzip(head) {
		return "the file is compressed with gzip twice: unpack it once"
	}
	if tail := head[min(len(head), tarOffset):]; bytes.HasPrefix(tail, []byte(tarMagic)) || bytes.HasPrefix(tail, []byte(gnuMagic)) {
		return "the file is a tar archive: take out the files that it holds"
	}
	return ""
}

func gunzip(src record.Source) record.Source { return gunzipChecked(src, nil) }

// gunzipWithinLimit judges the whole file as soon as its start expands too far. So a file that is
// past the limit is refused before most of it is split, and any other is not read ahead.
func gunzipWithinLimit(src record.Source) record.Source {
	var passed atomic.Bool
	return gunzipChecked(src, func() error {
		if passed.Load() {
			return nil
		}
		err := checkGzipExpansion(src)
		passed.Store(err == nil)
		return err
	})
}

func gunzipChecked(src record.Source, check func() error) record.Source {
	return Through(src, func(r io.Reader) (io.Reader, error) {
		content := newGzipReader(r)
		content.checkExpansion = check
		return content, nil
	})
}

func checkGzipExpansion(src record.Source) error {
	size, err := measure(src, math.MaxInt64)
	if err != nil {
		return err
	}
	limit := expansionLimit(size)
	unpacked, err := measure(gunzip(src), limit+1)
	if unpacked > limit {
		return &record.Error{Cause: fmt.Sprintf("the gzip archive expands to over %d MiB, and the limit is %d times its own size: send the file unpacked", limit>>20, maxExpansion)}
	}
	return err
}

// measure counts a file's bytes, up to a limit.
func measure(src record.Source, limit int64) (int64, error) {
	r, err := src.Open(0)
	if err != nil {
		return 0, err
	}
	defer r.Close()
	return io.Copy(io.Discard, io.LimitReader(r, limit))
}

// watched remembers a source's failure, which a decompressor could not tell from a cut-short archive.
type watched struct {
	r    io.Reader
	err  error
	read int64
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.r.Read(p)
	w.read += int64(n)
	if err != nil && err != io.EOF {
		w.err = err
	}
	return n, err
}

// gzipReader reads every member of an archive, and says where a damaged one stops.
type gzipReader struct {
	source   watched
	packed   *bufio.Reader
	member   gzip.Reader
	inMember bool
	offset   int64
	lines    lineCounter
	// checkExpansion, if set, is asked whenever what has been read so far is past the limit.
	checkExpansion func() error
}

func newGzipReader(r io.Reader) *gzipReader {
	g := &gzipReader{source: watched{r: r}}
	g.packed = bufio.NewReaderSize(&g.source, 256<<10)
	return g
}

func (g *gzipReader) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 {
		if !g.inMember {
			if err := g.nextMember(); err != nil {
				return 0, g.blame(err)
			}
		}
		if n, err = g.member.Read(p); errors.Is(err, io.EOF) {
			g.inMember, err = false, nil
		}
	}
	g.offset += int64(n)
	g.lines.add(p[:n])
	if g.checkExpansion != nil && g.offset > expansionLimit(g.source.read-int64(g.packed.Buffered())) {
		if err := g.checkExpansion(); err != nil {
			return 0, err
		}
	}
	return n, g.blame(err)
}

var errAfterGzip = errors.New("other data follows its end")

// nextMember skips the zeros with which tapes and mainframes fill a block. It returns io.EOF if no more follows.
func (g *gzipReader) nextMember() error {
	for {
		head, err := g.packed.Peek(len(gzipMagic))
		switch {
		case len(head) == 0:
			return err
		case head[0] == 0:
			_, _ = g.packed.Discard(1) // it was peeked
			continue
		case string(head) != gzipMagic[:len(head)]:
			return errAfterGzip
		}
		if err = g.member.Reset(g.packed); errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		}
		g.member.Multistream(false)
		g.inMember = err == nil
		return err
	}
}

func (g *gzipReader) blame(err error) error {
	cause := "the gzip archive is cut short: send the file again"
	switch {
	case err == nil:
		return nil
	case g.source.err != nil:
		return g.source.err
	case errors.Is(err, io.EOF):
		return io.EOF
	case !errors.Is(err, io.ErrUnexpectedEOF):
		cause = fmt.Sprintf("the gzip archive is damaged (%v): send the file again", err)
	}
	return &record.Error{Line: g.lines.line(), Offset: g.offset, Cause: cause}
}
