package input

import (
	"archive/zip"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"github.com/debatch/debatch/internal/format/record"
)

// LegacyUnpack is Unpack for a file that was begun before revision 3, when gzip had no limit.
func LegacyUnpack(src record.Source) (record.Source, error) { return unpackWith(src, gunzip) }

// LegacyEntries is Entries for an archive that was begun before revision 3. Some of its files may
// be batches already, so it must list the same ones, by the same names and in the same order.
func LegacyEntries(src record.Source, size int64) ([]record.Entry, error) {
	return listArchive(src, size, func(archive *seeker, files []*zip.File) ([]record.Entry, error) {
		name := func(file *zip.File) string { return decodeName(file.Name, charmap.CodePage437) }
		files = slices.DeleteFunc(files, func(file *zip.File) bool {
			name := name(file)
			return strings.HasSuffix(name, "/") || file.Mode()&(fs.ModeDir|fs.ModeSymlink) != 0 ||
				inMacFolder(name) || strings.HasPrefix(path.Base(name), "._") || isSystemFile(name)
		})
		if err := checkLimits(files, size); err != nil {
			return nil, err
		}
		var entries []record.Entry
		for _, file := range files {
			entry, err := locate(file, size)
			if entry.Name = name(file); err == nil && len(files) > 1 {
				err = drain(archive.open(entry))
			}
			if err != nil {
				return nil, err
			}
			entries = append(entries, entry)
		}
		slices.SortStableFunc(entries, func(a, b record.Entry) int { return strings.Compare(a.Name, b.Name) })
		return entries, checkCount(len(entries))
	})
}
