package flatfile

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/flatfile/schema"
	"github.com/debatch/debatch/internal/format/input"
	"github.com/debatch/debatch/internal/format/xml"
	"github.com/debatch/debatch/internal/option"
)

// options are the config keys that only this format has. The schemas are kept compiled, so that a
// batch is read to its end by those that it started with. Its JSON is a stored format.
type options struct {
	Schema struct {
		Header   string `yaml:"header"`
		Document string `yaml:"document" option:"alone"`
		Trailer  string `yaml:"trailer"`
	} `json:"-" yaml:"schema"`
	// ExtraDelimiters is keep if a record's last field takes any delimiters that are left over.
	ExtraDelimiters string `json:"-" yaml:"extra_delimiters"`

	Root       string `json:"root"` // of the document
	KeepsExtra bool   `json:"keeps_extra,omitempty"`
	// Schemas is the JSON of a schemas, in gzip.
	Schemas []byte `json:"schemas"`
	xmlOptions
}

// xmlOptions are passed on to the reading of the XML.
type xmlOptions struct {
	Copy      []string `json:"copy,omitempty" yaml:"copy"`
	DropEmpty []string `json:"drop_empty,omitempty" yaml:"drop_empty"`
}

type schemas struct {
	Header   *schema.Schema `json:"header,omitempty"`
	Document *schema.Schema `json:"document"`
	Trailer  *schema.Schema `json:"trailer,omitempty"`
}

// maxSchemaBytes leaves room in a batch's item, which holds its flow's rules.
const maxSchemaBytes = 128 << 10

var errNoSchema = errors.New("format flatfile needs a schema, as in schema: orders.xsd, or schema: {header: head.xsd, document: order.xsd}")

// Check compiles the schemas.
func (o *options) Check(at option.Setting) error {
	if o.Schema.Document == "" {
		return errNoSchema
	}
	o.KeepsExtra = strings.EqualFold(o.ExtraDelimiters, "keep")
	if !o.KeepsExtra && o.ExtraDelimiters != "" && !strings.EqualFold(o.ExtraDelimiters, "reject") {
		return fmt.Errorf("extra_delimiters cannot be %q: use reject or keep", o.ExtraDelimiters)
	}
	var err error
	read := at.XMLFiles()
	compile := func(name string) (compiled *schema.Schema) {
		if name != "" && err == nil {
			compiled, err = schema.Compile(name, read)
		}
		return compiled
	}
	all := schemas{Header: compile(o.Schema.Header), Document: compile(o.Schema.Document), Trailer: compile(o.Schema.Trailer)}
	if err != nil {
		return err
	}
	// Paths tell the three apart by their roots, which BizTalk's editor names Root until they are renamed.
	o.Root = all.Document.Root.Name
	if all.Trailer != nil && (all.Trailer.Root.Name == o.Root || all.Header != nil && all.Trailer.Root.Name == all.Header.Root.Name) {
		all.Trailer.Root.Name += "Trailer"
	}
	if all.Header != nil && all.Header.Root.Name == o.Root {
		all.Header.Root.Name += "Header"
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	if err := cmp.Or(json.NewEncoder(packer).Encode(all), packer.Close()); err != nil {
		return err
	}
	if o.Schemas = packed.Bytes(); packed.Len() > maxSchemaBytes {
		return fmt.Errorf("the schemas take %d bytes when compiled and zipped, and the limit is %d KiB: remove the records that the files never have", packed.Len(), maxSchemaBytes>>10)
	}
	return nil
}

func storedOptions(reading flow.Reading) (o options, err error) {
	if len(reading.Options) == 0 {
		return o, errNoSchema
	}
	return option.Of[options](reading.Options), nil
}

func validate(reading flow.Reading) error {
	o, err := storedOptions(reading)
	if err != nil {
		return err
	}
	if _, err := input.Encoding(reading.Encoding); err != nil {
		return fmt.Errorf("encoding: %w", err)
	}
	if reading.Delimiter != "" {
		return errors.New("format flatfile takes its delimiters from the schema: remove delimiter")
	}
	if reading.Types[0].Record == "" && (reading.Limit.Records > 1 || reading.Limit.Bytes > 0) {
		return errors.New("each instance of the schema is a document of its own: to have several records in a message, name a repeated element in record")
	}
	if err := xml.Validate(o.xmlReading(reading)); err != nil {
		return err
	}
	p, err := o.program(reading)
	if err != nil {
		return err
	}
	return p.checkPlaces(o.xmlReading(reading))
}

// xmlReading is how the XML that is made of a flow's files is read.
func (o options) xmlReading(reading flow.Reading) flow.Reading {
	reading.Format, reading.Encoding = flow.XML, ""
	reading.Options = option.Keep(o.xmlOptions)
	if reading.Types[0].Record == "" {
		reading.Types, reading.Limit = slices.Clone(reading.Types), flow.Limit{Records: 1}
		reading.Types[0].Record = "/" + o.Root
	}
	return reading
}

func (o options) program(reading flow.Reading) (*program, error) {
	var all schemas
	unpacker, err := gzip.NewReader(bytes.NewReader(o.Schemas))
	if err == nil {
		err = json.NewDecoder(unpacker).Decode(&all)
	}
	if err != nil {
		return nil, fmt.Errorf("read the stored schemas: %w", err)
	}
	p := &program{lineBreak: all.lineBreak(), keepsExtra: o.KeepsExtra}
	build := func(compiled *schema.Schema) (root *node) {
		if compiled != nil && err == nil {
			root, err = p.newNode(compiled.Root, compiled, nil, true)
		}
		return root
	}
	if p.header, p.document, p.trailer = build(all.Header), build(all.Document), build(all.Trailer); err != nil {
		return nil, err
	}
	if err := p.markRecords(o.xmlReading(reading).Types); err != nil {
		return nil, err
	}
	p.compile()
	return p, nil
}

// lineBreak returns the one kind that the delimiters have, or "".
func (all schemas) lineBreak() string {
	var delimiters []string
	var gather func(*schema.Node)
	gather = func(n *schema.Node) {
		delimiters = append(delimiters, n.Delimiter, n.Repeater)
		for _, child := range n.Children {
			gather(child)
		}
	}
	for _, s := range []*schema.Schema{all.Header, all.Document, all.Trailer} {
		if s != nil {
			gather(s.Root)
		}
	}
	joined := strings.Join(delimiters, " ")
	for _, kind := range []string{"\r\n", "\n", "\r"} {
		if strings.Contains(joined, kind) && !strings.ContainsAny(strings.ReplaceAll(joined, kind, ""), "\r\n") {
			return kind
		}
	}
	return ""
}

// encoding names the code page of the first schema that has one.
func (p *program) encoding() (name string) {
	for _, root := range p.roots() {
		name = cmp.Or(name, root.settings.Encoding)
	}
	return name
}

// frames names the roots of the header and trailer.
func (p *program) frames() (names []string) {
	for _, root := range p.roots() {
		if root != p.document {
			names = append(names, root.Name)
		}
	}
	return names
}
