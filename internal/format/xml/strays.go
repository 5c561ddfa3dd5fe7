package xml

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A stray is an element outside the records that is no header or trailer, such as an invoice among
// orders. As envelope it would show every receiver another's data, and left out it would be lost,
// so its file is rejected until the flow says where it goes.

// standing is where siblings stand among their parent's records.
type standing uint8

const (
	beforeRecords standing = iota
	betweenRecords
	afterRecords // or between those of two kinds
)

// keySign is how strongly an element's having a value at the key's path suggests that it is one key's.
type keySign uint8

const (
	noKey       keySign = iota
	commonKey           // such as @id, which a header may have too
	distinctKey         // such as @customer
)

// So many of one name in a row are more than a header or trailer has. From the lesser numbers on, they get a warning.
const veryMany, manyBefore, manyAfter = 100, 10, 2

var (
	commonKeyName = regexp.MustCompile(`(?i)^(id|no|nr|num|number|key|ref|code|name|type|date|value|title|link|.)$`)
	// businessName matches business documents, which count as much as a common key does.
	businessName = regexp.MustCompile(`(?i)^(sales|purchase)?[-_]?(invoice|order|bill|credit[-_]?(note|memo))$`)
	// frameName matches what senders call the parts of a header or trailer.
	frameName = regexp.MustCompile(`(?i)head|hdr|kopf|trail|trlr|foot|summ[ae]|total|control|ctrl|checksum|signature|meta|^(batch|file|message|export)info|^catalog_group|` +
		`^(note|comment|remark|tax|count|sum|schema|column|field|param|parameter|setting|propert(y|ie)|rate|currenc(y|ie)|sender|receiver|part(y|ie)|categor(y|ie)|link|style|error|warning)(e?s)?$`)
	// partName matches records that are parts of a document, whose other parts may repeat too.
	partName = regexp.MustCompile(`(?i)(line|item|position|detail)$`)
)

// standardHeaders mark ISO 20022 and IDoc files, in which all that is around the records is their parent's own.
var standardHeaders = []string{"GrpHdr", "EDI_DC40", "EDI_DC"}

// keyPath is a part of a key that is inside its record.
type keyPath struct {
	path
	sign keySign
}

// keyPaths returns those by which an element outside the records can be seen to have a key.
func keyPaths(types []recordType) (paths []keyPath) {
	for _, t := range types {
		for _, key := range t.lookups[:t.keys] {
			switch name := strings.TrimPrefix(key.spelled(), "@"); {
			case key.isOuter() || name == "" || strings.HasSuffix(name, "*"):
			case commonKeyName.MatchString(name):
				paths = append(paths, keyPath{key.path, commonKey})
			default:
				name = strings.TrimPrefix(name[strings.LastIndexByte(name, '/')+1:], "@")
				if paths = append(paths, keyPath{key.path, distinctKey}); !commonKeyName.MatchString(name) {
					// Another kind of record may have the key in another place.
					paths = append(paths, keyPath{path{steps: []string{name}}, distinctKey}, keyPath{path{attribute: name, attributeLocal: name}, distinctKey})
				}
			}
		}
	}
	return paths
}

// noteKey marks the pending element for which the one that has just started holds a key.
func (s *scanner) noteKey() {
	l, e := s.lex, &s.envelope
	for i := range s.keyPaths {
		key := &s.keyPaths[i]
		anchor := l.depth - len(key.steps)
		if anchor > e.opened && key.reaches(&l.elements, anchor) && (key.attribute == "" || key.findAttribute(l) != nil) {
			e.tags[anchor].key = max(e.tags[anchor].key, key.sign)
		}
	}
}

// keyDepth returns the depth of the innermost element that the key of the record that has just
// ended is read from: the record itself, or an ancestor. Records in one such element share their key.
func (s *scanner) keyDepth() (depth int, byHead bool) {
	r, t := &s.current, &s.types[s.current.kind]
	if t.keys == 0 {
		return r.depth, false
	}
	for i, key := range t.lookups[:t.keys] {
		anchor, used := r.depth-key.up, 0
		switch {
		case r.searches[i].outer == nil:
			return r.depth, false
		case key.absolute:
			used = key.common(&s.lex.elements, 0)
			anchor = used
		}
		if head := used < len(key.steps); anchor > depth || anchor == depth && head {
			depth, byHead = anchor, head
		}
	}
	return depth, byHead
}

// isOneKeys reports whether an element at a depth would go in the messages of just one key.
func (s *scanner) isOneKeys(depth int, at standing) bool {
	if parent := depth - 1; parent != s.KeyDepth || !s.KeyByHead {
		return parent >= s.KeyDepth
	}
	return s.inGroup(depth) && (at != afterRecords || !s.Groups[len(s.Groups)-1].Later)
}

// checkStrays looks for strays among siblings of one depth that are about to become envelope.
func (s *scanner) checkStrays(siblings []sibling, at standing) error {
	if len(siblings) == 0 || s.Standard && at != betweenRecords || s.isOneKeys(siblings[0].depth, at) {
		return nil
	}
	for r := range runs(siblings) {
		if err := s.checkRun(r, r, at); err != nil {
			return err
		}
	}
	for _, sib := range siblings {
		r := sib.listed
		isList := r.size > 1 || r.size == 1 && strings.Contains(sib.name, r.name)
		if isList && !sib.harmless && at != betweenRecords && !frameName.MatchString(sib.name) {
			if err := s.checkRun(r, run{name: sib.name, depth: sib.depth, size: 1, traits: sib.traits}, at); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkRun rejects a run if something shows it to be records, and counts it for a warning if it only
// may be. whole is the run itself, or the list that holds it.
func (s *scanner) checkRun(r, whole run, at standing) error {
	many := manyBefore
	if at == afterRecords {
		many = manyAfter
	}
	// One element above the records is a header, though it has an id.
	mayBeHeader := at == beforeRecords && r.size == 1 && r.depth == whole.depth
	suspect := r.key == commonKey || r.structured && businessName.MatchString(r.name)
	switch {
	case at == betweenRecords, r.key == distinctKey && r.size > 1:
		return s.stray(whole)
	case r.key != distinctKey && (s.ofParts || !suspect && !r.structured), frameName.MatchString(r.name):
	case r.key == distinctKey, suspect && !mayBeHeader, r.size >= veryMany:
		return s.stray(whole)
	case r.size >= many:
		s.countOf(whole.depth, whole.name).Strays += int64(whole.size)
	}
	return nil
}

// stray rejects the file. One that an earlier release began goes on as it did, with a warning.
func (s *scanner) stray(r run) error {
	if s.copiesAll {
		s.countOf(r.depth, r.name).Strays += int64(r.size)
		return nil
	}
	harm, keep := "would be copied into other keys' messages", fmt.Sprintf("; if it belongs in every message, set copy: %s", r.name)
	if s.alone {
		harm, keep = "would be in no message", ""
	}
	fault := r.at.fault("<%s> stands among the records and is not one, so it %s: to send it too, name it in types; to leave it out, set drop: %[1]s; "+
		"if each heads the records after it, take the key from it, as in ../%[1]s/Id%[3]s", r.name, harm, keep)
	fault.Stray = r.name
	return fault
}

// checkDocuments rejects a file with many roots in which a kind of document never holds a record.
func (s *scanner) checkDocuments() error {
	if s.copiesAll || s.Records == 0 || s.EmptyDocuments == 0 || s.lex.translation != nil {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(s.Parents)) {
		if name, isRoot := strings.CutPrefix(key, "1 "); isRoot && s.Parents[key].Holds == 0 && s.Parents[key].Seen > 0 && !frameName.MatchString(name) {
			fault := s.lex.locate(s.lex.pos).fault("the file's <%s> documents hold no record, so they would be in no message: to send them too, name them in types; to leave them out, set drop: %[1]s", name)
			fault.Stray = name
			return fault
		}
	}
	return nil
}
