package tabular

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/debatch/debatch/internal/flow"
)

type benchFile struct {
	name, header, row string
	reading           flow.Reading
}

var benchFiles = []benchFile{
	{"csv", "id,order,item,weight,note\n", "S%d,O%05d,LWC 60,578.23,wrinkle at the edge of the reel\n", csvBy("order")},
	{"quoted csv", "id,order,item,weight,note\r\n", "\"%d\",\"%05d\",\"LWC 60\",\"578.23\",\"wrinkle, \"\"edge\"\"\r\nof the reel\"\r\n", csvBy("order", "item")},
	{"fixed width", "H\n", "D%010d%08dLWC 60      000057823wrinkle at the edge of the reel\n", linesBy("^D", "12-19")},
	{"delimited", "H\n", "D|%d|%05d|LWC 60|578.23|wrinkle at the edge of the reel\n", linesBy(`^[DE]\|`, "3")},
	{"addenda", "1\n", "6%010d%08dLWC 60      000057823\n7wrinkle at the edge of the reel\n", with(linesBy("^6", "12-19"), flow.Reading{Flat: flow.Flat{Addenda: "^7"}})},
}

func (s benchFile) file(rows int) string {
	var b strings.Builder
	b.WriteString(s.header)
	for i := range rows {
		fmt.Fprintf(&b, s.row, i, i%1000)
	}
	return b.String()
}

func BenchmarkScanner(b *testing.B) {
	for _, f := range benchFiles {
		b.Run(f.name, func(b *testing.B) {
			text := f.file(200_000)
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				s, err := New(source(text), f.reading, nil)
				for err == nil {
					_, err = s.Next()
				}
				if !errors.Is(err, io.EOF) {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestScanner_AllocatesNothingForARecord(t *testing.T) {
	for _, f := range benchFiles {
		t.Run(f.name, func(t *testing.T) {
			s, err := New(source(f.file(1100)), f.reading, nil)
			if err != nil {
				t.Fatal(err)
			}
			next := func() {
				if _, err := s.Next(); err != nil {
					t.Fatal(err)
				}
			}
			next()
			if n := testing.AllocsPerRun(1000, next); n > 0 {
				t.Errorf("%v allocations a record", n)
			}
		})
	}
}
