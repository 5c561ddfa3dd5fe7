package format

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/edi"
	"github.com/debatch/debatch/internal/format/input"
	"github.com/debatch/debatch/internal/format/json"
	"github.com/debatch/debatch/internal/format/record"
	"github.com/debatch/debatch/internal/format/shape"
	"github.com/debatch/debatch/internal/format/xml"
)

// Way is one way to read a document.
type Way struct {
	Source  record.Source
	Reading flow.Reading
	// Encoding is the one that the document is taken to be in, unless it says otherwise.
	Encoding string
}

// Ways lists how a correction of a message of some type may be written, the likeliest first: as a
// file of its flow, or as the message is; in the encoding of either, or as an editor saves UTF-8.
// The message's Open is nil if it is lost.
func Ways(corrected, message record.Source, reading flow.Reading, typ string) (ways []Way, err error) {
	f := Named(reading.Format)
	if corrected, err = input.Unpack(corrected); err != nil {
		return nil, err
	}
	translated := f.MediaType == xml.Format.MediaType && f.Name != flow.XML
	// EDIFACT goes back into the character set that it names, unless its sender wrote what passes for UTF-8.
	recodes := f.Name == edi.EDIFACT.Name
	if recodes && message.Open != nil {
		valid, ascii, err := checkUTF8(message)
		if err != nil {
			return nil, err
		}
		recodes = !valid || ascii
	}
	encodings := slices.Compact([]string{reading.Encoding, reading.OutputEncoding})
	if plain, err := IsUTF8(corrected); err != nil {
		return nil, err
	} else if plain && (reading.Encoding != "" || translated || recodes) {
		encodings = []string{"utf-8"}
	} else if plain {
		encodings = []string{""}
	}
	for _, label := range encodings {
		file := reading
		file.Encoding, file.Count, file.NumberAt, file.RejectEmpty = label, "", "", false
		both := []Way{{corrected, file, label}, AsMessage(corrected, reading, typ, label)}
		// A file's reading could take a bare row for a header, XML for a flat file, or a letter for two columns.
		if reading.NoEnvelope && !IsTree(reading) || translated || reading.Encoding != "" && label != reading.Encoding {
			slices.Reverse(both)
		}
		ways = append(ways, both...)
	}
	return ways, nil
}

// AsMessage is the way to read a flow's own message of some type, with the flow's keys, fields and shape.
func AsMessage(src record.Source, reading flow.Reading, typ, label string) Way {
	message := shape.OfMessage(reading)
	message.Shape, message.Encoding = reading.Shape, label
	if !reading.NoEnvelope || !IsTree(reading) {
		return Way{src, message, label}
	}

	// The record is now the root.
	t := reading.Types[max(slices.IndexFunc(reading.Types, func(t flow.Type) bool { return t.Name == typ }), 0)]
	if reading.Format == json.Document.Name {
		t.Record, src, message.Encoding = "", inArray(src, label), ""
	} else {
		t.Record = t.Record[strings.LastIndexByte(t.Record, '/')+1:]
	}
	message.Types, message.Totals, message.Drop = []flow.Type{t}, nil, nil
	return Way{src, message, label}
}

// IsEDI reports whether a flow's documents have control numbers, and may name their own character set.
func IsEDI(reading flow.Reading) bool {
	return reading.Format == edi.X12.Name || reading.Format == edi.EDIFACT.Name
}

// KeepControls notes what a correction keeps of a message that was given control numbers: those, and
// what its key and fields took from the sender's. The document's Open is nil if it is lost.
func KeepControls(outside *flow.Outside, document record.Source, reading flow.Reading, t flow.Type, key string, fields map[string]string) (err error) {
	outside.KeptKey, outside.KeptFields = map[int][]byte{}, map[string]string{}
	for i, place := range t.Key {
		if edi.IsRenumbered(reading, place) {
			outside.KeptKey[i] = record.KeyParts([]byte(key), len(t.Key))[i]
		}
	}
	for _, field := range reading.Fields {
		if edi.IsRenumbered(reading, field.At) {
			outside.KeptFields[field.Name] = fields[field.Name]
		}
	}
	if document.Open != nil {
		outside.Controls, err = edi.GivenNumbers(document, reading)
	}
	if _, unreadable := errors.AsType[*record.Error](err); unreadable {
		return nil
	}
	return err
}

// inArray puts a JSON value in brackets, as UTF-8.
func inArray(value record.Source, label string) record.Source {
	return input.Through(Recoded(value, label, ""), func(r io.Reader) (io.Reader, error) {
		return io.MultiReader(strings.NewReader("["), r, strings.NewReader("]")), nil
	})
}

// Recoded is text in another encoding. A byte-order mark outranks from, and is left out.
func Recoded(text record.Source, from, to string) record.Source {
	return input.Through(text, func(r io.Reader) (io.Reader, error) {
		old, err := input.Encoding(from)
		wanted, nextErr := input.Encoding(to)
		decoder, encoder := cmp.Or(old, encoding.Nop).NewDecoder(), cmp.Or(wanted, encoding.Nop).NewEncoder()
		return transform.NewReader(r, transform.Chain(unicode.BOMOverride(decoder), encoder)), cmp.Or(err, nextErr)
	})
}

// IsUTF8 reports whether a file is UTF-8 text. UTF-16 and ISO 2022 would pass for it, but for their NUL and ESC.
func IsUTF8(src record.Source) (bool, error) {
	valid, _, err := checkUTF8(src)
	return valid, err
}

func checkUTF8(src record.Source) (valid, ascii bool, err error) {
	r, err := src.Open(0)
	if err != nil {
		return false, false, err
	}
	defer r.Close()
	ascii = true
	for text := bufio.NewReader(r); ; {
		c, size, err := text.ReadRune()
		switch {
		case errors.Is(err, io.EOF):
			return true, ascii, nil
		case err != nil:
			return false, false, err
		case c == utf8.RuneError && size == 1 || c == 0 || c == 0x1b:
			return false, false, nil
		}
		ascii = ascii && size == 1
	}
}
