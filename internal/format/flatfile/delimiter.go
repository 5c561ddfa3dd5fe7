package flatfile

import (
	"slices"
	"strings"
)

// delimiter is text that stands around a record's children.
type delimiter struct {
	text string
	// anyBreak means that each line feed in text stands for the file's own line break.
	anyBreak bool
	// longer are the delimiters around it that start with its text, and so take precedence.
	longer []*delimiter
}

var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func (p *program) newDelimiter(text string) *delimiter {
	switch {
	case text == "":
		return nil
	case p.lineBreak != "" && strings.Contains(text, p.lineBreak):
		return &delimiter{text: lineBreaks.Replace(text), anyBreak: true}
	}
	return &delimiter{text: text}
}

// boundaries are the delimiters that end a field, outermost first.
type boundaries struct {
	delimiters []*delimiter
	starts     [256]bool // the bytes that one may start with
}

// with returns the boundaries inside a record with some delimiters, of which any may be nil.
func (s *boundaries) with(own ...*delimiter) *boundaries {
	inner := &boundaries{delimiters: slices.Clip(s.delimiters), starts: s.starts}
	for _, d := range own {
		if d == nil {
			continue
		}
		for _, outer := range s.delimiters {
			if outer.text != d.text && strings.HasPrefix(outer.text, d.text) {
				d.longer = append(d.longer, outer)
			}
		}
		if !inner.has(d) {
			inner.delimiters, inner.starts[d.text[0]] = append(inner.delimiters, d), true
			inner.starts['\r'] = inner.starts['\r'] || d.anyBreak
		}
	}
	return inner
}

func (s *boundaries) has(d *delimiter) bool {
	return slices.ContainsFunc(s.delimiters, func(other *delimiter) bool { return other.text == d.text })
}
