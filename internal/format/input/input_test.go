package input

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"

	"github.com/debatch/debatch/internal/format/record"
	"github.com/debatch/debatch/internal/testkit/inputtest"
)

func source(content string, wrap func(io.Reader) io.Reader) record.Source {
	return record.Source{Name: "test", Open: func(offset int64) (io.ReadCloser, error) {
		return io.NopCloser(wrap(strings.NewReader(content[offset:]))), nil
	}}
}

func asIs(r io.Reader) io.Reader { return r }

func read(src record.Source, enc encoding.Encoding, offset int64) (string, error) {
	r, err := Open(src, enc, offset)
	if err != nil {
		return "", err
	}
	defer r.Close()
	text, err := io.ReadAll(r)
	return string(text), err
}

func mustEncoding(t *testing.T, label string) encoding.Encoding {
	t.Helper()
	enc, err := Encoding(label)
	if err != nil {
		t.Fatal(err)
	}
	return enc
}

func TestEncoding_KnowsUTF8AndRefusesTheUnknown(t *testing.T) {
	for _, label := range []string{"", "UTF-8", " utf8 "} {
		if enc := mustEncoding(t, label); enc != nil {
			t.Errorf("Encoding(%q) = %v, want nil", label, enc)
		}
	}
	for _, label := range []string{"klingon", "utf-7", "iso-2022-kr"} {
		if _, err := Encoding(label); err == nil || !strings.Contains(err.Error(), label) {
			t.Errorf("Encoding(%q) gave %v", label, err)
		}
	}
}

func TestOpen_Decodes(t *testing.T) {
	cases := []struct {
		name, label, content, want string
		line, offset               int64 // of the fault, if line is set
	}{
		{name: "windows-1252", label: "CP1252", content: "a\x80", want: "a€"},
		{name: "ISO-8859-1 is not windows-1252", label: "ISO-8859-1", content: "\x80\xe9", want: "\u0080é"},
		{name: "nor is it under a web spelling", label: "iso8859-1", content: "\x80", want: "\u0080"},
		{name: "EBCDIC", label: "IBM037", content: "\xc1\x25", want: "A\n"},
		{name: "U+FFFD that is meant", label: "utf-16le", content: "a\x00\xfd\xff\x3d\xd8\x00\xdeb\x00", want: "a\ufffd😀b"},
		{name: "byte that the code page lacks", label: "windows-1252", content: "\xe9\n\xe9\x81z", want: "é\né", line: 2, offset: 3},
		{name: "byte beyond ASCII", label: "us-ascii", content: "a\r\xe9", want: "a\r", line: 2, offset: 2},
		{name: "lone surrogate", label: "utf-16le", content: "a\x00\x00\xd8b\x00c\x00", want: "a", line: 1, offset: 2},
		{name: "lone surrogate beside a meant U+FFFD", label: "utf-16le", content: "\xfd\xff\x00\xd8\xfd\xffc\x00", want: "\ufffd", line: 1, offset: 2},
		{name: "half a character at the end", label: "utf-16be", content: "\x00a\x00", want: "a", line: 1, offset: 2},
		{name: "far into the file", label: "shift_jis", content: strings.Repeat("\x82\xa0\n", 5000) + "\x82", want: strings.Repeat("あ\n", 5000), line: 5001, offset: 15000},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			for _, wrap := range []func(io.Reader) io.Reader{asIs, iotest.OneByteReader} {
				got, err := read(source(c.content, wrap), mustEncoding(t, c.label), 0)
				if got != c.want {
					t.Errorf("text = %q, want %q", got, c.want)
				}
				fault, _ := errors.AsType[*record.Error](err)
				if c.line == 0 && err != nil || c.line > 0 && (fault == nil || fault.Line != c.line || fault.Offset != c.offset) {
					t.Errorf("err = %v, want line %d, byte %d", err, c.line, c.offset)
				}
			}
		})
	}
}

func TestOffsets_MapTextToFile(t *testing.T) {
	const unit = "a€😀" // 8 bytes in UTF-8 and in UTF-16, split differently
	content := "\xff\xfe" + strings.Repeat("a\x00\xac\x20\x3d\xd8\x00\xde", 10_000)
	enc, marked := Marked([]byte(content))
	if !marked {
		t.Fatal("the mark was not seen")
	}
	src, opened := source(content, asIs), 0
	counted := record.Source{Open: func(offset int64) (io.ReadCloser, error) { opened++; return src.Open(offset) }}
	locator := NewLocator(counted, enc)
	defer locator.Close()
	for _, units := range []int64{0, 1, 5000, 9999} {
		text, file := 3+units*8+1, 2+units*8+2
		if got, once := locator.FileOffset(text), NewLocator(src, enc).FileOffset(text); got != file || once != file {
			t.Errorf("text offset %d is at %d and %d, want %d", text, got, once, file)
		}
		if got, err := read(src, enc, text); err != nil || got != strings.Repeat(unit, 10_000-int(units))[1:] {
			t.Errorf("from %d: %d bytes, %v", text, len(got), err)
		}
	}
	if opened != 1 {
		t.Errorf("rising offsets opened the file %d times", opened)
	}
	if got := locator.FileOffset(3); got != 2 {
		t.Errorf("an earlier offset is at %d, want 2", got)
	}
}

func unpack(src record.Source, offset int64) (string, error) {
	src, err := Unpack(src)
	if err != nil {
		return "", err
	}
	return read(src, nil, offset)
}

func TestUnpack(t *testing.T) {
	long := strings.Repeat("line\n", 1000)
	whole := inputtest.Gzip(long)
	cases := []struct {
		name, content string
		from          int64
		want, fault   string
	}{
		{name: "plain file", content: "abc", from: 1, want: "bc"},
		{name: "empty file"},
		{name: "gzip from an offset", content: whole, from: 4990, want: "line\nline\n"},
		{name: "several members", content: inputtest.Gzip("a") + inputtest.Gzip("") + inputtest.Gzip("b"), want: "ab"},
		{name: "cut in the header", content: whole[:5], fault: "line 1, byte 0: the gzip archive is cut short"},
		{name: "cut in the data", content: whole[:len(whole)/2], fault: "cut short"},
		{name: "cut in the checksum", content: whole[:len(whole)-3], fault: "line 1001, byte 5000: the gzip archive is cut short"},
		{name: "cut before the checksum", content: whole[:len(whole)-8], fault: "cut short"},
		{name: "cut in a second member's header", content: whole + whole[:4], fault: "cut short"},
		{name: "cut in a second member's name", content: whole + "\x1f\x8b\x08\x08\x00\x00\x00\x00\x00\x03ord", fault: "cut short"},
		{name: "cut before a name", content: "\x1f\x8b\x08\x08\x00\x00\x00\x00\x00\x03", fault: "cut short"},
		{name: "wrong checksum", content: whole[:len(whole)-8] + "12345678", fault: "line 1001, byte 5000: the gzip archive is damaged"},
		{name: "text after the archive", content: whole + "something else", fault: "other data follows its end"},
		{name: "a line end after the archive", content: whole + "\n", fault: "other data follows its end"},
		{name: "padded with zeros", content: whole + strings.Repeat("\x00", 511), want: long},
		{name: "each member padded", content: inputtest.Gzip("a") + "\x00" + inputtest.Gzip("b") + "\x00", want: "ab"},
		{name: "text after padding", content: whole + "\x00\x00a,1", fault: "other data follows its end"},
		{name: "workbook", content: "PK\x03\x04\x14\x00", fault: ".xlsx"},
		{name: "tar in gzip", content: inputtest.Gzip(strings.Repeat("\x00", tarOffset) + tarMagic + "00"), fault: "tar archive"},
		{name: "gzip twice", content: inputtest.Gzip(whole), fault: "gzip twice"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			got, err := unpack(source(c.content, iotest.OneByteReader), c.from)
			if c.fault == "" && (err != nil || got != c.want) {
				t.Errorf("got %q, %v; want %q", got, err, c.want)
			}
			if fault, ok := errors.AsType[*record.Error](err); c.fault != "" && (!ok || !strings.Contains(fault.Error(), c.fault)) {
				t.Errorf("err = %v, want a fault with %q", err, c.fault)
			}
		})
	}
}

func TestSourceFailuresAreNotTheFilesFault(t *testing.T) {
	broken := func(r io.Reader) io.Reader { return io.MultiReader(r, iotest.ErrReader(io.ErrUnexpectedEOF)) }
	archive := inputtest.Gzip(strings.Repeat("line\n", 1000))
	for cut := 2; cut <= len(archive); cut++ {
		src := gunzip(source(archive[:cut], broken))
		if _, err := read(src, nil, 0); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("gzip broken off at %d: %v", cut, err)
		}
	}
	if _, err := read(source("a\x00b", broken), mustEncoding(t, "utf-16le"), 0); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("UTF-16 broken off within a character: %v", err)
	}
}

func TestEncoding_KnowsEBCDICAsPeopleSpellIt(t *testing.T) {
	for label, want := range map[string]encoding.Encoding{
		"IBM-037": charmap.CodePage037, "cp1047": charmap.CodePage1047, "ibm1140": charmap.CodePage1140, "cp1252": charmap.Windows1252,
	} {
		if got := mustEncoding(t, label); got != want {
			t.Errorf("Encoding(%q) = %v", label, got)
		}
	}
}
