package whole

import (
	"context"
	"runtime"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/debatch/debatch/internal/step/running"
)

// smallBytes is the size up to which a document never waits for another step's.
const smallBytes = 1 << 20

// These count the bytes of the documents that this process holds as trees.
var (
	// rooms has MaxBytes for each step, by its running.ID.
	rooms sync.Map
	// large is for all the steps' larger documents. No one step can take more than half.
	large = semaphore.NewWeighted(2 * MaxBytes)
)

// reserve waits until a step may work on a document.
func reserve(ctx context.Context, size int64) (release func(), err error) {
	stored, _ := rooms.LoadOrStore(running.ID(ctx), semaphore.NewWeighted(MaxBytes))
	room := stored.(*semaphore.Weighted)
	// The least share keeps a backlog of slow documents from crowding all else off the processors.
	share := max(size, MaxBytes/int64(2*runtime.GOMAXPROCS(0)))
	if err := room.Acquire(ctx, share); err != nil {
		return nil, err
	}
	if size <= smallBytes {
		return func() { room.Release(share) }, nil
	}
	if err := large.Acquire(ctx, size); err != nil {
		room.Release(share)
		return nil, err
	}
	return func() {
		large.Release(size)
		room.Release(share)
	}, nil
}
