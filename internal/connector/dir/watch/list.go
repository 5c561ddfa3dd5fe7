package watch

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/debatch/debatch/internal/connector/spec"
	"github.com/debatch/debatch/internal/flow"
)

// file is a file as it has been seen since some time.
type file struct {
	fs.FileInfo
	arrival
	// path is within the folder: its name, or that name in the holding folder.
	path  string
	flow  *flow.Flow
	since time.Time
	// scratch means that it is not taken under this name, but may be about to get one of the flow's.
	scratch bool
	// open means that it had a writer when it was last checked.
	open bool
	// taken and sha256 are set once it is known to be a batch, and grown if only its start is.
	taken  *spec.Note
	sha256 string
	grown  bool
	// fault is why it could not be taken or removed, which is tried again at retry.
	fault error
	retry time.Time
}

// arrival is what stays the same while a file is written.
type arrival struct {
	// listing is the number of the first that had the file, at the time arrived.
	listing int
	arrived time.Time
	// born is when it was created or, where that is not stored, modified. begun is the earlier of
	// the two. A file may bring its times along, so they only order those that were found together.
	born, begun time.Time
	// logged means that the log has told of its writer.
	logged bool
}

func (f *file) held() bool { return f.path != f.Name() }

func unchanged(a, b fs.FileInfo) bool {
	return a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && os.SameFile(a, b)
}

// owner returns the first of the flows that matches a name, or nil if that one is another watcher's.
func (w *watcher) owner(flows []*flow.Flow, name string) *flow.Flow {
	i := slices.IndexFunc(flows, func(f *flow.Flow) bool { return f.From.Matches(name) })
	if i < 0 || flows[i].From.Target != w.dir {
		return nil
	}
	return flows[i]
}

// list returns the flows' files, in the order in which they were begun.
func (w *watcher) list(root *os.Root) ([]*file, error) {
	self, err := root.Stat(".")
	if err != nil {
		return nil, err
	}
	w.folders.found.Store(w.dir, self)
	w.listings++
	flows, found := w.flows(true), map[string]*file{}
	for folders := []string{"."}; len(folders) > 0; folders = folders[1:] {
		entries, err := fs.ReadDir(root.FS(), folders[0])
		if err != nil && (folders[0] != holding || !errors.Is(err, fs.ErrNotExist)) {
			return nil, err
		}
		for _, entry := range entries {
			at := path.Join(folders[0], entry.Name())
			if at == holding && entry.IsDir() {
				folders = append(folders, at)
			}
			owner := w.owner(flows, entry.Name())
			scratch := owner == nil && folders[0] == "." && isUnfinished(at)
			if scratch {
				owner = w.owner(flows, strings.TrimSuffix(at, path.Ext(at)))
			}
			if owner == nil || strings.HasPrefix(entry.Name(), ".") || !entry.Type().IsRegular() {
				continue
			}
			info, err := root.Lstat(at)
			if before := w.files[at]; errors.Is(err, fs.ErrNotExist) && before != nil && before.taken == nil {
				before.since, found[at] = time.Now(), before // the next listing may have it under another name
			}
			if errors.Is(err, fs.ErrNotExist) || err == nil && markedHidden(info) {
				continue
			}
			if err != nil {
				return nil, err
			}
			f := w.see(at, info)
			f.flow, f.scratch, found[at] = owner, scratch, f
		}
	}
	w.followRenames(found)
	w.files = found
	w.backdateMissed()
	return slices.SortedFunc(maps.Values(found), func(a, b *file) int {
		return cmp.Or(cmp.Compare(a.listing, b.listing), a.begun.Compare(b.begun), cmp.Compare(a.path, b.path))
	}), nil
}

// see returns what is known of a file that has just been listed.
func (w *watcher) see(at string, info fs.FileInfo) *file {
	before := w.files[at]
	if before != nil && unchanged(before.FileInfo, info) {
		return before
	}
	f := &file{FileInfo: info, path: at, since: time.Now()}
	if before != nil && before.taken == nil && os.SameFile(before.FileInfo, info) {
		f.arrival = before.arrival
		return f
	}
	f.arrival = arrival{listing: w.listings, arrived: f.since, born: info.ModTime(), begun: info.ModTime()}
	if born := birthTime(filepath.Join(w.dir, at), info); born.Unix() > 0 {
		f.born = born
	}
	if f.born.Before(f.begun) {
		f.begun = f.born
	}
	return f
}

// followRenames gives each file that has been renamed since the previous listing its turn back.
func (w *watcher) followRenames(found map[string]*file) {
	for at, before := range w.files {
		if now := found[at]; before.taken != nil || now != nil && now.listing == before.listing {
			continue
		}
		for _, f := range found {
			// A new file may have the inode of one that was removed, but not its time of birth.
			if f.listing == w.listings && os.SameFile(before.FileInfo, f.FileInfo) &&
				(f.born.Equal(before.born) || birthTime(filepath.Join(w.dir, f.path), f.FileInfo).Unix() <= 0) {
				f.listing, f.born, f.begun = before.listing, before.born, before.begun
			}
		}
	}
}

// isUnfinished reports whether a name has an ending that senders use until a file is whole, as .part is.
func isUnfinished(name string) bool {
	ending := strings.ToLower(path.Ext(name))
	return !flow.Source{}.Matches("name"+ending) && !slices.Contains([]string{".lock", ".lck", ".swp"}, ending)
}

// backdateMissed allows for a listing that, while files arrive, misses one and has the next. A new
// file that is older than one of the previous listing's counts as found with them.
func (w *watcher) backdateMissed() {
	var latest time.Time
	for _, f := range w.files {
		if f.listing == w.listings-1 && f.born.After(latest) {
			latest = f.born
		}
	}
	for _, f := range w.files {
		if f.listing == w.listings && !f.born.After(latest) {
			f.listing--
		}
	}
}
