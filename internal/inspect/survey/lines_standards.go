package survey

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/input"
	"github.com/debatch/debatch/internal/format/tabular"
)

// standard is a published layout, as one file uses it.
type standard struct {
	name      string
	record    string
	key       string   // none if each record is a message
	ownKey    bool     // the key numbers the records, so it is no use unless each has its own
	others    []string // more places that could be the key
	delimiter string
	options   flow.Flat
	totals    []flow.Total
	notes     []string
	unknown   string // why no flow fits this file, if none does
}

// standardOf returns the standard that a file with this start follows, or nil.
func standardOf(text []byte) *standard {
	text = bytes.TrimLeft(text, input.Mark+"\r\n")
	for _, recognizer := range []func([]byte) *standard{nacha, bai2, idoc, mt940} {
		if found := recognizer(text); found != nil {
			return found
		}
	}
	return nil
}

const nachaLength = 94

// nachaStart is a file header, which gives the record size in columns 35-37, and the start of the next record.
var nachaStart = regexp.MustCompile(`^1\d\d.{31}094[^\r\n]*?[\r\n\x{85}]*[59]\d{3}`)

// nachaTotals are those of a batch control (8) and of the file control (9): the entries and addenda, the hash
// of the routing numbers, the debits and the credits. The second digit of an entry's code tells those apart.
var nachaTotals = []flow.Total{
	{At: `^8.{3}(\d{6})`, Count: "^[67]"},
	{At: `^8.{9}(\d{10})`, Sum: "4-11"},
	{At: `^8.{19}(\d{12})`, Sum: `^6.[5-9].{26}(\d{10})`},
	{At: `^8.{31}(\d{12})`, Sum: `^6.[1-4].{26}(\d{10})`},
	{At: `^9(\d{6})`, Count: "^5"},
	{At: `^9.{6}(\d{6})`, Count: "blocks"},
	{At: `^9.{12}(\d{8})`, Count: "^[67]"},
	{At: `^9.{20}(\d{10})`, Sum: "4-11"},
	{At: `^9.{30}(\d{12})`, Sum: `^6.[5-9].{26}(\d{10})`},
	{At: `^9.{42}(\d{12})`, Sum: `^6.[1-4].{26}(\d{10})`},
}

// nacha knows the ACH files of US banks. The account is in columns 13-29 of an entry, or 40-74 of an international one.
func nacha(text []byte) *standard {
	if !nachaStart.Match(text) {
		return nil
	}
	s := &standard{
		name: "NACHA, by account", record: "^6", key: "13-29", others: []string{"4-11", "40-54", "80-94"},
		options: flow.Flat{Header: "^1", Trailer: "^9", Addenda: "^7", Sections: []flow.Section{{Start: "^5", End: "^8"}}, BlockLines: 10},
		totals:  nachaTotals,
	}
	lines := tabular.SplitLines(text)
	if len(bytes.TrimSpace(lines[0])) >= 2*nachaLength {
		s.options.RecordLength = nachaLength
		lines = slices.Collect(slices.Chunk(bytes.Join(lines, nil), nachaLength))
	}
	var batches, international int
	for _, line := range lines {
		if line[0] == '5' {
			batches++
			if len(line) >= 53 && string(line[50:53]) == "IAT" {
				international++
			}
		}
	}
	switch international {
	case 0:
	case batches:
		s.key, s.others = "40-74", []string{"4-11", "80-94"}
	default:
		s.key = ""
		s.notes = append(s.notes, "the account is in columns 40-74 in its IAT batches and 13-29 in the others, so no key is suggested")
	}
	return s
}

var (
	// bai2Start is a file header, whose seventh field may give the length of a physical record.
	bai2Start = regexp.MustCompile(`^01,[^,]*,[^,]*,\d{6},\d{0,4},[^,/]*(?:,(\d*))?`)
	bai2Code  = regexp.MustCompile(`^(01|02|03|16|88|49|98|99),`)
)

// bai2Totals are those of a group trailer (98) and of the file trailer (99): the sum of the
// accounts' control totals, the accounts or groups, and the lines.
var bai2Totals = []flow.Total{
	{At: `^98,([^,]+)`, Sum: `^49,([^,]+)`},
	{At: `^98,[^,]*,(\d+)`},
	{At: `^98,[^,]*,\d+,(\d+)`, Count: `^\d\d,`},
	{At: `^99,([^,]+)`, Sum: `^49,([^,]+)`},
	{At: `^99,[^,]*,(\d+)`, Count: "^02,"},
	{At: `^99,[^,]*,\d+,(\d+)`, Count: `^\d\d,`},
}

// bai2 knows the balance reports of US banks. An account runs from its 03 record to its 49, and an 88 continues any record.
func bai2(text []byte) *standard {
	start := bai2Start.FindSubmatch(text)
	if start == nil {
		return nil
	}
	s := &standard{
		name: "BAI2, by account", record: "^03,", key: "2", delimiter: ",",
		options: flow.Flat{Header: "^01,", Trailer: "^99,", Addenda: "^(16|88|49),", Sections: []flow.Section{{Start: "^02,", End: "^98,"}}},
		totals:  bai2Totals,
	}
	lines := tabular.SplitLines(text)
	length, _ := strconv.Atoi(string(start[1])) // without one it is 0
	switch {
	case length > 0 && len(lines[0]) > length && bai2Code.Match(lines[0][length:]):
		s.options.RecordLength = length
	case slices.ContainsFunc(lines, func(line []byte) bool {
		return bytes.Contains(line, []byte("/02,")) || bytes.Contains(line, []byte("/03,"))
	}) &&
		!slices.ContainsFunc(lines, func(line []byte) bool { return bytes.HasPrefix(line, []byte("03,")) }):
		// A slash within free text ends a line too, but the rest stays with it as addenda.
		s.options.LineEnd, s.options.Addenda = "/", otherLines
	case slices.ContainsFunc(lines, func(line []byte) bool { return !bai2Code.Match(line) }):
		s.options.Addenda = otherLines
	}
	return s
}

// idoc knows SAP's flat IDocs. Each starts with a control record: 10 columns of name, 3 of client and 16 of DOCNUM.
func idoc(text []byte) *standard {
	if !idocStart.Match(text) {
		return nil
	}
	return &standard{name: "SAP IDoc, by document", record: "^EDI_DC", key: "14-29", ownKey: true, options: flow.Flat{Addenda: otherLines}}
}

var idocStart = regexp.MustCompile(`^EDI_DC(40_U|40  |    )`)

var (
	// statementStart is the first fields of a statement: its reference, perhaps a related one, and its account.
	statementStart = regexp.MustCompile(`(?m)(?:^|\r|\{4:):20:[^\r\n]*[\r\n]+(?::21:[^\r\n]*[\r\n]+)?:25P?:`)
	// statementEnd is the line that closes a statement, such as - or -XXX, when something other than the next :20: follows.
	statementEnd = regexp.MustCompile(`(\r?\n-[A-Z]*\r?\n)\s*[^:\s][^\r\n]*(?:\r?\n[^:\r\n][^\r\n]*){0,4}\r?\n:20:`)
	// blockJoint is what stands before a SWIFT header block that does not start a line.
	blockJoint = regexp.MustCompile(`(\$|\x03|-\})\x01?\{1:`)
	blockStart = regexp.MustCompile(`(?m)^[\x01$]?\{1:`)
)

// mt940 knows SWIFT statements, bare or in their header blocks. Banks give many the same :20: reference, so there is no key.
func mt940(text []byte) *standard {
	const longestPreamble = 1024
	if at := statementStart.FindIndex(text); at == nil || at[0] > longestPreamble {
		return nil
	}
	const account = `:25P?:([^\r\n]+)`
	s := &standard{
		name: "MT940, by statement", record: "^:20:", others: []string{account}, options: flow.Flat{Addenda: otherLines},
		notes: []string{"each statement is a message; to have one for each account, set key to '" + account + "'"},
	}
	blocks := bytes.Count(text, []byte("{1:"))
	joint, end := blockJoint.FindSubmatch(text), statementEnd.FindSubmatch(text)
	switch {
	case blocks > 0 && blocks == len(blockStart.FindAllIndex(text, -1)):
		s.record = `^\W?\{1:`
	case blocks > 0 && blocks-1 == bytes.Count(text, []byte("}}{1:")):
		// Each ends with a trailer block. A header block may end so too, and the rest goes with it as addenda.
		s.record, s.options.LineEnd = `^\W?\{1:`, "}}"
	case blocks > 0 && joint != nil:
		s.record, s.options = ":20:", flow.Flat{LineEnd: string(joint[1])}
	case blocks > 0:
		s.unknown = "it is MT940, but no one mark stands between its statements"
	case end != nil:
		// Each statement has lines of the bank's own above its :20:, so only its end can be told.
		s.record, s.options = ":20:", flow.Flat{LineEnd: string(end[1])}
	}
	return s
}
