package tabular

import (
	"errors"
	"strings"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/record"
	"github.com/debatch/debatch/internal/option"
)

// CSV and Lines describe the two formats to the registry.
var (
	CSV = record.Format{
		Name: flow.CSV, Extension: ".csv", MediaType: "text/csv; charset=utf-8",
		Options: options{}, Validate: Validate, Open: New, Records: rows,
	}
	Lines = record.Format{
		Name: flow.Lines, Extension: ".txt", MediaType: "text/plain; charset=utf-8",
		Options: options{}, Validate: Validate, Open: New,
	}
)

// options are the config keys of both formats.
type options struct {
	Delimiter delimiterOption `yaml:"delimiter" option:"verbatim"`
	flow.Flat
}

func (o options) KeepIn(r *flow.Reading) { r.Delimiter, r.Flat = string(o.Delimiter), o.Flat }

type delimiterOption string

func (d *delimiterOption) Check(option.Setting) error {
	if *d == "" {
		return errors.New(`delimiter has no value: put it in quotes, as in delimiter: "|"`)
	}
	if *d == `\t` || strings.EqualFold(string(*d), "tab") {
		*d = "\t"
	}
	return nil
}
