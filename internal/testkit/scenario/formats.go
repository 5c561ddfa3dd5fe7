package scenario

import (
	"compress/gzip"
	"fmt"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/testkit/inputtest"
)

func csvSavings(c *Case) {
	const header, rowsA, rowB = "Order No;Item\r\n", "A;crème\r\nA;\"two\nlines\"\r\n", "B;nuts\r\n"
	const table = header + rowB + rowsA
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(table)
	c.Must(err)
	var packed strings.Builder
	packer := gzip.NewWriter(&packed)
	_, err = packer.Write([]byte(table))
	c.Must(err)
	c.Must(packer.Close())

	c.Delivered(c.Upload(c.File("plain.csv", table)), c.Upload(c.File("wide.csv", wide)), c.Upload(c.File("packed.csv.gz", packed.String())))
	want := map[string]string{}
	for n := 1; n <= 3; n++ {
		want[fmt.Sprintf("A/%d.csv", n)], want[fmt.Sprintf("B/%d.csv", n)] = header+rowsA, header+rowB
	}
	c.Equal("the outbox", c.Outbox(), want)
}

func countedLines(c *Case) {
	const lines = "H North\nDA bolts\nDB nuts\nDA washers\n"
	short := c.Upload(c.File("short.txt", lines+"T4\n"))
	c.Delivered(c.Upload(c.File("whole.txt", lines+"T3\n")))
	b := c.Closed(short)
	c.Equal("the short file", b.State, state.BatchRejected)
	c.Contains(b.Cause, "4", "3", "record")
	c.Equal("the outbox", c.Outbox(), map[string]string{
		"A/1.txt": "H North\nDA bolts\nDA washers\nT3\n",
		"B/1.txt": "H North\nDB nuts\nT3\n",
	})
}

// splitsInTwo checks the messages of a file with the keys A and B.
func (c *Case) splitsInTwo(extension, file, a, b string) {
	c.Helper()
	c.Delivered(c.Upload(c.File("orders"+extension, file)))
	c.Equal("the outbox", c.Outbox(), map[string]string{"A/1" + extension: a, "B/1" + extension: b})
}

func jsonLines(c *Case) {
	const a, b = `{"order":{"id":"A"},"n":12345678901234567890}` + "\n", `{"order":{"id":"B"}}` + "\n"
	c.splitsInTwo(".jsonl", a+b+a, a+a, b)
}

func jsonDocument(c *Case) {
	const a, b = `{"id":"A"}`, `{"id":"B"}`
	document := func(orders ...string) string {
		return fmt.Sprintf(`{"count":%d,"orders":[%s]}`, len(orders), strings.Join(orders, ","))
	}
	c.splitsInTwo(".json", document(a, b, a), document(a, a), document(b))
}

func zipArchives(c *Case) {
	several := c.Upload(c.File("week.zip", inputtest.Zip(
		"week/3.xml", orders("A3"), "week/2.xml", "<Orders>", "__MACOSX/week/._1.xml", "\x00", "week/1.xml", orders("A1", "B1"))))
	single := c.Upload(c.File("day.zip", inputtest.Zip("4.xml", orders("A4"))))
	archive := c.Closed(several)
	c.Equal("the archive", []any{archive.State, archive.Files}, []any{state.BatchUnzipped, 3})
	files := archive.Entries()
	c.Delivered(files[0], files[2], single)
	bad := c.Closed(files[1])
	c.Equal("its second file", []any{bad.State, bad.Archive}, []any{state.BatchRejected, several})
	c.Contains(bad.Source, "week.zip!/week/2.xml")
	c.Equal("A", c.Received("/to", "A"), "A1 A3 A4")
}

func flatFileSchema(c *Case) {
	order := func(plant, number, due, lines string) string {
		return fmt.Sprintf(`<?xml version="1.0" encoding="utf-8"?><Shipments xmlns="urn:example:shipments"><Order>`+
			`<Head plant="%s"><Number>%s</Number><Due>%s</Due></Head>%s</Order></Shipments>`, plant, number, due, lines)
	}
	line := func(article string, quantity int) string {
		return fmt.Sprintf("<Line><Article>%s</Article><Quantity>%d</Quantity></Line>", article, quantity)
	}
	id := c.Upload(c.example("flat-file/shipments.txt"))
	c.Equal("the batch", c.Closed(id).Reconciliation, state.Reconciliation{Records: 3, Delivered: 2, SetAside: 1})
	c.Equal("the documents", c.bodies("application/xml"), map[string]string{
		"north": order("north", "PO-1", "2026-05-04", line("BOLT-M8", 120)+line("NUT-M8", 120)),
		"south": order("south", "PO-3", "2026-05-05", line("RIVET", 7)),
	})
	bad := collect(c, c.Report.SetAside(c.Context(), id))
	c.Equal("records set aside", len(bad), 1)
	c.Equal("its line and text", []any{bad[0].Line, strings.Fields(bad[0].Text)}, []any{int64(5), []string{"H;south;PO-2;20260504", "DWASHER"}})
}

func setAside(c *Case) {
	id := c.Upload(c.File("orders.xml", "<Orders>\n<Order id=\"A\" label=\"A1\"/>\n<Order label=\"keyless\"/>\n</Orders>\n"))
	c.Equal("the batch", c.Closed(id).Reconciliation, state.Reconciliation{Records: 2, Delivered: 1, SetAside: 1})
	c.Equal("A", c.Received("/to", "A"), "A1")
	bad := collect(c, c.Report.SetAside(c.Context(), id))
	c.Equal("records set aside", len(bad), 1)
	c.Equal("its line and label", []any{bad[0].Line, Labels(bad[0].Text)}, []any{int64(3), "keyless"})
	c.Contains(bad[0].Cause, "id")
}

func duplicateFile(c *Case) {
	first, again := c.Upload(c.Orders("A1")), c.Upload(c.File("resent.xml", orders("A1")))
	suspended := c.Suspended("")
	c.Equal("what is suspended", []string{suspended.ID, suspended.Cause}, []string{again, state.CauseDuplicate})
	c.skip(again)
	c.Delivered(first, c.Upload(c.Orders("A2")))
	c.Equal("the duplicate", c.Closed(again).Reconciliation, state.Reconciliation{Records: 1, Skipped: 1})
	c.Equal("A", c.Received("/to", "A"), "A1 A2")
}

func shapedMessages(c *Case) {
	order := func(label, status, declares string) string {
		return fmt.Sprintf(`<o:Order%s id="%s" label="%s" status="%s"/>`, declares, label[:1], label, status)
	}
	const declares = ` xmlns:o="urn:o"`
	id := c.Upload(c.File("orders.xml", "<Orders"+declares+">"+order("A1", "new", "")+order("B1", "draft", "")+order("A2", "rush", "")+"</Orders>"))
	c.Equal("the batch", c.Closed(id).Reconciliation, state.Reconciliation{Records: 3, Delivered: 2, Filtered: 1})
	c.Equal("the outbox", c.Outbox(), map[string]string{"A/1.xml": order("A1", "new", declares), "A/2.xml": order("A2", "rush", declares)})
	second, err := c.Report.Message(c.Context(), state.MessageID(id, 1))
	c.Must(err)
	c.Equal("its fields", second.Fields, map[string]string{"status": "rush"})
}

func restatedTotals(c *Case) {
	const start = `<?xml version="1.0" encoding="%s"?><Pay n="%d" sum="%s">`
	const a1, b, a2 = `<Tx to="A">0.10</Tx>`, `<Tx to="B" note="%s">10</Tx>`, `<Tx to="A">0.2</Tx>`
	c.Delivered(c.Upload(c.File("pay.xml", fmt.Sprintf(start+a1+b+a2+"</Pay>", "UTF-8", 3, "10.30", "é"))))
	c.Equal("the outbox", c.Outbox(), map[string]string{
		"A/1.xml": fmt.Sprintf(start+a1+a2+"</Pay>", "windows-1252", 2, "0.30"),
		"B/1.xml": fmt.Sprintf(start+b+"</Pay>", "windows-1252", 1, "10.00", "\xe9"),
	})
}
