package input

import (
	"archive/zip"
	"cmp"
	"io"

	"github.com/debatch/debatch/internal/format/record"
)

// seeker is an io.ReaderAt for one goroutine. While reads go forward it keeps to one stream,
// since on S3 each stream is a request.
type seeker struct {
	src       record.Source
	stream    io.ReadCloser
	at        int64
	allowance int64 // the bytes that may still be read
	failure   error // the source's own
}

// maxGap is the most that is read and dropped to save opening a stream.
const maxGap = 1 << 20

func (s *seeker) ReadAt(p []byte, offset int64) (int, error) {
	if s.allowance -= int64(len(p)); s.allowance < 0 || offset < 0 {
		return 0, zip.ErrFormat
	}
	if s.stream == nil || offset < s.at || offset > s.at+maxGap {
		s.close()
		stream, err := s.src.Open(offset)
		if err != nil {
			s.failure = err
			return 0, err
		}
		s.stream, s.at = stream, offset
	}
	source := watched{r: s.stream}
	dropped, _ := io.CopyN(io.Discard, &source, offset-s.at) // the read below meets the same end
	n, err := io.ReadFull(&source, p)
	s.at += dropped + int64(n)
	s.failure = cmp.Or(s.failure, source.err)
	if err != nil {
		err = cmp.Or(source.err, io.EOF)
	}
	return n, err
}

func (s *seeker) close() {
	if s.stream != nil {
		_ = s.stream.Close() // it was only read
		s.stream = nil
	}
}

// open returns the content of one of the archive's files.
func (s *seeker) open(entry record.Entry) io.Reader {
	return newEntryReader(io.NewSectionReader(s, entry.Offset, entry.Packed), entry)
}
