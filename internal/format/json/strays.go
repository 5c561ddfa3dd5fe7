package json

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A stray is an array of objects outside the records that is no header or trailer, such as invoices
// beside orders. As envelope it would show every receiver another's data, and left out it would be
// lost, so its file is rejected until the flow says where it goes.

var (
	// frameName matches what senders call the parts of a header or trailer.
	frameName = regexp.MustCompile(`(?i)^[_@]?(file|batch|message|msg|export|document|group|grp|control)?[-_]?` +
		`(head|header|hdr|kopf|trailer|footer|summary|total|control|checksum|signature|meta|metadata|info|count|sum|note|comment|remark|tax|` +
		`schema|column|field|param|parameter|setting|propert(y|ie)|rate|currenc(y|ie)|sender|receiver|link|paging|pagination)(e?s)?$`)
	// partiesName is a header's while there are few. Many are likelier to be each record's own.
	partiesName = regexp.MustCompile(`(?i)^part(y|ies)$`)
	// commonKeyName matches keys that a header's objects may have too.
	commonKeyName = regexp.MustCompile(`(?i)^(id|no|nr|num|number|key|ref|code|name|type|date|value|.)$`)
)

const fewParties = 10

// seeksStrays is false for one key's message, and for a file that was begun before revision 3.
func (s *documentScanner) seeksStrays(pointer jsontext.Pointer) bool {
	return !s.IsMessage && !s.Predates(3) && s.Stray == nil &&
		!slices.ContainsFunc(s.copied, func(copied jsontext.Pointer) bool { return copied.Contains(pointer) })
}

// noteElement looks at an object in an array of the envelope, which has so many elements so far.
func (s *documentScanner) noteElement(array jsontext.Pointer, elements int64) {
	if !s.seeksStrays(array) {
		return
	}
	// A name that leads to the records too says nothing of this array.
	for at := array; !s.leadsToRecords(at); at = at.Parent() {
		if name := at.LastToken(); frameName.MatchString(name) || partiesName.MatchString(name) && elements < fewParties {
			return
		}
	}
	s.Stray = &finding{s.began, string(array)}
}

// noteKey makes a stray of an array, whatever its name, whose later objects have the records' key.
func (s *documentScanner) noteKey(pointer jsontext.Pointer) {
	for _, t := range s.types {
		for _, place := range t.values[:len(t.values)-1] {
			if place == none {
				continue
			}
			steps, element := s.places[place], pointer
			for _, step := range slices.Backward(steps) {
				if element.LastToken() != step {
					element = ""
				}
				element = element.Parent()
			}
			if element == "" || len(steps) == 0 || commonKeyName.MatchString(strings.Join(steps, "/")) || s.leadsToRecords(element) {
				continue
			}
			if kind, elements := s.tokens.StackIndex(s.tokens.StackDepth() - len(steps)); kind == '[' && elements > 1 && s.seeksStrays(element) {
				s.Stray = &finding{s.began, string(element.Parent())}
			}
		}
	}
}

func (s *documentScanner) leadsToRecords(pointer jsontext.Pointer) bool {
	return slices.ContainsFunc(s.types, func(t recordType) bool { return pointer.Contains(t.array) })
}

// checkStray waits for a record. With none, the flow's record is likelier to be what is wrong.
func (s *documentScanner) checkStray() error {
	if s.Stray == nil || s.Records == 0 {
		return nil
	}
	array := cmp.Or(s.Stray.Text, "/")
	harm, keep := "would be copied into other keys' messages", "; if it belongs in every message, set copy: "+array
	if s.NoEnvelope {
		harm, keep = "would be in no message", ""
	}
	if s.leadsToRecords(jsontext.Pointer(s.Stray.Text)) {
		return s.file.Faultf(s.Stray.At, "the records are in one element of %q, and this other one %s: take its elements as the records, or name the other's array in types", array, harm)
	}
	fault := s.file.Faultf(s.Stray.At, "the array %q holds objects that are no records, so it %s: to send it too, name it in types; to leave it out, set drop: %s%s", array, harm, array, keep)
	fault.Stray = array
	return fault
}
