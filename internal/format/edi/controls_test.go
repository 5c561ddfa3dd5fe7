package edi_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/debatch/debatch/internal/format"
	"github.com/debatch/debatch/internal/format/record"
	"github.com/debatch/debatch/internal/format/tree"
	"github.com/debatch/debatch/internal/testkit/formattest"
	"github.com/debatch/debatch/internal/testkit/inputtest"
)

// numbered gives an X12 interchange another control number.
func numbered(control int, text string) string {
	return strings.ReplaceAll(text, "000000031", strconv.Itoa(control))
}

var newNumber = regexp.MustCompile(`[1-9]\d{8}`)

// firstNumber is the lowest new control number in some messages.
func firstNumber(messages files) int {
	all := strings.NewReplacer("\r\n", "").Replace(fmt.Sprint(messages))
	first, _ := strconv.Atoi(slices.Min(append(newNumber.FindAllString(all, -1), "none")))
	return first
}

func TestControlNumbers(t *testing.T) {
	const x12, edifact = "format: x12, key: BEG03", "format: edifact, key: BGM02"
	a, b := order(1, "A"), order(2, "B")
	ma, mb := message(1, "BGM+220+A"), message(2, "BGM+220+B")
	alone := func(n int, set string) string { return numbered(n, interchange(group(n, set))) }
	onlyA := func(n int) files { return files{"A.edi": alone(n, a)} }
	referenced := func(reference, text string) string { return strings.ReplaceAll(text, "+31'", "+"+reference+"'") }
	wrapped := func(text string) string {
		return text[:94] + "\r\n" + text[94:len(text)-3] + "\r\n" + text[len(text)-3:]
	}
	const ta1 = "TA1*000000009*260504*0900*A*000~"
	acknowledging := func(text string) string { return text[:len(isa)] + ta1 + text[len(isa):] }

	for _, c := range []struct {
		name, flow, file string
		want             func(first int) files
	}{
		{"each piece has its own", x12, interchange(group(7, a, b)), func(n int) files {
			return files{"A.edi": alone(n, a), "B.edi": alone(n+1, b)}
		}},
		{"what is not cut keeps its bytes", x12, interchange(group(7, a, a), group(8, a)), func(int) files {
			return files{"A.edi": interchange(group(7, a, a), group(8, a))}
		}},
		{"a whole group keeps its own among cut ones", x12, interchange(group(7, a, b), group(8, a), group(9, b, a)), func(n int) files {
			return files{
				"A.edi": numbered(n, interchange(group(n, a), group(8, a), group(n+2, a))),
				"B.edi": numbered(n+1, interchange(group(n+1, b), group(n+3, b))),
			}
		}},
		{"only one of two interchanges is cut", x12, interchange(group(7, a, b)) + interchange(group(8, a)), func(n int) files {
			return files{"A-1.edi": alone(n, a), "B-1.edi": alone(n+1, b), "A-2.edi": interchange(group(8, a))}
		}},
		{"where cuts too", x12 + `, where: 'key == "A"'`, interchange(group(7, a, b)), onlyA},
		{"wrapped lines keep their length", x12, wrapped(interchange(group(7, a, b))), func(n int) files {
			return files{"A.edi": wrapped(alone(n, a)), "B.edi": wrapped(alone(n+1, b))}
		}},
		{"line breaks as terminators", x12, strings.ReplaceAll(interchange(group(7, a, b)), "~", "\r\n"), func(n int) files {
			return files{"A.edi": strings.ReplaceAll(alone(n, a), "~", "\r\n"), "B.edi": strings.ReplaceAll(alone(n+1, b), "~", "\r\n")}
		}},
		{"the longer numbers count against message.bytes", fmt.Sprintf("format: x12, message: {bytes: %d}", len(interchange(group(7, a, b)))+15), interchange(group(7, a, b, a)), func(n int) files {
			return files{"1.edi": alone(n, a), "2.edi": alone(n+1, b), "3.edi": alone(n+2, a)}
		}},
		{"a TA1 is delivered once", x12, acknowledging(interchange(group(7, a, b))), func(n int) files {
			return files{"A.edi": acknowledging(alone(n, a)), "B.edi": alone(n+1, b)}
		}},
		{"a TA1 outlives a set that is left out", x12 + `, where: 'key == "A"'`, acknowledging(interchange(group(7, b, a))), func(n int) files {
			return files{"A.edi": acknowledging(alone(n, a))}
		}},
		{"EDIFACT's groups", edifact, "UNA:+.? '" + exchange("UNOA:2", functionalGroup(5, ma, mb)), func(n int) files {
			return files{
				"A.edi": "UNA:+.? '" + referenced(strconv.Itoa(n), exchange("UNOA:2", functionalGroup(n, ma))),
				"B.edi": "UNA:+.? '" + referenced(strconv.Itoa(n+1), exchange("UNOA:2", functionalGroup(n+1, mb))),
			}
		}},
		{"a long reference keeps its width", edifact, referenced("ORDER?+00000031", exchange("UNOA:2", ma, mb)), func(n int) files {
			return files{"A.edi": referenced(fmt.Sprintf("%014d", n), exchange("UNOA:2", ma)), "B.edi": referenced(fmt.Sprintf("%014d", n+1), exchange("UNOA:2", mb))}
		}},
	} {
		first := firstNumber(formattest.Split(t, c.file, formattest.Reading(t, c.flow)))
		formattest.Run(t, []formattest.Case{{Name: c.name, Flow: c.flow, File: c.file, Want: c.want(first)}})
	}
	formattest.Run(t, []formattest.Case{
		{Name: "no such choice", Flow: x12 + ", control_numbers: fresh", Fault: "use new or keep"},
		{Name: "no envelope", Flow: x12 + ", control_numbers: new, envelope: none", Fault: "no effect"},
		{Name: "no EDI", Flow: "format: csv, control_numbers: keep", Fault: "set format to x12 or edifact"},
		{Name: "a TA1 with no envelope", Flow: x12 + ", envelope: none", File: acknowledging(interchange(group(7, a))), Want: files{"A.edi": a}, Warning: "in no message"},
	})
}

func TestControlNumbers_OfAnEarlierReleaseStayAsTheyWere(t *testing.T) {
	reading := formattest.Reading(t, "format: x12, key: BEG03")
	reading.PinnedAt = 2
	acknowledging := func(sets ...string) string { return isa + "TA1*1~" + interchange(group(7, sets...))[len(isa):] }
	a, b := order(1, "A"), order(2, "B")
	if got := formattest.Split(t, acknowledging(a, b), reading); !maps.Equal(got, files{"A.edi": acknowledging(a), "B.edi": acknowledging(b)}) {
		t.Errorf("messages = %q", got)
	}
}

func TestControlNumbers_WrapAround(t *testing.T) {
	controls := record.Controls{First: 999_999_999, Messages: 2}
	got := []int64{controls.Of(0).Number(0), controls.Of(1).Number(0), controls.Of(1).Number(1)}
	if !slices.Equal(got, []int64{999_999_999, 100_000_000, 100_000_002}) {
		t.Errorf("numbers = %d", got)
	}
}

func TestControlNumbers_AreDistinctAndWithinWhatIsReserved(t *testing.T) {
	headers := regexp.MustCompile(`(ISA|GS)[^~]*\*(\d{9})\*`)
	rapid.Check(t, func(t *rapid.T) {
		var groups []string
		var read record.Progress
		for g, keys := range rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom([]string{"A", "B", "C", "D"}), 1, 4), 1, 5).Draw(t, "keys") {
			var sets []string
			for i, key := range keys {
				sets = append(sets, order(i+1, key))
			}
			groups, read.Records = append(groups, group(g+1, sets...)), read.Records+int64(len(sets))
		}
		limit := rapid.SampledFrom([]string{"", ", message: {records: 2}", ", message: {bytes: 400}"}).Draw(t, "limit")
		file, reading := interchange(groups...), formattest.Reading(t, "format: x12, key: BEG03"+limit)
		messages := formattest.Split(t, file, reading)
		formattest.CheckRepairs(t, file, reading)
		reading.Found, read.Messages = formattest.Scan(t, file, reading).Summary.Found, len(messages)
		need, seen := format.Named(reading.Format).NeedsControls(reading, read), map[string]bool{}
		for _, message := range messages {
			if reading.Limit.Bytes > 0 && len(message) > 400 {
				t.Fatalf("%q, of %d bytes", message, len(message))
			}
			for _, header := range headers.FindAllStringSubmatch(message, -1) {
				number, _ := strconv.ParseInt(header[2], 10, 64)
				if len(messages) > 1 && (seen[header[1]+header[2]] || number < need.Seed || number >= need.Seed+need.Count) {
					t.Fatalf("%s has %d, of %+v: %q", header[1], number, need, messages)
				}
				seen[header[1]+header[2]] = true
			}
		}
	})
}

func TestRecords_WithNoEnvelopeHaveTheirFilesSeparators(t *testing.T) {
	claim := interchange(group(7, set("837", 1, "CLM*11:B^12")))
	const claimed = `{"CLM":{"CLM01":["11","12"],"CLM01.2":"B"}}`
	for _, c := range []struct{ format, file, want string }{
		{"x12", claim, claimed},
		{"x12", claim + replacing("~", "\r\n", ":", ">")(claim) + replacing("*", "|", ":", "<")(claim), claimed},
		{"x12", claim + replacing(":", ">")(claim), "is a separator in only some of the file's interchanges"},
		{"edifact", `UNA|^,\ ~` + replacing(":", "|", "+", "^", "'", "~", "?", `\`)(exchange("UNOC:3", message(1, "FTX+\xe9?':b"))), `{"FTX":{"FTX01":"é~","FTX01.2":"b"}}`},
		{"edifact", exchange("UNOW:4", message(1, "FTX+a*b")), `{"FTX":{"FTX01":["a","b"]}}`},
	} {
		reading := formattest.Reading(t, "envelope: none, format: "+c.format)
		messages := formattest.Split(t, c.file, reading)
		reading.Found = formattest.Scan(t, c.file, reading).Summary.Found
		for _, message := range messages {
			var got string
			err := format.Records(inputtest.File("message", message), reading, func(value any) error {
				got = string(tree.JSON(value))
				return nil
			})
			if !strings.Contains(fmt.Sprint(got, err), c.want) {
				t.Errorf("%q gives %s, %v\nwant %s", message, got, err, c.want)
			}
		}
	}
}
