package flow

// Shape says which records make messages, and what a message holds besides them.
type Shape struct {
	Limit Limit `json:"limit,omitzero"` // message
	// NoEnvelope leaves out all that is around the records.
	NoEnvelope bool    `json:"no_envelope,omitempty"`
	Fields     []Field `json:"fields,omitempty"`
	Where      string  `json:"where,omitempty"`
	Totals     []Total `json:"totals,omitempty"`
	// Choices divide a key's records among messages, unless the flow is Undivided: its convoys count
	// their messages, so one that is disputed is suspended instead.
	Choices   Choices `json:"choices,omitzero"`
	Undivided bool    `json:"undivided,omitempty"`
	// BlankFields says what an empty value of a field that the flow decides by means. If it says
	// nothing, a message is disputed when that matters.
	BlankFields string `json:"blank_fields,omitempty"`
	// OutputEncoding is that of the messages; empty is UTF-8.
	OutputEncoding string `json:"output_encoding,omitempty"`
}

// The values of BlankFields.
const (
	BlankPrevious = "previous" // the record goes with its key's earlier records
	BlankEmpty    = "empty"    // it goes its own way
)

// Limit says when a message is full, so that its key's next record starts another. Zero is no limit.
type Limit struct {
	Records int64 `json:"records,omitempty"`
	Bytes   int64 `json:"bytes,omitempty"`
}

// Field is a value that is read from each record, as a key is.
type Field struct {
	Name string `json:"name"`
	At   string `json:"at"`
}

// Total is a count or sum that a file states at a place. It is checked, and restated in each message.
type Total struct {
	At string `json:"at" yaml:"at"`
	// Sum is the place in each record of what is added up. Without it, the total is a count.
	Sum string `json:"sum,omitempty" yaml:"sum"`
	// Count says what is counted, where that is not the records: lines of a flat file, or a path in each record.
	Count string `json:"count,omitempty" yaml:"count"`
}

// FieldNames lists the names of the fields, in order.
func (s Shape) FieldNames() []string {
	names := make([]string, len(s.Fields))
	for i, field := range s.Fields {
		names[i] = field.Name
	}
	return names
}
