package inspect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format"
	"github.com/debatch/debatch/internal/terminal"
)

var nameWord = regexp.MustCompile(`[a-z][a-z0-9]*`)

// flowName makes a flow's name of a file's, less the dates and numbers that differ from file to file.
func flowName(file string) string {
	stem, _, _ := strings.Cut(strings.ToLower(filepath.Base(file)), ".")
	name := strings.Join(nameWord.FindAllString(stem, -1), "-")
	return cmp.Or(strings.TrimRight(name[:min(len(name), 32)], "-"), "batches")
}

// flowYAML writes a debatch.yaml with one flow.
func flowYAML(name string, r flow.Reading) string {
	var b strings.Builder
	fmt.Fprintf(&b, "flows:\n  %s:\n    format: %s\n", yamlText(name), r.Format)
	text := func(key, value string) {
		if value != "" {
			fmt.Fprintf(&b, "    %s: %s\n", key, yamlText(value))
		}
	}
	number := func(key string, value int) {
		if value > 0 {
			fmt.Fprintf(&b, "    %s: %d\n", key, value)
		}
	}
	list := func(key string, values []string) {
		if len(values) == 1 {
			text(key, values[0])
		} else if len(values) > 1 {
			fmt.Fprintf(&b, "    %s:\n", key)
			for _, value := range values {
				fmt.Fprintf(&b, "      - %s\n", yamlText(value))
			}
		}
	}
	text("encoding", r.Encoding)
	text("delimiter", r.Delimiter)
	text("quote", r.Flat.Quote)
	text("escape", r.Flat.Escape)
	text("line_end", r.Flat.LineEnd)
	number("record_length", r.Flat.RecordLength)
	number("block_lines", r.Flat.BlockLines)
	text("columns_in", r.Flat.ColumnsIn)
	if len(r.Flat.Columns) > 0 {
		fmt.Fprintf(&b, "    columns: [%s]\n", yamlTexts(r.Flat.Columns))
	}
	var options map[string]string
	_ = json.Unmarshal(r.Options, &options) // a survey sets only options that are text
	for _, key := range slices.Sorted(maps.Keys(options)) {
		text(key, options[key])
	}
	if len(r.Types) == 1 {
		text("record", r.Types[0].Record)
		list("key", r.Types[0].Key)
	} else {
		b.WriteString("    types:\n")
		for _, t := range r.Types {
			fmt.Fprintf(&b, "      %s:\n", yamlText(t.Name))
			text("    record", t.Record)
			if len(t.Key) == 1 {
				text("    key", t.Key[0])
			} else if len(t.Key) > 1 {
				fmt.Fprintf(&b, "        key: [%s]\n", yamlTexts(t.Key))
			}
		}
	}
	list("drop", r.Drop)
	text("header", r.Flat.Header)
	text("trailer", r.Flat.Trailer)
	text("addenda", r.Flat.Addenda)
	if len(r.Flat.Sections) > 0 {
		b.WriteString("    sections:\n")
	}
	for _, section := range r.Flat.Sections {
		fmt.Fprintf(&b, "      - start: %s\n", yamlText(section.Start))
		if section.End != "" {
			fmt.Fprintf(&b, "        end: %s\n", yamlText(section.End))
		}
	}
	if len(r.Totals) > 0 {
		b.WriteString("    totals:\n")
	}
	for _, total := range r.Totals {
		fmt.Fprintf(&b, "      - {at: %s", yamlText(total.At))
		if total.Sum != "" {
			fmt.Fprintf(&b, ", sum: %s", yamlText(total.Sum))
		} else if total.Count != "" {
			fmt.Fprintf(&b, ", count: %s", yamlText(total.Count))
		}
		b.WriteString("}\n")
	}
	if r.RejectEmpty {
		text("on_empty", "reject")
	}
	return b.String()
}

func yamlTexts(values []string) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = yamlText(value)
	}
	return strings.Join(quoted, ", ")
}

// command writes the split command, with flags if they can say it all and with the config if not.
func command(file, name string, r flow.Reading) string {
	if strings.HasPrefix(file, "-") && file != "-" {
		file = "./" + file
	}
	words := []string{"debatch", "split", terminal.ShellWord(file)}
	flag := func(flag, value string) {
		if value != "" {
			words = append(words, "--"+flag, terminal.ShellWord(value))
		}
	}
	t := r.Types[0]
	if needsConfig(r) {
		flag("config", "debatch.yaml")
		flag("flow", name)
	} else {
		if r.Format != format.Default {
			flag("format", string(r.Format))
		}
		flag("encoding", r.Encoding)
		flag("delimiter", strings.Replace(r.Delimiter, "\t", "tab", 1))
		flag("record", t.Record)
		for _, key := range t.Key {
			flag("key", key)
		}
	}
	flag("out", "out")
	return strings.Join(words, " ")
}

// needsConfig is true of XML with no record too: with no --record, XML is read by the default flow.
func needsConfig(r flow.Reading) bool {
	return len(r.Types) > 1 || !r.Flat.IsZero() || len(r.Drop)+len(r.Totals)+len(r.Options) > 0 || r.Format == format.Default && r.Types[0].Record == ""
}
