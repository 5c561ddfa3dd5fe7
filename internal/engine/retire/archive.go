package retire

import (
	"context"
	"slices"

	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
	"github.com/debatch/debatch/internal/engine/task"
)

// An archive outlasts the batches that were made of it, since their upload may go when it expires.
// One of them may stay for years, so the archive waits in no lane, and that batch wakes it.

// awaitFiles reports whether any batch that was made of an archive is left. If so, it has the
// archive wait for the last of them, which is mostly the last to expire.
func (s Stage) awaitFiles(ctx context.Context, ch *task.Change, archive *state.Batch) (bool, error) {
	files := state.EntryIDs(archive.ID, archive.Files)
	slices.Reverse(files)
	for ids := range slices.Chunk(files, messagesPerRead) {
		batches, err := store.GetEach(ctx, s.Table, ids, store.Batch)
		if err != nil {
			return false, err
		}
		if i := slices.IndexFunc(batches, (*state.Batch).Exists); i >= 0 { // rule: an archive outlasts its files
			batches[i].HoldsArchive = true
			archive.Unschedule()
			ch.Put(batches[i], archive)
			return true, nil
		}
	}
	return false, nil
}

// wakeArchive is part of the change that deletes a batch.
func (s Stage) wakeArchive(ctx context.Context, ch *task.Change, file *state.Batch) error {
	if !file.HoldsArchive {
		return nil
	}
	archive, err := store.Batch(file.Archive).Get(ctx, s.Table)
	if err != nil || !archive.Exists() {
		return err
	}
	if archive.Lane == "" && !archive.Closed.IsZero() {
		archive.Schedule(state.LaneExpiry, ch.Now)
	}
	ch.Confirm(archive) // the write that took it out of its lane may not show yet
	return nil
}
