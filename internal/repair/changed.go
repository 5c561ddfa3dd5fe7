package repair

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/flow/condition"
	"github.com/debatch/debatch/internal/format"
	"github.com/debatch/debatch/internal/format/record"
	"github.com/debatch/debatch/internal/step/mediatype"
)

// ReadChanged is Read for a document that a step or a merge has made. The correction takes its
// place as it is, but for its character set.
func ReadChanged(ctx context.Context, corrected record.Source, m Message) (Result, error) {
	result := Result{Records: m.Records, Fields: m.Fields, Spread: m.Spread, Found: m.Reading.Found}
	text, mediaType, err := inCharset(corrected, m.MediaType)
	if err == nil {
		err = m.checkSyntax(text, mediaType)
	}
	if err != nil {
		return Result{}, err
	}
	result.MediaType = mediaType
	result.Write = func(w io.Writer) error { return copyTo(w, text) }
	if m.Document.Open == nil || m.Reading.Types == nil {
		return result, nil
	}
	return result, m.followFields(ctx, corrected, &result)
}

// inCharset writes a correction in the character set of the document that it replaces, or in the
// one that it declares. An editor saves UTF-8, whatever either says.
func inCharset(corrected record.Source, mediaType string) (record.Source, string, error) {
	head, err := readHead(corrected)
	if err != nil {
		return corrected, "", err
	}
	charset := mediatype.Charset(mediaType)
	if len(mediatype.StartOf(head, charset)) == 0 {
		return corrected, "", refusal("the document is empty: to deliver nothing, skip the message")
	}
	own, _ := mediatype.OwnCharset(head, charset)
	switch syntax := mediatype.SyntaxOf(mediaType); {
	case syntax == mediatype.None && charset == "":
		return corrected, mediaType, nil // nothing says that it is text
	case syntax == mediatype.XML && own != "":
		if charset = own; mediatype.Charset(mediaType) != "" {
			mediaType = mediatype.WithCharset(mediaType, own)
		}
		if strings.HasPrefix(own, "utf-") {
			return corrected, mediaType, nil
		}
		own = ""
	}
	isUTF8, err := format.IsUTF8(corrected)
	switch {
	case err != nil:
		return corrected, "", err
	case own == "" && !isUTF8 && mediatype.IsUTF8(charset):
		return corrected, "", refusal("the document is not UTF-8, as the message's is: save it as UTF-8")
	case own == "" && !isUTF8:
		return corrected, mediaType, nil
	}
	text := format.Recoded(corrected, own, charset)
	if err := copyTo(io.Discard, text); err != nil {
		return corrected, "", refusal("the document cannot be written as %s, as the message's is: %v", cmp.Or(charset, "UTF-8"), err)
	}
	return text, mediaType, nil
}

// asDeclared writes XML that an editor has saved as UTF-8 in the code page that it still declares.
func asDeclared(corrected record.Source) (record.Source, error) {
	head, err := readHead(corrected)
	if own, _ := mediatype.OwnCharset(head, ""); err != nil || own == "" || strings.HasPrefix(own, "utf-") {
		return corrected, err
	}
	corrected, _, err = inCharset(corrected, "application/xml")
	return corrected, err
}

// checkSyntax holds a correction to its media type, unless the document that it replaces was mislabelled.
func (m Message) checkSyntax(text record.Source, mediaType string) error {
	if m.Document.Open != nil {
		head, err := readHead(m.Document)
		looks, labelled := mediatype.StartOf(head, mediatype.Charset(m.MediaType)).Syntax(), mediatype.SyntaxOf(mediaType)
		switch {
		case err != nil:
			return err
		case looks == mediatype.JSON && labelled == mediatype.XML:
			mediaType = "application/json"
		case looks == mediatype.None && labelled == mediatype.XML:
			return nil
		}
	}
	body, err := text.Open(0)
	if err != nil {
		return err
	}
	r := outbound.Watch(body)
	defer r.Close()
	if fault := mediatype.Check(r, mediaType); fault != nil {
		return cmp.Or(r.Fault(), error(refusal("the message's document is %s, and this is not: %v", mediatype.SyntaxOf(mediaType), fault)))
	}
	return nil
}

// followFields takes over what the correction changes in the message's fields and records, if the
// flow can still read its document. If not, it refuses one that drops a value that the flow decides by.
func (m Message) followFields(ctx context.Context, corrected record.Source, result *Result) error {
	var before Result
	err := error(errNoRecord)
	if outbound.Extension(m.MediaType) == outbound.Extension(format.MediaType(m.Reading)) {
		before, err = Read(ctx, m.Document, m)
	}
	if _, unreadable := errors.AsType[*record.Error](err); unreadable {
		return m.checkValuesStay(corrected)
	}
	if err != nil {
		return err
	}
	after, err := Read(ctx, corrected, m)
	if err != nil {
		return err
	}
	result.Fields, result.Spread = maps.Clone(m.Fields), after.Spread
	for name, value := range after.Fields {
		if value != before.Fields[name] {
			result.Fields[name] = value
		}
	}
	result.Records = max(m.Records+after.Records-before.Records, 1)
	return nil
}

func (m Message) checkValuesStay(corrected record.Source) error {
	chooser, err := condition.NewChooser(m.Reading.Choices, m.Reading.FieldNames())
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(m.Fields)) {
		value := m.Fields[name]
		if value == "" || !chooser.Uses(name) {
			continue
		}
		word := regexp.MustCompile(`(^|[^\pL\pN])` + regexp.QuoteMeta(strings.ToValidUTF8(value, "")) + `($|[^\pL\pN])`)
		had, err := m.matches(word, m.Document)
		has, nextErr := m.matches(word, corrected)
		if err := cmp.Or(err, nextErr); err != nil {
			return err
		}
		if had && !has {
			return refusal("it no longer has %q, the field %s that the message goes by, and fields cannot be read from what a step has made: "+
				"skip the message, and upload a corrected file", value, name)
		}
	}
	return nil
}

func (m Message) matches(pattern *regexp.Regexp, document record.Source) (bool, error) {
	charset := mediatype.Charset(m.MediaType)
	if isUTF8, err := format.IsUTF8(document); err != nil {
		return false, err
	} else if isUTF8 {
		charset = ""
	}
	body, err := format.Recoded(document, charset, "").Open(0)
	if err != nil {
		return false, err
	}
	r := outbound.Watch(body)
	defer r.Close()
	return pattern.MatchReader(bufio.NewReader(r)), r.Fault()
}

func readHead(src record.Source) ([]byte, error) {
	r, err := src.Open(0)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(io.LimitReader(r, mediatype.HeadBytes))
}

func copyTo(w io.Writer, src record.Source) error {
	r, err := src.Open(0)
	if err != nil {
		return err
	}
	defer r.Close()
	_, err = io.Copy(w, r)
	return err
}
