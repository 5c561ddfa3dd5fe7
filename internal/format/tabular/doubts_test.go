package tabular

import (
	"strings"
	"testing"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/record"
)

// doubtCase is a file, and a part of the cause for which it is refused. A good file has none.
type doubtCase struct {
	name        string
	reading     flow.Reading
	text, cause string
}

func runDoubts(t *testing.T, cases []doubtCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			got := scanEveryWay(t, c.text, c.reading, 3)
			if (got.Fault == nil) != (c.cause == "") || got.Fault != nil && !strings.Contains(got.Fault.Cause, c.cause) || got.Summary.Warnings != nil {
				t.Fatalf("fault = %v and warnings = %q, want the cause %q", got.Fault, got.Summary.Warnings, c.cause)
			}
			older := c.reading
			older.PinnedAt = 2
			if fault := scanEveryWay(t, c.text, older, 3).Fault; fault != nil {
				t.Errorf("an older batch is refused: %v", fault)
			}
			if got.Fault == nil || !strings.Contains(got.Fault.Cause, "set accept") {
				return
			}
			c.reading.Flat.Accept = "."
			if fault := scanEveryWay(t, c.text, c.reading, 3).Fault; fault != nil {
				t.Errorf("accept does not settle it: %v", fault)
			}
		})
	}
}

func TestCSV_RefusesWhatIsNoRecord(t *testing.T) {
	const total, names = "looks like a total", "k,item,n\nAcme,bolts,2.5\nBolt,nuts,3\n"
	by := csvBy("k")
	runDoubts(t, []doubtCase{
		{"a subtotal", by, "k,n\n1,2\nSubtotal,2\n2,3\n", total},
		{"a key's subtotal", by, "k,item,n\nA1,x,2\nA1 Total,,2\nB2,y,3\nB3,z,4\n", total},
		{"a label of any language that adds up", by, names + "Razem,,5.50\n", total},
		{"with decimal commas and no gap", by, "k;n\n1;1.000,5\n2;2\nRazem;1.002,50\n", total},
		{"a sum after many rows", by, "k,item,n\n" + strings.Repeat("Acme,bolts,2\n", sampleRows) + "Razem,,400\n", total},
		{"only a gap after many rows", by, "k,item,n\n" + strings.Repeat("Acme,bolts,2\n", sampleRows) + "Miller,,4.50\n", ""},
		{"a word among codes, and a gap", by, "k,item,n\nA-1,bolts,10\nB-2,nuts,20\nFREIGHT,,5\n", ""},
		{"a trailer with text", by, names + "TRL,ORDERS,2\n", total},
		{"a last customer with a gap", by, names + "Corp,,7\n", ""},
		{"a last amount that happens to be the sum", by, "k,n\nAnn,1\nBob,2\nCid,3\n", ""},
		{"a customer with such a name", by, names + "Total,diesel,7\n", ""},
		{"a longer name", by, "k,n\nAcme,1\nTotal Wine,5\n", ""},
		{"such a name beside its key", by, "name,k,n\nTotal,7,5\nAcme,8,1\n", ""},

		{"units with no key", csvBy(), "a,b\n[m],[kg]\n1,2\n", "row of units"},
		{"a key that is a dash", by, "k,n\n-,5\n", ""},
		{"a row that lacks a field", by, names + "Corp,7\nDeer,pins,1\n", "has 2 fields"},
		{"a row that lacks only unnamed ones", by, "k,n,,\n1,2\n", ""},
		{"no header row", csvBy("#1"), "A,2026-01-05\nB,2026-01-06\n", "set columns"},
		{"columns named for years", csvBy(), "item,2025,2026\nbolts,4,5\n", ""},

		{"a quote that swallows a row", by, "k,a\n1,\"Blue\n2,pipe 5\"\n", "set quote"},
		{"an address of two lines", by, "k,a\nAcme,\"1 Main St\nOslo, Norway\"\n", ""},
		{"a list of two lines", by, "k,a\n1,\"sizes\nS,M\"\n", ""},
	})
}

func TestCSV_RejectsAHeaderThatLacksWhatTheFlowDecidesBy(t *testing.T) {
	const file = "k,Price,Plant\n1,2,N\n"
	by := csvBy("k")
	by.Fields, by.Choices.Steps = []flow.Field{{Name: "plant", At: "Plnt"}}, []string{`plant == "N"`}
	if f := scanEveryWay(t, file, by, 3).Fault; f == nil || !strings.Contains(f.Cause, `no column "Plnt"`) || !strings.Contains(f.Cause, `nearest is "Plant"`) {
		t.Errorf("fault = %v", f)
	}
	older, message, unused := by, by, by
	older.PinnedAt, message.IsMessage, unused.Choices.Steps = 2, true, nil
	for _, reading := range []flow.Reading{older, message, unused} {
		if f := scanEveryWay(t, file, reading, 3).Fault; f != nil {
			t.Errorf("%+v: %v", reading, f)
		}
	}
}

func TestLines_RefusesALastLineThatIsCutShort(t *testing.T) {
	const cut = "probably cut short"
	fixed, fields := linesBy("^D", "2-3"), linesBy("^D", "2")
	runDoubts(t, []doubtCase{
		{"in a column", fixed, "DA1 0040\nDB2 0100\nDC3 00", cut},
		{"before a field", fields, "D;A;bolts;4\nD;B;nuts;10\nD;C;pi", cut},
		{"with no key", linesBy("."), "A1 0040\nB2 0100\nC3 0007\nD4 0", cut},
		{"far shorter than lines that vary a little", fixed, strings.Repeat("DA1 0040 bolts\nDA1 0040 nuts\n", 5) + "DC3 00", cut},
		{"in addenda", using(fixed, flow.Flat{Addenda: "^A"}), strings.Repeat("DA1\nA0040\n", 3) + "DB2\nA00", cut},
		{"in bytes", using(fixed, flow.Flat{ColumnsIn: "bytes"}), "DA1 é 40\nDB2 ab 10\nDC3 ab 1", cut},
		{"within its tag", linesBy("^DTL", "4-5"), "DTLA1\nDT", "damaged or cut short"},

		{"only unended", fixed, "DA1 0040\nDB2 0100", ""},
		{"a shorter last value", fields, "D;A;100\nD;B;200\nD;C;3", ""},
		{"lines that vary", fixed, "DA1 bolts\nDB2 washers\nDC3 pin", ""},
		{"free text", linesBy("."), "hello, world\nbye", ""},
		{"a short trailer", fixed, "DA1 0040\nDB2 0100\nT2", ""},
	})

	aside := with(fixed, flow.Reading{SetAside: true})
	if events := scanEveryWay(t, "DA1 0040\nDC3 00", aside, 1).Events; events[0].Kind != record.Record || events[1].Kind != record.Bad {
		t.Errorf("events = %+v", events)
	}
}

func TestLines_CopiesNoRecordIntoEveryMessage(t *testing.T) {
	by, field := linesBy("^D", "2-3"), linesBy("^D", "2-2")
	counted := with(by, flow.Reading{Count: `^T(\d+)`})
	field.Fields = []flow.Field{{Name: "n", At: "6-7"}}
	runDoubts(t, []doubtCase{
		{"records of another kind at the end", by, "DA1\nPB2\nPC3\n", "set trailer"},
		{"addenda before a trailer that the flow knows", counted, "DA1\nAx\nT1\n", `"Ax" is one of several`},
		{"records of another kind at the start", by, "H\nP1 x\nP2 y\nP3 z\nDA1\n", "widen record"},
		{"an indented last record", by, "DA1 4\n DB2 5\n", "damaged"},
		{"a header of several lines", by, "H1 2026\nH2 North\n-----\nDA1\nT\n", ""},
		{"a trailer and its filler", by, "DA1\nT\n" + strings.Repeat("9", 94) + "\n", ""},
		{"a stated trailer", using(by, flow.Flat{Trailer: "^T"}), "DA1\nT1\nT2\n", ""},

		{"blocks", by, "DA1 40 boltsDB2 10 nuts ", "set record_length"},
		{"terminators", with(linesBy("^D", "2"), flow.Reading{Delimiter: "|"}), "D|A|1~D|B|2~", "line_end"},
		{"one record", by, "DA1 40 boltsDark and hot", ""},
		{"a field that bytes would move", field, "D1é 40\nD2ab 50\n", "set columns_in"},
		{"a line of sums", linesBy(".", "1"), "A1|2\nA1 Total|2\n", "looks like a total"},
		{"a customer with such a name", linesBy(".", "1"), "Total|diesel|2\n", ""},
	})
}
