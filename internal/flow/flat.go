package flow

// Flat holds the options that only flat files have. Patterns are regular expressions,
// matched against a line without its line end.
type Flat struct {
	// Columns names the columns of a CSV file that has no header row.
	Columns []string `json:"columns,omitempty" yaml:"columns"`
	// Header and Trailer match the lines before and after the records that go in every
	// message. A file that lacks one that is set is rejected.
	Header  string `json:"header,omitempty" yaml:"header"`
	Trailer string `json:"trailer,omitempty" yaml:"trailer"`
	// Addenda matches lines that continue the line before them, and go where it goes.
	Addenda string `json:"addenda,omitempty" yaml:"addenda"`
	// Sections are the groups that records come in, outermost first.
	Sections []Section `json:"sections,omitempty" yaml:"sections"`

	// Quote is the character around a quoted value, or "none". The default is the double quote.
	Quote string `json:"quote,omitempty" yaml:"quote"`
	// Escape makes the character after it plain text.
	Escape string `json:"escape,omitempty" yaml:"escape"`
	// LineEnd is what ends a line, instead of a line break.
	LineEnd string `json:"line_end,omitempty" yaml:"line_end"`
	// RecordLength is the number of bytes in every line of a file that has no line ends.
	RecordLength int `json:"record_length,omitempty" yaml:"record_length"`
	// BlockLines is the number of lines in a block. Lines of nines fill a message's last one.
	BlockLines int `json:"block_lines,omitempty" yaml:"block_lines"`
	// ColumnsIn is what columns count: "characters", the default, or the file's own "bytes".
	ColumnsIn string `json:"columns_in,omitempty" yaml:"columns_in"`
	// BlankKey is "previous" if an empty key is that of the record before.
	BlankKey string `json:"blank_key,omitempty" yaml:"blank_key"`
	// Accept matches lines that are right, though they look like a total or lack fields.
	Accept string `json:"accept,omitempty" yaml:"accept"`
}

// Section is a group of records whose own first and last lines go only in their messages.
type Section struct {
	Start string `json:"start" yaml:"start"`
	// End is empty for a section that lasts until the next one.
	End string `json:"end,omitempty" yaml:"end"`
}

// IsZero reports whether no option is set.
func (f Flat) IsZero() bool {
	return len(f.Columns) == 0 && f.Header == "" && f.Trailer == "" && f.Addenda == "" && len(f.Sections) == 0 &&
		f.Quote == "" && f.Escape == "" && f.LineEnd == "" && f.RecordLength == 0 && f.BlockLines == 0 && f.ColumnsIn == "" && f.BlankKey == "" && f.Accept == ""
}
