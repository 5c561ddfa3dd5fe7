package input

import (
	"archive/zip"
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/debatch/debatch/internal/format/record"
)

// The limits of an archive.
const (
	MaxEntries = 10_000
	// Zip and gzip may unpack to freeBytes, or else to maxExpansion times their own size.
	freeBytes, maxExpansion = 100 << 20, 200
	// maxUnpackedBytes lets one task check all of a zip archive.
	maxUnpackedBytes = 16 << 30
	// maxDirectoryBytes bounds the memory that an archive's list of names takes.
	maxDirectoryBytes = 8 << 20
	maxNameBytes      = 1024
)

// expansionLimit is the most that an archive of some size may unpack to.
func expansionLimit(size int64) int64 { return max(freeBytes, maxExpansion*size) }

const methodDeflate64 = 9

// Entries lists the files of a zip archive of the given size, in the order of their names.
// It returns nil for any other file. Several files are read to their ends first, so that nothing
// comes of a damaged archive. A fault in the archive is a *record.Error.
func Entries(src record.Source, size int64) ([]record.Entry, error) {
	return listArchive(src, size, func(archive *seeker, files []*zip.File) ([]record.Entry, error) {
		return (&lister{archive: archive, size: size}).list(files)
	})
}

// listArchive gives list all that the directory holds, if src is a zip archive.
func listArchive(src record.Source, size int64, list func(*seeker, []*zip.File) ([]record.Entry, error)) (entries []record.Entry, err error) {
	head, err := Head(src, len(zipMagic))
	if err != nil {
		return nil, err
	}
	archive := &seeker{src: src, allowance: maxDirectoryBytes}
	defer archive.close()
	switch {
	case string(head) == zipMagic || string(head) == emptyZipMagic:
		var files []*zip.File
		if files, err = readDirectory(archive, size); err == nil {
			entries, err = list(archive, files)
		}
	case size > endOfArchiveSize && whyUnreadable(head) == "":
		err = checkNoPrefix(archive, size)
	}
	if err = cmp.Or(archive.failure, err); err != nil {
		return nil, err
	}
	return entries, nil
}

func readDirectory(archive *seeker, size int64) ([]*zip.File, error) {
	directory, err := zip.NewReader(archive, size)
	switch {
	case archive.allowance < 0:
		return nil, zipFault("has too many entries: the limit is %d files, so send several archives", MaxEntries)
	case err != nil && !errors.Is(err, zip.ErrInsecurePath):
		return nil, zipFault("is damaged, cut short, followed by other data or one part of several: send it again, whole")
	case slices.ContainsFunc(directory.File, marksDocument):
		return nil, &record.Error{Cause: "the file is a workbook or another office document, such as .xlsx or .ods: save the sheet as CSV"}
	}
	archive.allowance = math.MaxInt64
	return directory.File, nil
}

// lister finds the files that an archive delivers, and checks that it holds no other data.
type lister struct {
	archive  *seeker
	size     int64
	unpacked int64           // by the files so far, with gzip unpacked too
	names    map[string]bool // of all files and folders, but not links
	several  bool
}

func (l *lister) list(files []*zip.File) ([]record.Entry, error) {
	wanted := slices.DeleteFunc(slices.Clone(files), isExtra)
	if err := checkLimits(wanted, l.size); err != nil {
		return nil, err
	}
	if len(wanted) > 2*MaxEntries { // too many even if each has a ._ file
		return nil, checkCount(len(wanted))
	}
	l.several, l.names = len(wanted) > 1, map[string]bool{}
	type member struct {
		record.Entry
		file *zip.File
	}
	members := make([]member, len(files))
	for i, file := range files {
		entry, err := locate(file, l.size)
		if err != nil {
			return nil, err
		}
		members[i] = member{entry, file}
		if file.Mode()&fs.ModeSymlink == 0 {
			l.names[path.Clean(entry.Name)] = true
		}
	}

	// In the archive's own order, all of it is one read.
	slices.SortStableFunc(members, func(a, b member) int { return cmp.Compare(a.Offset, b.Offset) })
	var entries []record.Entry
	whole := layout{archive: l.archive, size: l.size}
	for _, m := range members {
		if err := whole.pass(m.Entry); err != nil {
			return nil, err
		}
		if isExtra(m.file) {
			continue
		}
		isData, err := l.examine(m.Entry, m.file.Mode())
		if err != nil {
			return nil, err
		}
		if isData {
			entries = append(entries, m.Entry)
		}
	}
	sortByName(entries)
	return entries, cmp.Or(whole.finish(files), checkCount(len(entries)))
}

// appleDoubleMagic starts the ._ file in which macOS keeps another's attributes.
const appleDoubleMagic = "\x00\x05\x16\x07"

// examine reports whether an entry is a file to deliver, as only its content can show.
func (l *lister) examine(entry record.Entry, mode fs.FileMode) (isData bool, err error) {
	content := bufio.NewReader(l.archive.open(entry))
	head, err := content.Peek(maxNameBytes)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return false, err
	case mode&fs.ModeSymlink != 0:
		if target := string(head); path.IsAbs(target) || !l.names[path.Join(path.Dir(entry.Name), target)] {
			return false, zipFault("holds %q only as a link to %.60q, which is not in it: pack the file itself", entry.Name, target)
		}
		return false, nil
	case strings.HasPrefix(path.Base(entry.Name), "._") && (len(head) == 0 || strings.HasPrefix(string(head), appleDoubleMagic)):
		return false, nil
	}
	size := entry.Size
	if IsGzip(head) {
		// Damaged gzip rejects only its own batch.
		room := min(expansionLimit(l.size), maxUnpackedBytes) - l.unpacked
		size, _ = io.CopyN(io.Discard, newGzipReader(content), room+1)
	}
	l.unpacked += size
	if err := checkExpansion(float64(l.unpacked), "at least ", l.size); err != nil || !l.several {
		return true, err
	}
	return true, drain(content)
}

func drain(r io.Reader) error {
	_, err := io.Copy(io.Discard, r)
	return err
}

// locate finds a file's data.
func locate(file *zip.File, size int64) (entry record.Entry, err error) {
	entry = record.Entry{
		Name: entryName(file), Deflated: file.Method == zip.Deflate, Deflate64: file.Method == methodDeflate64, CRC: file.CRC32,
		Packed: int64(min(file.CompressedSize64, math.MaxInt64)), Size: int64(min(file.UncompressedSize64, math.MaxInt64)),
	}
	if entry.Offset, err = file.DataOffset(); err != nil || entry.Offset < 0 || entry.Packed > size-entry.Offset {
		return entry, damagedEntry(entry)
	}
	return entry, nil
}

func checkCount(files int) error {
	switch {
	case files == 0:
		return zipFault("holds no file")
	case files > MaxEntries:
		return zipFault("holds %d files, and the limit is %d: send several archives", files, MaxEntries)
	}
	return nil
}

// checkLimits refuses what the directory alone shows to be unreadable.
func checkLimits(files []*zip.File, size int64) error {
	var unpacked float64 // a sum of stated sizes could overflow an integer
	for _, file := range files {
		const encrypted = 1
		switch name := entryName(file); {
		case len(name) > maxNameBytes:
			return zipFault("holds a name longer than the limit of %d bytes: %.60q", maxNameBytes, name)
		case file.Flags&encrypted != 0:
			return zipFault("is encrypted, at %q: send it with no password", name)
		case file.Method != zip.Store && file.Method != zip.Deflate && file.Method != methodDeflate64:
			return zipFault("packs %q by method %d, such as bzip2 or LZMA: pack it with Deflate, or use gzip", name, file.Method)
		}
		unpacked += float64(file.UncompressedSize64)
	}
	return checkExpansion(unpacked, "", size)
}

func checkExpansion(unpacked float64, atLeast string, size int64) error {
	switch mib := unpacked / (1 << 20); {
	case unpacked > maxUnpackedBytes:
		return zipFault("expands to %s%.0f MiB, and the limit is %d GiB: send its files unzipped", atLeast, mib, maxUnpackedBytes>>30)
	case unpacked > float64(expansionLimit(size)):
		return zipFault("expands to %s%.0f MiB, and the limit is %d times its own size: send its files unzipped", atLeast, mib, maxExpansion)
	}
	return nil
}

func zipFault(format string, args ...any) error {
	return &record.Error{Cause: "the zip archive " + fmt.Sprintf(format, args...)}
}

// marksDocument knows Office Open XML and OpenDocument, which are zip archives too.
func marksDocument(file *zip.File) bool {
	return file.Name == "[Content_Types].xml" || file.Name == "mimetype" || file.Name == "xl/workbook.xml"
}

// isExtra knows folders, and what macOS and Windows add to a folder unasked. A folder with content is a file.
func isExtra(file *zip.File) bool {
	name := entryName(file)
	return (strings.HasSuffix(name, "/") || file.Mode().IsDir()) && file.UncompressedSize64 == 0 ||
		inMacFolder(name) && strings.HasPrefix(path.Base(name), "._") || isSystemFile(name)
}

func inMacFolder(name string) bool { return slices.Contains(strings.Split(name, "/"), "__MACOSX") }

func isSystemFile(name string) bool {
	return slices.Contains([]string{".ds_store", "thumbs.db", "desktop.ini"}, strings.ToLower(path.Base(name)))
}
