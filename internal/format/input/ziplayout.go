package input

import (
	"archive/zip"
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"strings"

	"github.com/debatch/debatch/internal/format/record"
)

// How the parts of a zip archive start, and the sizes of their fixed fields.
const (
	zipMagic, fileHeaderBytes       = "PK\x03\x04", 30
	directoryMagic, directoryBytes  = "PK\x01\x02", 46
	end64Magic, end64Bytes          = "PK\x06\x06", 12
	locatorMagic, locatorBytes      = "PK\x06\x07", 20
	emptyZipMagic, endOfArchiveSize = "PK\x05\x06", 22
)

// layout follows an archive from its first byte to its last. Package zip reads only what one
// directory lists, so it would lose in silence a second archive, or a file that is not listed.
type layout struct {
	archive *seeker
	size    int64
	at      int64 // all before this is accounted for
}

// next returns the bytes at the current place, with zeros for those past the end.
func (l *layout) next(n int64) []byte {
	text := make([]byte, n)
	_, _ = io.NewSectionReader(l.archive, 0, l.size).ReadAt(text, l.at) // the seeker keeps a failure
	return text
}

// descriptorSizes are those that the checksum and sizes after a file's data may take.
var descriptorSizes = []int64{0, 12, 16, 20, 24}

// pass checks that only its header stands between a file and the one before it.
func (l *layout) pass(entry record.Entry) error {
	const mostBetween = 24 + fileHeaderBytes + 2<<16
	between := l.next(min(max(entry.Offset-l.at, 0), mostBetween))
	for _, skipped := range descriptorSizes {
		header := between[min(skipped, int64(len(between))):]
		if len(header) >= fileHeaderBytes && bytes.HasPrefix(header, []byte(zipMagic)) &&
			l.at+skipped+fileHeaderBytes+uint16At(header, 26)+uint16At(header, 28) == entry.Offset {
			l.at = entry.Offset + entry.Packed
			return nil
		}
	}
	return unlisted(l.at)
}

// finish checks that the last file is followed by the directory of these files, and then only by padding.
func (l *layout) finish(files []*zip.File) error {
	after := l.next(32)
	for _, skipped := range descriptorSizes {
		if bytes.HasPrefix(after[skipped:], []byte(directoryMagic)) {
			l.at += skipped
			break
		}
	}
	start := l.at
	for _, file := range files {
		l.at += int64(directoryBytes + len(file.Name) + len(file.Extra) + len(file.Comment))
	}
	if end := l.next(end64Bytes); bytes.HasPrefix(end, []byte(end64Magic)) {
		l.at += end64Bytes + int64(binary.LittleEndian.Uint32(end[4:]))
	}
	if bytes.HasPrefix(l.next(4), []byte(locatorMagic)) {
		l.at += locatorBytes
	}
	end := l.next(endOfArchiveSize)
	if !bytes.HasPrefix(end, []byte(emptyZipMagic)) {
		return unlisted(start)
	}
	l.at += endOfArchiveSize + uint16At(end, 20)
	rest := bufio.NewReader(io.NewSectionReader(l.archive, l.at, max(l.size-l.at, 0)))
	for {
		b, err := rest.ReadByte()
		if err != nil {
			return nil //nolint:nilerr // the seeker keeps a failure
		}
		if strings.IndexByte("\x00\x1a \r\n", b) < 0 {
			return unlisted(l.at)
		}
	}
}

func unlisted(offset int64) error {
	return zipFault("has data at byte %d that its directory does not list, as when two archives are joined: send each by itself, or pack the files again", offset)
}

// checkNoPrefix refuses a file that ends as a zip archive does, though it does not start as one.
func checkNoPrefix(archive *seeker, size int64) error {
	l := layout{archive: archive, size: size, at: max(size-1024, 0)}
	tail := l.next(size - l.at)
	at := bytes.LastIndex(tail, []byte(emptyZipMagic))
	if at < 0 || len(tail)-at < endOfArchiveSize || uint16At(tail[at:], 20) != int64(len(tail)-at-endOfArchiveSize) {
		return nil
	}
	return zipFault("has other data before it, as one that unpacks itself does: send the archive alone")
}

func uint16At(text []byte, at int) int64 { return int64(binary.LittleEndian.Uint16(text[at:])) }
