package sim

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/testkit/inputtest"
)

// zipSome puts up to three files that follow each other into a zip archive, which is uploaded
// in the first one's time.
func zipSome(random *rand.Rand, files []*file) {
	files = files[random.IntN(len(files)):]
	files = files[:min(1+random.IntN(3), len(files))]
	// The name varies, or its files' ids would always sort in one way, which might be the right one.
	name := fmt.Sprintf("archive-%d.zip", files[0].number)
	archive := &file{flow: flowName, name: name, delay: files[0].delay, holds: files}
	for _, f := range files {
		f.archive, f.fate = archive, kept
	}
}

// zipped has the files against the order of their names.
func zipped(files []*file) []byte {
	var entries []string
	for _, f := range slices.Backward(files) {
		entries = append(entries, "in/"+f.name, string(f.content()))
	}
	return []byte(inputtest.Zip(entries...))
}

// upload is what the sender hands in: the file's archive, or else the file itself.
func (f *file) upload() *file { return cmp.Or(f.archive, f) }

// nameEntries tells the files of an archive that has just been uploaded what their batches are.
func (s *sim) nameEntries(archive *file) {
	for i, f := range archive.holds {
		f.batch, f.uploaded = state.EntryID(archive.batch, i), archive.uploaded
		if len(archive.holds) == 1 {
			f.batch = archive.batch
		}
		s.byBatch[f.batch] = f
	}
}

// abandoned reports whether a file has no batch for a good reason: its archive was skipped, or had no flow.
func (s *sim) abandoned(f *file) bool {
	archive := s.seen.batches[f.upload().batch]
	return s.seen.batches[f.batch] == nil && archive != nil &&
		(archive.State == state.BatchSkipped || archive.State == state.BatchRejected && archive.Rules == nil)
}

// checkRelease checks that no batch still needs an upload that the engine lets go of.
func (s *sim) checkRelease(upload *file) {
	for _, f := range upload.holds {
		if b := s.seen.batches[f.batch]; b != nil && b.Closed.IsZero() {
			s.fail("%s is released while %s is %s", upload.name, f.name, b.State)
		} else if b != nil {
			s.checkDismissed(b)
		}
	}
}
