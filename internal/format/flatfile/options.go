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
)

// options are the config keys that only this format has.
type options struct {
	Schema struct {
		Header   string `yaml:"header"`
		Document string `yaml:"document" config:"alone"`
		Trailer  string `yaml:"trailer"`
	} `yaml:"schema"`
	// ExtraDelimiters is keep if a record's last field takes any delimiters that are left over.
	ExtraDelimiters string `yaml:"extra_delimiters"`
	// These are XML's.
	Copy      []string `yaml:"copy"`
	DropEmpty []string `yaml:"drop_empty"`
}

// stored is what a flow keeps of its options, so that a batch is read to its end by the schemas
// that it started with. Its JSON is a stored format.
type stored struct {
	Root       string `json:"root"` // of the document
	KeepsExtra bool   `json:"keeps_extra,omitempty"`
	// Schemas is the JSON of a schemas, in gzip.
	Schemas []byte `json:"schemas"`
	xmlOptions
}

// xmlOptions are passed on to the reading of the XML.
type xmlOptions struct {
	Copy      []string `json:"copy,omitempty"`
	DropEmpty []string `json:"drop_empty,omitempty"`
}

type schemas struct {
	Header   *schema.Schema `json:"header,omitempty"`
	Document *schema.Schema `json:"document"`
	Trailer  *schema.Schema `json:"trailer,omitempty"`
}

// maxSchemaBytes leaves room in a batch's item, which holds its flow's rules.
const maxSchemaBytes = 128 << 10

var errNoSchema = errors.New("format flatfile needs a schema, as in schema: orders.xsd, or schema: {header: head.xsd, document: order.xsd}")

func load(written any, read func(name string) ([]byte, error)) (any, error) {
	o, _ := written.(options)
	if o.Schema.Document == "" {
		return nil, errNoSchema
	}
	s := stored{KeepsExtra: strings.EqualFold(o.ExtraDelimiters, "keep"), xmlOptions: xmlOptions{o.Copy, o.DropEmpty}}
	if !s.KeepsExtra && o.ExtraDelimiters != "" && !strings.EqualFold(o.ExtraDelimiters, "reject") {
		return nil, fmt.Errorf("extra_delimiters cannot be %q: use reject or keep", o.ExtraDelimiters)
	}
	var err error
	compile := func(name string) (compiled *schema.Schema) {
		if name != "" && err == nil {
			compiled, err = schema.Compile(name, read)
		}
		return compiled
	}
	all := schemas{Header: compile(o.Schema.Header), Document: compile(o.Schema.Document), Trailer: compile(o.Schema.Trailer)}
	if err != nil {
		return nil, err
	}
	// Paths tell the three apart by their roots, which BizTalk's editor names Root until they are renamed.
	s.Root = all.Document.Root.Name
	if all.Trailer != nil && (all.Trailer.Root.Name == s.Root || all.Header != nil && all.Trailer.Root.Name == all.Header.Root.Name) {
		all.Trailer.Root.Name += "Trailer"
	}
	if all.Header != nil && all.Header.Root.Name == s.Root {
		all.Header.Root.Name += "Header"
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	if err := cmp.Or(json.NewEncoder(packer).Encode(all), packer.Close()); err != nil {
		return nil, err
	}
	if s.Schemas = packed.Bytes(); packed.Len() > maxSchemaBytes {
		return nil, fmt.Errorf("the schemas take %d bytes when compiled and zipped, and the limit is %d KiB: remove the records that the files never have", packed.Len(), maxSchemaBytes>>10)
	}
	return s, nil
}

func storedOptions(reading flow.Reading) (s stored, err error) {
	if len(reading.Options) == 0 {
		return s, errNoSchema
	}
	return s, json.Unmarshal(reading.Options, &s)
}

func validate(reading flow.Reading) error {
	s, err := storedOptions(reading)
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
	if err := xml.Validate(s.xmlReading(reading)); err != nil {
		return err
	}
	p, err := s.program(reading)
	if err != nil {
		return err
	}
	return p.checkPlaces(s.xmlReading(reading))
}

// xmlReading is how the XML that is made of a flow's files is read.
func (s stored) xmlReading(reading flow.Reading) flow.Reading {
	reading.Format, reading.Encoding = flow.XML, ""
	reading.Options, _ = json.Marshal(s.xmlOptions) // lists of strings
	if reading.Types[0].Record == "" {
		reading.Types, reading.Limit = slices.Clone(reading.Types), flow.Limit{Records: 1}
		reading.Types[0].Record = "/" + s.Root
	}
	return reading
}

func (s stored) program(reading flow.Reading) (*program, error) {
	var all schemas
	unpacker, err := gzip.NewReader(bytes.NewReader(s.Schemas))
	if err == nil {
		err = json.NewDecoder(unpacker).Decode(&all)
	}
	if err != nil {
		return nil, fmt.Errorf("read the stored schemas: %w", err)
	}
	p := &program{lineBreak: all.lineBreak(), keepsExtra: s.KeepsExtra}
	build := func(compiled *schema.Schema) (root *node) {
		if compiled != nil && err == nil {
			root, err = p.newNode(compiled.Root, compiled, nil, true)
		}
		return root
	}
	if p.header, p.document, p.trailer = build(all.Header), build(all.Document), build(all.Trailer); err != nil {
		return nil, err
	}
	if err := p.markRecords(s.xmlReading(reading).Types); err != nil {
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
