package xmldoc

import (
	"strings"
	"testing"
)

func TestDecode_GivesUTF8ThatSaysSo(t *testing.T) {
	declared := func(name string) string { return `<?xml version="1.0" encoding="` + name + `"?>` }
	wide := func(ascii string) string { return strings.Join(strings.Split(ascii, ""), "\x00") + "\x00" }
	for name, file := range map[string]string{
		"a code page":                 declared("Windows-1252") + "\xe9",
		"UTF-16":                      "\xff\xfe" + wide(declared("utf-16")) + "\xe9\x00",
		"UTF-16 with no mark":         wide(declared("utf-16")) + "\xe9\x00",
		"UTF-16 saved as UTF-8":       declared("UTF-16LE") + "é",
		"a mark over the declaration": "\ufeff" + declared("iso-8859-1") + "é",
	} {
		if got, err := Decode([]byte(file)); string(got) != declared("UTF-8")+"é" || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}
