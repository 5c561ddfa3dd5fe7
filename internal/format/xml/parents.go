package xml

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// parentCount is how often an element with content stood outside the records, and how often it held one.
type parentCount struct {
	Seen  int64 `json:"seen"`
	Holds int64 `json:"holds,omitempty"`
	// Strays counts those that stood among the records, and Alone the heads that no record followed.
	Strays int64 `json:"strays,omitempty"`
	Alone  int64 `json:"alone,omitempty"`
	// LeftOut counts those that held no record, and are in no message.
	LeftOut int64 `json:"left_out,omitempty"`
	// Grouped says that one has been part of a group.
	Grouped bool `json:"grouped,omitempty"`
	// Precedes names the head of the groups, if one of these stood before the first of them.
	Precedes string `json:"precedes,omitempty"`
}

// maxCountedNames bounds a checkpoint.
const maxCountedNames = 500

// recentCount spares most elements a look in progress.Parents.
type recentCount struct {
	depth int
	name  string
	count *parentCount
}

// countOf returns the counts of the elements with one depth and name.
func (s *scanner) countOf(depth int, name string) *parentCount {
	recent := &s.recent[(depth*17+len(name)*5+int(name[0])*3+int(name[len(name)-1]))%len(s.recent)]
	if recent.depth == depth && recent.name == name {
		return recent.count
	}
	s.name = append(append(strconv.AppendInt(s.name[:0], int64(depth), 10), ' '), name...)
	count := s.Parents[string(s.name)]
	if count == nil {
		if s.Parents == nil {
			s.Parents = map[string]*parentCount{}
		}
		if count = new(parentCount); len(s.Parents) == maxCountedNames {
			return count
		}
		s.Parents[string(s.name)] = count
	}
	*recent = recentCount{depth, name, count}
	return count
}

// envelopeWarnings tells of elements that are in no message or, in a file that an earlier release began, in too many.
func (s *scanner) envelopeWarnings() (warnings []string) {
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	for _, key := range slices.Sorted(maps.Keys(s.Parents)) {
		_, name, _ := strings.Cut(key, " ")
		switch count := s.Parents[key]; {
		case count.Alone > 0:
			warn("%d <%s> that the key comes from have no record after them, and so are in no message: check the file", count.Alone, name)
		case s.alone && count.Holds == 0 && count.Strays > 0:
			warn("%d <%s> stand among the records, and are in no message", count.Strays, name)
		case s.alone || s.reading.IsMessage:
		case count.LeftOut > 0:
			warn("%d of the %d <%s> hold no record, and so are in no message: if that is meant, set drop_empty: %[3]s; "+
				"if each should go its own way, make %[3]q the record; if they belong in every message, set copy: %[3]s", count.LeftOut, count.Seen, name)
		case s.copiesAll && (count.Strays > 0 || count.Grouped && count.Precedes != "" || 0 < count.Holds && count.Holds < count.Seen):
			warn("some <%s> hold no record, and are copied into the messages around them, as an earlier release began this file", name)
		case count.Strays > 0:
			warn("%d <%s> stand beside the records, and are copied into every message around them: if that is meant, set copy: %[2]s; "+
				"to leave them out, set drop: %[2]s; to send them too, name them in types", count.Strays, name)
		}
	}
	if s.EmptyDocuments > 0 && s.Records > 0 {
		warn("%d of the file's documents hold no record, and so are in no message", s.EmptyDocuments)
	}
	return warnings
}
