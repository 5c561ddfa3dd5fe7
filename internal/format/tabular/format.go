package tabular

import (
	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/record"
)

// CSV and Lines are the flat formats' entries in the registry.
var (
	CSV = record.Format{
		Name: flow.CSV, Extension: ".csv", MediaType: "text/csv; charset=utf-8",
		Keys: keys, Validate: Validate, Open: New, Recognize: recognizeCSV,
		Survey: surveyCSV, Records: rows,
	}
	Lines = record.Format{
		Name: flow.Lines, Extension: ".txt", MediaType: "text/plain; charset=utf-8", Part: "kind of line",
		Keys: keys, Validate: Validate, Open: New,
		Recognize: func(record.Source, flow.Reading) (bool, error) { return true, nil },
		Survey:    surveyLines,
	}
)

var keys = []string{
	"delimiter", "columns", "header", "trailer", "addenda", "sections", "quote", "escape", "line_end", "record_length", "columns_in", "blank_key", "block_lines", "accept",
}
