package outbound

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"sync"
)

// ErrDamaged means that a stored document no longer has the bytes that were stored.
var ErrDamaged = errors.New("the stored document is damaged")

// Body is a document that can be read any number of times.
type Body struct {
	// Open gives the bytes unchecked. Whatever goes to a receiver must come from Reader.
	Open   func(ctx context.Context) (io.ReadCloser, error)
	Size   int64
	SHA256 string // in hex
	// CRC32C is far quicker to check than SHA256, which is checked only if this is zero.
	CRC32C      uint32
	ContentType string
	Address     string // an s3:// URL or a file's path; empty for a notice
	// Unpack is set if the document shares an object with others. It is at Address only once this has been called.
	Unpack func(ctx context.Context) error
}

// Locate returns an address at which a receiver finds just this document.
func (body Body) Locate(ctx context.Context) (string, error) {
	if body.Unpack == nil {
		return body.Address, nil
	}
	return body.Address, body.Unpack(ctx)
}

// NewCRC32C returns the hash of Body.CRC32C.
func NewCRC32C() hash.Hash32 { return crc32.New(crc32.MakeTable(crc32.Castagnoli)) }

// Reader opens the document. If it is damaged, the read that would end it gives ErrDamaged
// in place of its last bytes, so a receiver never gets a whole, damaged document.
func (body Body) Reader(ctx context.Context) (*Reader, error) {
	stored, err := body.Open(ctx)
	if err != nil {
		return nil, fmt.Errorf("open the document: %w", err)
	}
	checked := &checkedReader{ReadCloser: stored, left: body.Size, want: body.SHA256, hash: sha256.New()}
	if body.CRC32C != 0 {
		checked.want, checked.hash = fmt.Sprintf("%08x", body.CRC32C), NewCRC32C()
	}
	return Watch(checked), nil // rule: a document is checked as it is read
}

// Verify makes sure that the document is at its address, and whole, for a receiver that is given only that.
func (body Body) Verify(ctx context.Context) error {
	if body.Unpack != nil {
		return body.Unpack(ctx)
	}
	r, err := body.Reader(ctx)
	if err != nil {
		return err
	}
	defer r.Close()
	return r.CopyTo(io.Discard)
}

type checkedReader struct {
	io.ReadCloser
	left int64
	hash hash.Hash
	want string // in hex; empty if only the size is known
}

func (r *checkedReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	r.left -= int64(n)
	r.hash.Write(p[:n])
	if r.left == 0 && err == nil {
		// These may be the last bytes, which must not go before that is known.
		var extra int64
		extra, err = io.CopyN(io.Discard, r.ReadCloser, 1)
		r.left -= extra
	}
	ended := err == io.EOF //nolint:errorlint // a wrapped EOF is a broken connection
	switch {
	case r.left < 0 || ended && r.left > 0:
		return 0, fmt.Errorf("%w: its size has changed", ErrDamaged)
	case ended && r.want != "" && hex.EncodeToString(r.hash.Sum(nil)) != r.want:
		return 0, fmt.Errorf("%w: its bytes have changed", ErrDamaged)
	case err != nil && !ended:
		return 0, err
	}
	return n, err
}

// Reader remembers its own fault, so that it can be told from the fault of
// whatever it was being copied to.
type Reader struct {
	io.ReadCloser

	mu     sync.Mutex // net/http may go on reading a request after its reply has come
	err    error
	closed bool
}

// Watch returns a Reader of r.
func Watch(r io.ReadCloser) *Reader { return &Reader{ReadCloser: r} }

func (r *Reader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil && err != io.EOF && r.err == nil && !r.closed { // a wrapped EOF is a broken connection
		r.err = err
	}
	return n, err
}

// Close may break a read that is under way, which is no fault of the reader's.
func (r *Reader) Close() error {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	return r.ReadCloser.Close()
}

// Fault is the first error that a read met.
func (r *Reader) Fault() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.err
}

// copyBuffers are large enough to make the system calls cheap, and stay in the processor's cache.
var copyBuffers = sync.Pool{New: func() any { return new([256 << 10]byte) }}

// CopyTo copies all that is left.
func (r *Reader) CopyTo(w io.Writer) error {
	buffer := copyBuffers.Get().(*[256 << 10]byte)
	defer copyBuffers.Put(buffer)
	_, err := io.CopyBuffer(struct{ io.Writer }{w}, r, buffer[:])
	return err
}

// Bytes reads the whole document, checked.
func (body Body) Bytes(ctx context.Context) ([]byte, error) {
	r, err := body.Reader(ctx)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	whole := bytes.NewBuffer(make([]byte, 0, body.Size+bytes.MinRead))
	_, err = whole.ReadFrom(r)
	return whole.Bytes(), err
}
