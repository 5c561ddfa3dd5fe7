package document_test

import (
	"io"
	"strings"
	"testing"

	"github.com/debatch/debatch/internal/backend/memory"
	"github.com/debatch/debatch/internal/engine/document"
	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/flow"
)

func read(t *testing.T, objects port.Objects, doc state.Document) (string, error) {
	r, err := document.Body(objects, doc, flow.XML).Reader(t.Context())
	if err != nil {
		return "", err
	}
	defer r.Close()
	text, err := io.ReadAll(r)
	return string(text), err
}

func TestADocumentThatIsNotAsItWasStoredIsLost(t *testing.T) {
	const name, order = "documents/b/1.xml", "<order/>"
	objects := memory.NewObjects()
	doc, err := document.PutFrom(t.Context(), objects, name, strings.NewReader(order))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := read(t, memory.NewObjects(), doc); !document.IsLost(err) {
		t.Errorf("one that is missing gives %v", err)
	}
	for _, stored := range []string{order, "<other/>", "<order", order + " "} {
		if _, err := document.PutFrom(t.Context(), objects, name, strings.NewReader(stored)); err != nil {
			t.Fatal(err)
		}
		if text, err := read(t, objects, doc); document.IsLost(err) != (stored != order) || stored == order && text != order {
			t.Errorf("%q reads as %q, %v", stored, text, err)
		}
	}
}

func TestPacksThatOverlapDoNotReplaceEachOther(t *testing.T) {
	objects := memory.NewObjects()
	texts := map[*state.Document]string{}
	for _, numbers := range [][]string{{"2", "1"}, {"1", "3"}, {}} {
		var pack document.Pack
		for _, n := range numbers {
			doc, err := pack.Add("documents/b/"+n+".xml", func(w io.Writer) error {
				_, err := io.WriteString(w, n)
				return err
			})
			if err != nil {
				t.Fatal(err)
			}
			texts[doc] = n
		}
		if err := pack.Store(t.Context(), objects); err != nil {
			t.Fatal(err)
		}
	}
	for doc, want := range texts {
		if got, err := read(t, objects, *doc); got != want || err != nil {
			t.Errorf("%s reads as %q, %v", doc.Name, got, err)
		}
	}
	if names := objects.Names(); len(names) != 2 {
		t.Errorf("two packs and an empty one are stored as %v", names)
	}
}
