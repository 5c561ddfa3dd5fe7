package sequence_test

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/store"
	"github.com/debatch/debatch/internal/testkit/enginetest"
	"github.com/debatch/debatch/internal/testkit/formattest"
)

const (
	x12Reading = "format: x12, key: BEG03"
	x12Flow    = x12Reading + ", to: 'lambda:erp'"
)

// x12File has two groups, each with an order for every key.
func x12File(keys ...string) string {
	var orders strings.Builder
	for i, key := range keys {
		fmt.Fprintf(&orders, "ST*850*%d~BEG*00*SA*%s~SE*3*%[1]d~", i+1, key)
	}
	return fmt.Sprintf("ISA*00*          *00*          *ZZ*MILL           *ZZ*SHOP           *260504*0900*U*00401*000000031*0*T*>~"+
		"GS*PO*M*S*20260504*0900*1*X*004010~%sGE*%d*1~GS*PO*M*S*20260504*0900*2*X*004010~%[1]sGE*%[2]d*2~IEA*2*000000031~", orders.String(), len(keys))
}

var x12Trailers = regexp.MustCompile(`(IEA|GE)\*\d+\*(\d+)~`)

// sentDocuments returns what was sent, in order of text. It checks that every try of a
// message had the same document, and that no two messages have one control number.
func sentDocuments(t *testing.T, e *enginetest.Engine) []string {
	t.Helper()
	documents, used := map[string]string{}, map[string]bool{}
	for _, call := range e.Calls {
		if earlier, again := documents[call.ID]; again {
			if earlier != call.Body {
				t.Fatalf("%s was sent as\n%s\nand as\n%s", call.ID, earlier, call.Body)
			}
			continue
		}
		documents[call.ID] = call.Body
		for _, trailer := range x12Trailers.FindAllStringSubmatch(call.Body, -1) {
			if used[trailer[1]+trailer[2]] {
				t.Fatalf("%s is in two messages", trailer[0])
			}
			used[trailer[1]+trailer[2]] = true
		}
	}
	return slices.Sorted(maps.Values(documents))
}

func TestControlNumbers_OfANewStoreAreThoseOfSplit(t *testing.T) {
	e, file := enginetest.New(t, x12Flow), x12File("A", "B", "C")
	e.Upload(file)
	want := slices.Sorted(maps.Values(formattest.Split(t, file, formattest.Reading(t, x12Reading))))
	if got := sentDocuments(t, e); !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestControlNumbers_AreNotSharedByFilesOrFlows(t *testing.T) {
	e := enginetest.Configured(t, "flows: {north: {"+x12Flow+"}, south: {"+x12Flow+"}}")
	// These need more numbers than the clock would pass over between them.
	for _, name := range []string{"north/1.edi", "south/1.edi", "north/2.edi"} {
		e.Admit(name, x12File(enginetest.Keys(20)...))
	}
	e.Drain()
	if got := len(sentDocuments(t, e)); got != 60 {
		t.Errorf("%d messages were sent", got)
	}
}

func TestControlNumbers_OutliveARestore(t *testing.T) {
	e := enginetest.New(t, x12Flow)
	e.Upload(x12File("A", "B"))
	backup := e.Row(store.ControlCounter.Key)
	e.Upload(x12File(enginetest.Keys(20)...))
	e.Overwrite(backup.Key, string(backup.Data))
	e.Wait(time.Minute)
	e.Upload(x12File(enginetest.Keys(20)...))
	if got := len(sentDocuments(t, e)); got != 42 {
		t.Errorf("%d messages were sent", got)
	}
}

func TestControlNumbers_CostOtherFlowsNothing(t *testing.T) {
	for options, file := range map[string]string{enginetest.ByKey: enginetest.Records("a", "b"), x12Flow + ", control_numbers: keep": x12File("A", "B")} {
		e := enginetest.New(t, options)
		e.Table.BeforeGet = func(key port.Key) {
			if key == store.ControlCounter.Key {
				t.Errorf("%s reads the counter", options)
			}
		}
		if e.Upload(file); len(e.Accepted) != 2 {
			t.Errorf("%s delivers %d messages", options, len(e.Accepted))
		}
	}
}

// mishapTable has a mishap in the place of one write.
type mishapTable struct {
	port.Table
	writesLeft int
	mishap     func(write func() error) error
}

func (t *mishapTable) Write(ctx context.Context, writes ...port.Write) error {
	write := func() error { return t.Table.Write(ctx, writes...) }
	if t.writesLeft--; t.writesLeft == -1 {
		return t.mishap(write)
	}
	return write()
}

func TestControlNumbers_AreTheSameAfterAMishapAtAnyWrite(t *testing.T) {
	run := func(t *testing.T, at int, mishap func(e *enginetest.Engine, write func() error) error) (sent []string, happened bool) {
		t.Helper()
		e := enginetest.New(t, x12Flow)
		ids := []string{e.Admit("orders/1.edi", x12File(enginetest.Keys(6)...)), e.Admit("orders/2.edi", x12File("A", "B"))}
		table := &mishapTable{Table: e.Table, writesLeft: at, mishap: func(write func() error) error { return mishap(e, write) }}
		e.Env.Table = table
		e.Drain()
		for range 4 {
			e.Wait(e.Env.Tuning.Grace)
		}
		for _, id := range ids {
			if b := e.Batch(id); b.Tally.Delivered != b.Progress.Records {
				t.Fatalf("at write %d, a batch is left %s, with %+v", at, b.State, b.Tally)
			}
		}
		return sentDocuments(t, e), table.writesLeft < 0
	}
	want, _ := run(t, -1, nil)
	for name, mishap := range map[string]func(*enginetest.Engine, func() error) error{
		"its answer is lost": func(_ *enginetest.Engine, write func() error) error {
			_ = write() // the caller is told of a conflict in any case, as when a request is repeated
			return port.ErrConflict
		},
		"all other work is lost": func(e *enginetest.Engine, write func() error) error {
			e.Lose()
			return write()
		},
		"the chunks are lost": func(e *enginetest.Engine, write func() error) error {
			e.Table.DropCached(func(port.Key, time.Time) bool { return true })
			return write()
		},
	} {
		t.Run(name, func(t *testing.T) {
			for at, happened := 0, true; happened; at++ {
				var got []string
				if got, happened = run(t, at, mishap); !slices.Equal(got, want) {
					t.Fatalf("at write %d:\n got %q\nwant %q", at, got, want)
				}
			}
		})
	}
}
