//go:build localstack

package localstack_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/debatch/debatch/internal/backend/aws/bucket"
	"github.com/debatch/debatch/internal/connector/outbound"
)

func TestPorts_BucketCopiesByS3sChecksumAndNeverADamagedDocument(t *testing.T) {
	a := newAdapters(t)
	for _, size := range []int{10, 20 << 20} { // one PUT, and parts
		name, document, sum := fmt.Sprint("documents/", size), make([]byte, size), outbound.NewCRC32C()
		a.check(a.Objects.Put(t.Context(), name, func(w io.Writer) error {
			_, err := io.MultiWriter(w, sum).Write(document)
			return err
		}))
		reads := 0
		body := outbound.Body{Size: int64(size), CRC32C: sum.Sum32(), Address: a.Objects.Address(name)}
		body.Open = func(ctx context.Context) (io.ReadCloser, error) {
			reads++
			return a.Objects.Open(ctx, name)
		}
		publish := func(folder string) error {
			_, err := bucket.NewClient(a.cfg).Publish(t.Context(), bucket.Location{Bucket: a.names.Bucket, Key: folder + name}, body, "")
			return err
		}
		if err := publish("first/"); err != nil || reads > 0 {
			t.Errorf("%d bytes were read %d times: %v", size, reads, err)
		}
		document[size-1]++
		a.put(name, string(document))
		if err := publish("second/"); !errors.Is(err, outbound.ErrDamaged) {
			t.Errorf("%d damaged bytes gave %v", size, err)
		}
	}
}
