package chunk

import (
	"context"
	"fmt"

	"github.com/debatch/debatch/internal/engine/port"
)

// These sizes are of uncompressed text, so what each chunk holds does not depend on the
// compressor. They are part of the stored format: a file that is sharded again must give
// the chunks that its manifest lists.
const (
	chunkVersion = 1
	// An object of version 1 has no checksum, and its entries have no fields. Those of version 2 have no spread.
	objectVersion = 3

	// chunkBytes keeps a chunk within an item even if it does not compress.
	chunkBytes = 256 << 10
	// packBytes is the most that several messages share in one chunk. A reader of one
	// decompresses them all, so it is small.
	packBytes = 32 << 10
	// pageMessages is the number of entries in a page of the manifest.
	pageMessages = 1024
)

// span locates a segment's text for the messages from first to last, both included:
// one chunk that they share, or several chunks of one message. All are in one page.
type span struct {
	segment     int
	first, last int
	chunks      int
}

// chunkKey gives each chunk a partition of its own, so that neither a big message nor
// a segment is held to one partition's rate.
func (s Set) chunkKey(at span, part int) port.Key {
	return port.Key{Partition: fmt.Sprintf("%s%d/%d/%d", s.chunkPrefix(), at.segment, at.first, part), Sort: "chunk"}
}

func (s Set) chunkPrefix() string { return "chunk/" + s.Name + "/" }

func (s Set) checkpointName(n int) string { return fmt.Sprintf("work/%s/checkpoint-%d", s.Name, n) }

func (s Set) pageName(n int) string { return fmt.Sprintf("work/%s/manifest-%d", s.Name, n) }

func (s Set) setAsideName(n int) string {
	return fmt.Sprintf("documents/%s/set-aside-%d.jsonl", s.Name, n)
}

// Evict says that the chunks are no longer needed.
func (s Set) Evict(ctx context.Context) error { return s.Table.Evict(ctx, s.chunkPrefix()) }
