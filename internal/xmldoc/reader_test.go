package xmldoc

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestCheck(t *testing.T) {
	for _, c := range []struct{ name, document, charset, fault string }{
		{name: "a later version", document: `<?xml version="1.1"?><ሀ/>`},
		{name: "the charset, with no declaration", document: "<a>\xfc</a>", charset: "iso-8859-1"},
		{name: "the charset, with a declaration that names none", document: "<?xml version='1.0'?><a>\xfc</a>", charset: "iso-8859-1"},
		{name: "the declaration before the charset", document: "<?xml version='1.0' encoding='latin1'?><a>\xfc</a>", charset: "utf-8"},
		{name: "a mark before the charset", document: "\xff\xfe<\x00a\x00/\x00>\x00", charset: "iso-8859-1"},
		{name: "a .NET string sent as UTF-8", document: `<?xml version="1.0" encoding="utf-16"?><a/>`, charset: "utf-8"},
		{name: "no charset", document: "<a>\n\xfc</a>", fault: "line 2, byte 4: byte 0xFC is not valid UTF-8"},
		{name: "an unknown charset", document: "<a/>", charset: "klingon", fault: "unknown encoding"},
		{name: "cut short", document: "<a>\n<b>", fault: "line 2, byte 7: the file ends before <b> is closed"},
		{name: "empty", fault: "no root element"},
	} {
		err := Check(strings.NewReader(c.document), c.charset)
		if (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), c.fault) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.fault)
		}
	}
}

func TestCheck_ReturnsTheReadersFailure(t *testing.T) {
	reset := errors.New("reset")
	for _, start := range []string{"<a>", "<a>" + strings.Repeat("<b/>", 50_000)} {
		if err := Check(io.MultiReader(strings.NewReader(start), iotest.ErrReader(reset)), "latin1"); !errors.Is(err, reset) {
			t.Errorf("after %d bytes: got %v", len(start), err)
		}
	}
}

func TestReader_ResolvesNamespaces(t *testing.T) {
	r, err := NewReader(strings.NewReader(`<!-- c --><a xmlns="u" xmlns:p="v"><p:b p:x="&lt;" y="2" xmlns:p="w"/>1<![CDATA[&]]><p:b/><c xmlns=""/></a> `), "")
	var got strings.Builder
	for err == nil {
		var token Token
		switch token, err = r.Next(); token {
		case Start:
			fmt.Fprintf(&got, "({%s}%s", r.Name.Space, r.Name)
			for _, a := range r.Attrs {
				if _, declares := a.Declares(); !declares {
					fmt.Fprintf(&got, " {%s}%s=%s", a.Space, a.Local, a.Value)
				}
			}
		case Text:
			got.Write(r.Text())
		case End:
			got.WriteByte(')')
		}
	}
	if want := "({u}a({w}p:b {w}x=< {}y=2)1&({v}p:b)({}c))"; got.String() != want || !errors.Is(err, io.EOF) {
		t.Errorf("got %s and %v, want %s", &got, err, want)
	}
}
