package xml

import (
	"bytes"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/input"
	"github.com/debatch/debatch/internal/format/record"
)

// Format describes XML to the registry.
var Format = record.Format{
	Name: flow.XML, Extension: ".xml", MediaType: "application/xml", Part: "repeated element",
	Validate: Validate, Open: New, Recognize: recognize, Member: Body, Declare: declare,
	Options: options{},
	Survey:  Survey,
}

// options are the config keys that only XML has. Their JSON is a stored format.
type options struct {
	// Roots is many for a file of several documents in a row.
	Roots string `json:"roots,omitempty" yaml:"roots"`
	// DropEmpty names the parents that are left out when they hold no record.
	DropEmpty []string `json:"drop_empty,omitempty" yaml:"drop_empty"`
	// Copy names elements that go in every message around them, though they may not look like a header.
	Copy []string `json:"copy,omitempty" yaml:"copy"`
	// BodyXPath is BizTalk's setting. It is known only so that an error can say what to write.
	BodyXPath string `json:"body_xpath,omitempty" yaml:"body_xpath"`
}

func recognize(src record.Source, _ flow.Reading) (bool, error) {
	head, err := input.Head(src, 1024)
	// The bytes skipped are white space, byte-order marks and the zeros of UTF-16.
	for len(head) > 0 && bytes.IndexByte([]byte(" \t\r\n\x00\xef\xbb\xbf\xfe\xff"), head[0]) >= 0 {
		head = head[1:]
	}
	return bytes.HasPrefix(head, []byte("<")) || src.Extension() == ".xml", err
}
