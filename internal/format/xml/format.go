package xml

import (
	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/record"
)

// Format describes XML to the registry.
var Format = record.Format{
	Name: flow.XML, Extension: ".xml", MediaType: "application/xml",
	Validate: Validate, Open: New, Member: Body, Declare: declare,
	Options: options{},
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
