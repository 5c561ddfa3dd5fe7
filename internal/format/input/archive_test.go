package input

import (
	"archive/zip"
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/debatch/debatch/internal/format/record"
	"github.com/debatch/debatch/internal/testkit/inputtest"
)

func wantFault(t *testing.T, err error, want string) {
	t.Helper()
	if fault, ok := errors.AsType[*record.Error](err); !ok || !strings.Contains(fault.Cause, want) {
		t.Errorf("got %v, want a fault with %q", err, want)
	}
}

// withLink is an archive of in/a.csv and a link, in/latest.csv.
func withLink(target string) string {
	var b strings.Builder
	archive := zip.NewWriter(&b)
	w, _ := archive.Create("in/a.csv")
	_, _ = io.WriteString(w, "1")
	link := &zip.FileHeader{Name: "in/latest.csv"}
	link.SetMode(fs.ModeSymlink)
	w, _ = archive.CreateHeader(link)
	_, _ = io.WriteString(w, target)
	_ = archive.Close()
	return b.String()
}

// unlist takes one of the two files of an archive out of its directory.
func unlist(archive string, index int) string {
	first, second, end := strings.Index(archive, directoryMagic), strings.LastIndex(archive, directoryMagic), strings.LastIndex(archive, emptyZipMagic)
	kept := []string{archive[second:end], archive[first:second]}[index]
	tail := []byte(archive[end:])
	tail[8], tail[10], tail[12] = 1, 1, byte(len(kept))
	return archive[:first] + kept + string(tail)
}

func TestNoPartOfAnArchiveVanishes(t *testing.T) {
	one, two := inputtest.Zip("a.csv", "1"), inputtest.Zip("b.csv", "2", "c.csv", "3")
	for name, c := range map[string]struct{ archive, fault string }{
		"two archives":             {one + two, "does not list"},
		"two of one layout":        {one + inputtest.Zip("b.csv", "2"), "does not list"},
		"an empty one first":       {inputtest.Zip() + one, "does not list"},
		"an empty one last":        {one + inputtest.Zip(), "does not list"},
		"text after it":            {one + "b,2\n", "does not list"},
		"much text after it":       {one + strings.Repeat("b,2\n", 20000), "followed by other data"},
		"text before it":           {"b,2\n" + one, "other data before it"},
		"first file not listed":    {unlist(two, 0), "does not list"},
		"last file not listed":     {unlist(two, 1), "does not list"},
		"a link to a missing file": {withLink("../b.csv"), "only as a link"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := unzipAll(c.archive)
			wantFault(t, err, c.fault)
		})
	}
}

func TestWhatAnArchiveDelivers(t *testing.T) {
	named := func(name, of, unicode string) string {
		field := binary.LittleEndian.AppendUint32([]byte{0x75, 0x70, byte(5 + len(unicode)), 0, 1}, crc32.ChecksumIEEE([]byte(of)))
		return packed(zip.FileHeader{Name: name, Extra: append(field, unicode...)})
	}
	for name, c := range map[string]struct{ archive, want string }{
		"padding":               {inputtest.Zip("a", "1") + "\r\n\x00\x00", "a=1"},
		"a link to its own":     {withLink("a.csv"), "in/a.csv=1"},
		"data under a ._ name":  {inputtest.Zip("._a", "1", "._b", appleDoubleMagic+"x", "__MACOSX/c", "2"), "._a=1 __MACOSX/c=2"},
		"numbers by value":      {inputtest.Zip("10.xml", "", "B", "", "a", "", "2.xml", "", "01.xml", ""), "01.xml= 2.xml= 10.xml= a= B="},
		"a Unicode path":        {named("??.csv", "??.csv", "注文.csv"), "注文.csv="},
		"a stale Unicode path":  {named("new.csv", "old.csv", "öld.csv"), "new.csv="},
		"Western Europe's page": {inputtest.Zip("S\x9bborg \xb7.csv", ""), "Søborg À.csv="},
	} {
		if got, err := unzipAll(c.archive); err != nil || strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestAnArchiveThatWasBegunKeepsItsFiles(t *testing.T) {
	archive := inputtest.Zip("2", "", "10", "", "._a", "1", "S\x9b", "") + "more"
	entries, err := LegacyEntries(fileOf(archive), int64(len(archive)))
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	if err != nil || !slices.Equal(names, []string{"10", "2", "S¢"}) {
		t.Errorf("got %q, %v", names, err)
	}
}

// 7-Zip packed the fixture. Its text repeats from 63,000 bytes back, which Deflate cannot reach.
func TestDeflate64(t *testing.T) {
	archive, err := os.ReadFile("testdata/deflate64.zip")
	if err != nil {
		t.Fatal(err)
	}
	letters := func(x uint32) string {
		text := make([]byte, 3000)
		for i := range text {
			x = x*1103515245 + 12345
			text[i] = "abcdefgh"[x>>29]
		}
		return string(text)
	}
	want := "far.txt=" + strings.Repeat(letters(1)+strings.Repeat("-", 37000)+letters(2)+strings.Repeat("=", 20000), 6)
	if got, err := unzipAll(string(archive)); err != nil || !slices.Equal(got, []string{want}) {
		t.Fatalf("the text differs: %v", err)
	}
	for i := 40; i < len(archive)-200; i += 13 {
		damaged := slices.Clone(archive)
		damaged[i] ^= 0x10
		if got, err := unzipAll(string(damaged)); err != nil {
			wantFault(t, err, "damaged")
		} else if got[0] != want {
			t.Errorf("damage at byte %d changes the text", i)
		}
	}
}

func TestDeflate64StoredBlockAndLongestMatch(t *testing.T) {
	// A stored "a", then a fixed block: code 285 with all 16 bits set, at distance 1.
	stream := []byte{0, 1, 0, 0xfe, 0xff, 'a', 0x1b, 0xfd, 0xff, 0x07, 0}
	got, err := io.ReadAll(&deflate64Reader{in: bufio.NewReader(bytes.NewReader(stream))})
	if err != nil || string(got) != strings.Repeat("a", 1+65538) {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
}

func TestGzipExpansionLimit(t *testing.T) {
	mib := inputtest.Gzip(strings.Repeat("a", 1<<20))
	past := strings.Repeat(mib, 102)
	size := func(unpack func(record.Source) (record.Source, error), archive string) (int64, error) {
		src, err := unpack(fileOf(archive))
		if err != nil {
			return 0, err
		}
		return measure(src, math.MaxInt64)
	}
	_, err := size(Unpack, past)
	wantFault(t, err, "200 times")
	_, err = unpack(fileOf(past), 101<<20)
	wantFault(t, err, "200 times")
	half := past[:len(past)/2]
	_, err = unzipAll(inputtest.Zip("a.gz", half, "b.gz", half))
	wantFault(t, err, "200 times")

	if n, err := size(Unpack, past+strings.Repeat("\x00", 1<<20)); n != 102<<20 || err != nil {
		t.Errorf("a file of which only the start expands too far gives %d, %v", n, err)
	}
	if n, err := size(LegacyUnpack, past); n != 102<<20 || err != nil {
		t.Errorf("a file that was begun with no limit gives %d, %v", n, err)
	}
}
