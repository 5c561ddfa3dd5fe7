package outbound

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestReader_NeverGivesAWholeDamagedDocument(t *testing.T) {
	const good = "<Order qty='1'/>"
	crc := NewCRC32C()
	crc.Write([]byte(good))
	readers := []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.DataErrReader, func(r io.Reader) io.Reader { return r }}
	for _, stored := range []string{good, "<Order qty='9'/>", good[:5], good + " ", ""} {
		for _, body := range []Body{{CRC32C: crc.Sum32()}, {SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(good)))}} {
			for _, shape := range readers {
				body.Size = int64(len(good))
				body.Open = func(context.Context) (io.ReadCloser, error) {
					return io.NopCloser(shape(strings.NewReader(stored))), nil
				}
				r, _ := body.Reader(t.Context())
				got, err := io.ReadAll(r)
				if stored == good && (err != nil || string(got) != good) {
					t.Errorf("a good document gives %q, %v", got, err)
				}
				if stored != good && (!errors.Is(err, ErrDamaged) || len(got) >= len(good)) {
					t.Errorf("%q gives %q, %v", stored, got, err)
				}
			}
		}
	}
}

func TestExtension(t *testing.T) {
	for mediaType, want := range map[string]string{
		"text/xml; charset=utf-8": ".xml", "application/ld+json": ".json", "TEXT/CSV": ".csv", "text/plain": ".txt", "image/x/../y": ".bin",
	} {
		if got := Extension(mediaType); got != want {
			t.Errorf("%s gives %s, want %s", mediaType, got, want)
		}
	}
}
