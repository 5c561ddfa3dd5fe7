package input

import (
	"archive/zip"
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/debatch/debatch/internal/format/record"
)

// entryName undoes two habits of Windows: its DOS code pages, and backslashes. An archive does
// not say which page it has. 850 has every Latin letter of 437 in the same place, and more.
func entryName(file *zip.File) string {
	return decodeName(cmp.Or(unicodePath(file), file.Name), charmap.CodePage850)
}

func decodeName(name string, page *charmap.Charmap) string {
	if !utf8.ValidString(name) {
		name, _ = page.NewDecoder().String(name) // it has every byte
	}
	return strings.ReplaceAll(name, `\`, "/")
}

// unicodePath returns the name in Info-ZIP's extra field, unless the file was renamed since that was written.
func unicodePath(file *zip.File) string {
	const tag, version = 0x7075, 1
	for extra := file.Extra; len(extra) >= 4; {
		field := extra[4:min(4+uint16At(extra, 2), int64(len(extra)))]
		if uint16At(extra, 0) == tag && len(field) > 5 && field[0] == version && utf8.Valid(field[5:]) &&
			binary.LittleEndian.Uint32(field[1:]) == crc32.ChecksumIEEE([]byte(file.Name)) {
			return string(field[5:])
		}
		extra = extra[4+len(field):]
	}
	return ""
}

var digits = regexp.MustCompile(`[0-9]+`)

// sortByName puts files in the order that people number them in: 2 before 10, and a before B.
// A batch's id comes from its place in this order, so a change to it needs a new revision.
func sortByName(entries []record.Entry) {
	keys := make(map[string]string, len(entries))
	for _, entry := range entries {
		keys[entry.Name] = digits.ReplaceAllStringFunc(strings.ToLower(entry.Name), func(number string) string {
			number = strings.TrimLeft(number, "0")
			return fmt.Sprintf("%04d%s", len(number), number)
		})
	}
	slices.SortStableFunc(entries, func(a, b record.Entry) int {
		return cmp.Or(strings.Compare(keys[a.Name], keys[b.Name]), strings.Compare(a.Name, b.Name))
	})
}
