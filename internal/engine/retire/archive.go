package retire

import (
	"context"
	"slices"

	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
	"github.com/debatch/debatch/internal/engine/task"
)

// An archive outlasts the batches that were made of it, since it is the one to release their upload.
// One of them may stay for years, so the archive waits in no lane, and that batch wakes it.

// awaitEntry reports whether any batch that was made of an archive is left. If so, it has the
// archive wait for the last of them, which is mostly the last to expire.
func (s Stage) awaitEntry(ctx context.Context, ch *task.Change, archive *state.Batch) (bool, error) {
	entries := state.EntryIDs(archive.ID, archive.Files)
	slices.Reverse(entries)
	for ids := range slices.Chunk(entries, messagesPerRead) {
		refs := make([]store.Ref[state.Batch], len(ids))
		for i, id := range ids {
			refs[i] = store.Batch(id)
		}
		batches, err := store.GetAll(ctx, s.Table, refs)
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
func (s Stage) wakeArchive(ctx context.Context, ch *task.Change, entry *state.Batch) error {
	if !entry.HoldsArchive {
		return nil
	}
	archive, err := store.Batch(entry.Archive).Get(ctx, s.Table)
	if err != nil || !archive.Exists() {
		return err
	}
	if archive.Lane == "" && !archive.Closed.IsZero() {
		archive.Schedule(state.LaneExpiry, ch.Now)
	}
	ch.Confirm(archive) // the write that took it out of its lane may not show yet
	return nil
}
