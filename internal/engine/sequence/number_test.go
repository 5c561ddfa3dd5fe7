package sequence_test

import (
	"strings"
	"testing"
	"time"

	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/testkit/enginetest"
)

// The worker stops at its first read of a message, and goes on after others have done its work.
func TestFrozenWorkerDoesNotNumberAnExpiredMessageAgain(t *testing.T) {
	for _, options := range []string{"", ", end: {count: 1}"} {
		e := enginetest.New(t, enginetest.ByKey+", keep: 1h"+options)
		e.Table.BeforeGet = func(key port.Key) {
			if strings.HasPrefix(key.Partition, "message/") {
				e.Table.BeforeGet = nil
				e.Wait(time.Hour)     // the sweep has it delivered
				e.Wait(2 * time.Hour) // and removed
			}
		}
		id := e.Upload(enginetest.Records("a"))
		e.Upload(enginetest.Records("a"))
		if b := e.Batch(id); b.State != state.BatchExpired || len(e.Accepted) != 2 {
			t.Errorf("with %q the first batch is %s, and the calls are %+v", options, b.State, e.Accepted)
		}
	}
}
