package input

import (
	"archive/zip"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/debatch/debatch/internal/format/record"
	"github.com/debatch/debatch/internal/testkit/inputtest"
)

// packed is an archive of files that are stored as they are, whatever their headers say.
func packed(headers ...zip.FileHeader) string {
	var b strings.Builder
	archive := zip.NewWriter(&b)
	for _, header := range headers {
		_, _ = archive.CreateRaw(&header)
	}
	_ = archive.Close()
	return b.String()
}

func fileOf(text string) record.Source {
	return record.Source{Open: func(offset int64) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(text[min(offset, int64(len(text))):])), nil
	}}
}

// unzipAll lists each file as name=content.
func unzipAll(archive string) (files []string, err error) {
	entries, err := Entries(fileOf(archive), int64(len(archive)))
	for _, entry := range entries {
		content, err := Head(Unzip(fileOf(archive), entry), math.MaxInt)
		if err != nil {
			return nil, err
		}
		files = append(files, entry.Name+"="+string(content))
	}
	return files, err
}

func TestEntriesAreFilesInNameOrder(t *testing.T) {
	got, err := unzipAll(inputtest.Zip("b.csv", "2", "in/", "", `in\c.csv`, "3", "../a.csv", "1", "M\x81ller.csv", "", "__MACOSX/._b.csv", "x", "in/.DS_Store", "x"))
	if want := []string{"../a.csv=1", "b.csv=2", "in/c.csv=3", "Müller.csv="}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	if got, err := unzipAll("PK,name\n"); got != nil || err != nil {
		t.Errorf("a table gives %q, %v", got, err)
	}
}

func TestArchivesThatAreRefused(t *testing.T) {
	whole := inputtest.Zip("a.csv", "1", "b.csv", "2")
	for want, archive := range map[string]string{
		"holds no file":       inputtest.Zip("in/", ""),
		"cut short":           whole[:len(whole)-30],
		"encrypted":           packed(zip.FileHeader{Name: "a", Flags: 1}),
		"method 14":           packed(zip.FileHeader{Name: "a", Method: 14}),
		"200 times":           packed(zip.FileHeader{Name: "a", UncompressedSize64: 1 << 30}),
		"limit is 16 GiB":     packed(zip.FileHeader{Name: "a", UncompressedSize64: math.MaxUint64}),
		"damaged, at \"a\"":   packed(zip.FileHeader{Name: "a", UncompressedSize64: 1}),
		"limit is 10000":      packed(slices.Repeat([]zip.FileHeader{{Name: "a"}}, MaxEntries+1)...),
		"too many entries":    packed(slices.Repeat([]zip.FileHeader{{Name: strings.Repeat("a", 1000)}}, 9000)...),
		"longer than the lim": packed(zip.FileHeader{Name: strings.Repeat("a", 2000)}),
		"save the sheet":      inputtest.Zip("[Content_Types].xml", "", "xl/worksheets/sheet1.xml", ""),
	} {
		_, err := unzipAll(archive)
		if fault, ok := errors.AsType[*record.Error](err); !ok || !strings.Contains(fault.Cause, want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestNoDamageChangesWhatAnArchiveHolds(t *testing.T) {
	text := strings.Repeat("order,item\n", 20)
	archive := inputtest.Zip("a", text)
	for i := len(zipMagic); i < len(archive); i++ {
		damaged := []byte(archive)
		damaged[i] ^= 0x04
		files, err := unzipAll(string(damaged))
		if _, refused := errors.AsType[*record.Error](err); !refused && (len(files) != 1 || !strings.HasSuffix(files[0], "="+text)) {
			t.Errorf("damage at byte %d gives %q, %v", i, files, err)
		}
	}
}

func TestFailureToReadAnArchiveIsNoFaultInIt(t *testing.T) {
	archive, outage := inputtest.Zip("a", "1", "b", "2"), errors.New("outage")
	for good := 0; ; good++ {
		opened := 0
		_, err := Entries(record.Source{Open: func(offset int64) (io.ReadCloser, error) {
			if opened++; opened > good {
				return io.NopCloser(iotest.ErrReader(outage)), nil
			}
			return fileOf(archive).Open(offset)
		}}, int64(len(archive)))
		if opened <= good && err == nil {
			return
		}
		if !errors.Is(err, outage) {
			t.Fatalf("after %d good streams: %v", good, err)
		}
	}
}
