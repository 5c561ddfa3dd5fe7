package chunk

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/debatch/debatch/internal/format/record"
	"github.com/debatch/debatch/internal/split/wire"
	"github.com/debatch/debatch/internal/ui/sample"
)

func sampleFile(t tester, options sample.Options) string {
	var b strings.Builder
	if err := sample.Write(&b, options); err != nil {
		t.Fatalf("sample: %v", err)
	}
	return b.String()
}

func TestShard_BadFileLeavesNoManifest(t *testing.T) {
	file := strings.TrimSuffix(interleaved(100, 3), "</Batch>")
	f := newFixture(200, 4)
	_, done, err := f.Shard(t.Context(), source(file), int64(len(file)), byKey, 0, Pace{})
	if _, ok := errors.AsType[*record.Error](err); !ok || done {
		t.Fatalf("done %v, error %v, want a fault in the file", done, err)
	}
	if _, err := f.Entries(t.Context(), 0, 1); !errors.Is(err, ErrMissing) {
		t.Errorf("Entries gave %v, want ErrMissing", err)
	}
}

func TestShard_SavesNothingPastAFailedRequest(t *testing.T) {
	file, broken := interleaved(100, 3), errors.New("table is down")
	for _, width := range []int{1, 4} {
		for failing := int32(1); failing <= 6; failing++ {
			f := newFixture(200, width)
			var calls atomic.Int32
			f.Table = watchedTable{f.table, func(context.Context, int) error {
				if calls.Add(1) == failing {
					return broken
				}
				return nil
			}}
			from := 0
			pace := Pace{
				Due:   func(p record.Progress) bool { return p.Checkpoint%3 == 0 },
				Saved: func(p record.Progress) (bool, error) { from = p.Checkpoint; return false, nil },
			}
			if _, done, err := f.Shard(t.Context(), source(file), int64(len(file)), byKey, 0, pace); done || !errors.Is(err, broken) {
				t.Fatalf("width %d, request %d: done %v, error %v", width, failing, done, err)
			}
			if _, done, err := f.Shard(t.Context(), source(file), int64(len(file)), byKey, from, Pace{}); !done || err != nil {
				t.Fatalf("width %d, request %d, second try: done %v, error %v", width, failing, done, err)
			}
			if _, err := f.assemble(t.Context(), 0, 1, 2); err != nil {
				t.Errorf("width %d, request %d: %v", width, failing, err)
			}
		}
	}
}

func TestShard_StartsOverIfItsCheckpointIsGone(t *testing.T) {
	file := interleaved(100, 3)
	f, whole := newFixture(200, 1), newFixture(200, 1)
	whole.shardWhole(t, file, byKey)
	pace := Pace{Due: func(p record.Progress) bool {
		if p.Checkpoint <= 5 {
			t.Errorf("checkpoint %d was offered after 5", p.Checkpoint)
		}
		return true
	}}
	if _, done, err := f.Shard(t.Context(), source(file), int64(len(file)), byKey, 5, pace); !done || err != nil {
		t.Fatalf("done %v, error %v", done, err)
	}
	if !maps.Equal(f.stored(t), whole.stored(t)) {
		t.Error("it stored other items than a reading from the start")
	}
}

func (f fixture) replace(t *testing.T, name string, content []byte) {
	t.Helper()
	if err := f.objects.Put(t.Context(), name, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	}); err != nil {
		t.Fatal(err)
	}
}

// damages returns an object cut short at each byte, and with each byte changed.
func (f fixture) damages(t *testing.T, name string) (all [][]byte) {
	t.Helper()
	body, err := f.objects.Open(t.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	defer body.Close()
	good, _ := io.ReadAll(body)
	for i := range good {
		changed := slices.Clone(good)
		changed[i] ^= 3
		all = append(all, good[:i], changed)
	}
	return all
}

func TestShard_RefusesACheckpointOfALaterFormat(t *testing.T) {
	f := newFixture(200, 1)
	f.replace(t, f.checkpointName(5), binary.LittleEndian.AppendUint32([]byte{4}, crc32.Checksum([]byte{4}, wire.Castagnoli)))
	if _, _, err := f.Shard(t.Context(), source("<R/>"), 4, byKey, 5, Pace{}); err == nil || !strings.Contains(err.Error(), "format 4") {
		t.Errorf("got %v", err)
	}
}

func TestShard_StartsAgainAfterADamagedCheckpoint(t *testing.T) {
	f, file := newFixture(200, 1), interleaved(20, 3)
	want := newFixture(200, 1).shardWhole(t, file, byKey)
	stop := Pace{Due: func(record.Progress) bool { return true }, Saved: func(record.Progress) (bool, error) { return true, nil }}
	stopped, _, err := f.Shard(t.Context(), source(file), int64(len(file)), byKey, 0, stop)
	if err != nil {
		t.Fatal(err)
	}
	for _, damaged := range f.damages(t, f.checkpointName(stopped.Checkpoint)) {
		f.replace(t, f.checkpointName(stopped.Checkpoint), damaged)
		got, _, err := f.Shard(t.Context(), source(file), int64(len(file)), byKey, stopped.Checkpoint, Pace{})
		if got.Checkpoint = 0; err != nil || got.Progress != want.Progress {
			t.Fatalf("from %q: %+v, error %v, want %+v", damaged, got, err, want)
		}
	}
}

func TestEntries_ADamagedManifestIsMissing(t *testing.T) {
	f := newFixture(200, 1)
	f.shardWhole(t, interleaved(20, 3), byKey)
	for _, damaged := range f.damages(t, f.pageName(0)) {
		f.replace(t, f.pageName(0), damaged)
		if _, err := f.Entries(t.Context(), 0, 3); !errors.Is(err, ErrMissing) {
			t.Fatalf("from %q: error %v", damaged, err)
		}
	}
}

func TestShard_FillsItsWidthAndStopsWhenCancelled(t *testing.T) {
	const width = 5
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	f := newFixture(200, width)
	var started, ended atomic.Int32
	f.Table = watchedTable{f.table, func(ctx context.Context, _ int) error {
		defer ended.Add(1)
		if started.Add(1) == width {
			cancel()
		}
		<-ctx.Done()
		return ctx.Err()
	}}
	file := interleaved(1000, 3)
	if _, _, err := f.Shard(ctx, source(file), int64(len(file)), byKey, 0, Pace{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want cancellation", err)
	}
	if started.Load() != width || ended.Load() != width {
		t.Errorf("%d requests started and %d ended, want %d", started.Load(), ended.Load(), width)
	}
}

type watchedReader struct {
	io.Reader
	before func()
}

func (w watchedReader) Read(p []byte) (int, error) {
	w.before()
	return w.Reader.Read(p)
}

func TestWidthOne_StaysOnTheCallersGoroutine(t *testing.T) {
	check := func() {
		stack := make([]byte, 16<<10)
		if stack = stack[:runtime.Stack(stack, false)]; !strings.Contains(string(stack), "testing.tRunner") {
			t.Errorf("called on another goroutine:\n%s", stack)
		}
	}
	f := newFixture(200, 1)
	f.Table = watchedTable{f.table, func(context.Context, int) error { check(); return nil }}
	file := interleaved(50, 3)
	src := record.Source{Open: func(offset int64) (io.ReadCloser, error) {
		return io.NopCloser(watchedReader{strings.NewReader(file[offset:]), check}), nil
	}}
	if _, _, err := f.Shard(t.Context(), src, int64(len(file)), byKey, 0, Pace{}); err != nil {
		t.Fatal(err)
	}
	next := 0
	err := f.Assemble(t.Context(), upTo(3), func(e Entry, write func(io.Writer) error) error {
		if check(); e.Ordinal != next {
			t.Errorf("message %d came in place %d", e.Ordinal, next)
		}
		next++
		return write(io.Discard)
	})
	if err != nil || next != 3 {
		t.Errorf("%d messages, error %v", next, err)
	}
}

func TestShard_PacksTinyMessagesAndReportsProgress(t *testing.T) {
	const orders = 3000
	file := sampleFile(t, sample.Options{Scale: 0.01, Orders: orders})
	f := newFixture(1<<20, 4)
	var reports []record.Progress
	result, _, err := f.Shard(t.Context(), source(file), int64(len(file)), bySample, 0, Pace{Read: func(p record.Progress) { reports = append(reports, p) }})
	if err != nil || result.Messages != orders || result.SHA256 != "" {
		t.Fatalf("got %+v, error %v", result, err)
	}
	if items, units := len(f.table.Items()), f.writeUnits(); items > orders/10 || units > orders/3 {
		t.Errorf("%d orders took %d items and %d write units", orders, items, units)
	}
	if len(reports) != 2 || reports[0].Records == 0 || reports[1].Bytes <= reports[0].Bytes {
		t.Errorf("reports for %d bytes: %+v", len(file), reports)
	}
}
