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
		`schema|column|field|param|parameter|setting|propert(y|ie)|rate|currenc(y|ie)|sender|receiver|part(y|ie)|link|paging|pagination)(e?s)?$`)
	// replyName matches what an API says of its own reply.
	replyName = regexp.MustCompile(`(?i)^_?(error|warning|message|sort|filter|facet|pageable)s?$`)
	// businessName matches lists of business documents.
	businessName = regexp.MustCompile(`(?i)^(sales|purchase)?[-_]?(invoice|order|bill|credit[-_]?(note|memo))s?$`)
	// commonKeyName matches keys that a header's objects may have too.
	commonKeyName = regexp.MustCompile(`(?i)^(id|no|nr|num|number|key|ref|code|name|type|date|value|.)$`)
)

// veryMany objects are more than a header or trailer has.
const veryMany = 100

// seeksStrays is false for one key's message, and for a file that was begun before revision 3.
func (s *documentScanner) seeksStrays(pointer jsontext.Pointer) bool {
	return !s.IsMessage && !s.Predates(3) && s.Stray == nil &&
		!slices.ContainsFunc(s.copied, func(copied jsontext.Pointer) bool { return copied.Contains(pointer) })
}

// noteElement looks at an object in an array of the envelope, which has so many elements so far.
func (s *documentScanner) noteElement(array jsontext.Pointer, elements int64) {
	suspect := elements >= veryMany || businessName.MatchString(array.LastToken())
	if s.seeksStrays(array) && (s.leadsToRecords(array) || suspect && !s.isUnder(array, frameName, replyName)) {
		s.Stray = &finding{s.began, string(array)}
	}
}

// isUnder reports whether an array, or a member that holds it, has one of some names.
// A name that leads to the records too says nothing of this array.
func (s *documentScanner) isUnder(array jsontext.Pointer, names ...*regexp.Regexp) bool {
	for at := array; !s.leadsToRecords(at); at = at.Parent() {
		if slices.ContainsFunc(names, func(name *regexp.Regexp) bool { return name.MatchString(at.LastToken()) }) {
			return true
		}
	}
	return false
}

// noteKey makes a stray of an array whose objects have the records' key, in its place or as a member of
// their own. In a header that takes several of them, and a key that is not a common one.
func (s *documentScanner) noteKey(pointer jsontext.Pointer) {
	for _, t := range s.types {
		for _, place := range t.values[:len(t.values)-1] {
			if place == none || len(s.places[place]) == 0 {
				continue
			}
			steps := s.places[place]
			s.noteKeyAt(pointer, steps)
			if last := len(steps) - 1; last > 0 && !commonKeyName.MatchString(steps[last]) {
				s.noteKeyAt(pointer, steps[last:])
			}
		}
	}
}

func (s *documentScanner) noteKeyAt(element jsontext.Pointer, steps []string) {
	for _, step := range slices.Backward(steps) {
		if element.LastToken() != step {
			return
		}
		element = element.Parent()
	}
	if element == "" || s.leadsToRecords(element) || !s.seeksStrays(element) {
		return
	}
	kind, elements := s.tokens.StackIndex(s.tokens.StackDepth() - len(steps))
	ofEachKey := elements > 1 && !commonKeyName.MatchString(strings.Join(steps, "/"))
	if kind == '[' && (ofEachKey || !s.isUnder(element.Parent(), frameName, replyName)) {
		s.Stray = &finding{s.began, string(element.Parent())}
	}
}

// warnsOfOthers reports whether the envelope has an array of objects that nothing shows to belong there.
func (s *documentScanner) warnsOfOthers() bool {
	return slices.ContainsFunc(s.Others, func(other jsontext.Pointer) bool {
		return s.Predates(3) || s.seeksStrays(other) && !s.isUnder(other, frameName)
	})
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
