package whole

import (
	"context"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/step/running"
)

func TestRead_WaitsOnlyForItsOwnStepAndNotOnItsOwnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		read := func(id string, size int, work time.Duration) (took time.Duration) {
			began := time.Now()
			ctx, stop := running.Start(t.Context(), id, time.Minute)
			defer stop()
			body := outbound.Body{Size: int64(size), Open: func(context.Context) (io.ReadCloser, error) {
				return io.NopCloser(strings.NewReader(strings.Repeat(" ", size))), nil
			}}
			if err := Read(ctx, body, func([]byte) error { time.Sleep(work); return ctx.Err() }); err != nil {
				t.Errorf("%s: %v", id, err)
			}
			return time.Since(began)
		}
		go read("slow", MaxBytes, 50*time.Second)
		synctest.Wait()
		if took := read("other", MaxBytes, 0); took != 0 {
			t.Errorf("another step waited %s", took)
		}
		if took := read("slow", 1, 50*time.Second); took != 100*time.Second {
			t.Errorf("the step's next message took %s, and should have waited its turn", took)
		}
	})
}
