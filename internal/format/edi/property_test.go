package edi_test

import (
	"flag"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/debatch/debatch/internal/testkit/formattest"
)

// TestMain makes the properties repeatable. -rapid.seed and -rapid.checks explore further.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func joined(most int, pieces ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, most), func(parts []string) string { return strings.Join(parts, "") })
}

// writer builds files of one dialect.
type writer struct {
	flow        string
	text        *rapid.Generator[string]
	set         func(control int, key, text string) string
	group       func(control int, sets ...string) string
	interchange func(groups ...string) string
	styles      []func(string) string
}

var writers = []writer{
	{
		flow: "format: x12, key: BEG03, control_numbers: keep", text: joined(4, "x", "é", " ", "SE", "?", "*", ":", "^"),
		set:   func(control int, key, text string) string { return set("850", control, "BEG*00*SA*"+key, "MSG*"+text) },
		group: group, interchange: interchange,
		styles: []func(string) string{replacing(), replacing("~", "~\r\n"), replacing("~", "\n", "*", "|"), replacing("~", "\x1c", "*", "\x1d")},
	},
	{
		flow: "format: edifact, key: BGM02, control_numbers: keep", text: joined(4, "x", "\xe9", " ", "UNT", "?'", "??", "?+", "+", ":", "*"),
		set:   func(control int, key, text string) string { return message(control, "BGM+220+"+key, "FTX+"+text) },
		group: functionalGroup, interchange: func(groups ...string) string { return "UNA:+.? '" + exchange("UNOC:3", groups...) },
		styles: []func(string) string{replacing(), replacing("??", "??", "?'", "?'", "'", "'\n"), replacing("'", "~", "+", "|", "?", `\`)},
	},
}

// The model writes each key's interchange afresh, where the splitter cuts it out and restates it.
func TestSplit_GivesEachKeyTheInterchangeThatItsSenderWouldHaveWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := writers[rapid.IntRange(0, 1).Draw(t, "dialect")]
		style := w.styles[rapid.IntRange(0, len(w.styles)-1).Draw(t, "style")]
		var groups []string
		groupsByKey := map[string][]string{}
		for g, keys := range rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom([]string{"A", "B", "C"}), 0, 11), 0, 3).Draw(t, "keys") {
			var sets []string
			setsByKey := map[string][]string{}
			for i, key := range keys {
				text := w.set(i+1, key, w.text.Draw(t, "text"))
				sets, setsByKey[key] = append(sets, text), append(setsByKey[key], text)
			}
			groups = append(groups, w.group(g+1, sets...))
			for key, own := range setsByKey {
				groupsByKey[key] = append(groupsByKey[key], w.group(g+1, own...))
			}
		}
		want := files{}
		for key, own := range groupsByKey {
			want[key+".edi"] = style(w.interchange(own...))
		}
		file, reading := style(w.interchange(groups...)), formattest.Reading(t, w.flow)
		formattest.Scan(t, file, reading)
		if got := formattest.Split(t, file, reading); !maps.Equal(got, want) {
			t.Fatalf("messages = %q\nwant %q", got, want)
		}
	})
}

func TestSplit_TakesALineBreakAnywhere(t *testing.T) {
	for flow, file := range map[string]string{
		"format: x12, key: BEG03":       interchange(group(7, order(1, "A"), order(2, "B"))),
		"format: edifact, key: BGM02.1": "UNA:+.?*'" + exchange("UNOC:4", message(1, "BGM+220+A*1"), message(2, "BGM+220+B")),
	} {
		reading := formattest.Reading(t, flow)
		plain := func(messages files) string {
			return newNumber.ReplaceAllString(strings.ReplaceAll(messages["A.edi"]+messages["B.edi"], "\r\n", ""), "N")
		}
		want := plain(formattest.Split(t, file, reading))
		for at := range len(file) {
			if got := plain(formattest.Split(t, file[:at]+"\r\n"+file[at:], reading)); got != want || got == "" {
				t.Fatalf("after %q:\n got %q\nwant %q", file[:at], got, want)
			}
		}
	}
}

// takesOnlyWhatItCanSplit reads any text. If that is no fault, every message must be sound.
func takesOnlyWhatItCanSplit(t formattest.T, text string) {
	t.Helper()
	for _, name := range []string{"x12", "edifact"} {
		reading := formattest.Reading(t, "format: "+name+", on_bad_record: set_aside, fields: {a: 'FTX[A]02.2', b: BEG03}")
		if formattest.Scan(t, text, reading).Fault != nil {
			continue
		}
		formattest.CheckRepairs(t, text, reading)
	}
}

var seeds = []string{
	interchange(group(7, order(1, "A"), order(2, "B")), group(8)),
	"UNA:+.? '\n" + exchange("UNOC:3", message(1, "FTX+A+?'\xe9:x"), message(2, "BGM+1")) + exchange("UNOW:4", functionalGroup(5, message(1, "FTX+A+é*b"))),
}

func TestScanner_ReadsDamagedFilesTheSameEveryWay(t *testing.T) {
	noise := joined(3, "~", "'", "*", "+", "?", "\n", "\r", " ", "0", "é", "\xff", "\x1a", "\ufeff", "SE*", "GE*1*7~", "UNT+", "UNA", isa)
	rapid.Check(t, func(t *rapid.T) {
		text := []byte(rapid.SampledFrom(seeds).Draw(t, "file"))
		at := rapid.IntRange(0, len(text)).Draw(t, "at")
		end := min(at+rapid.IntRange(0, 3).Draw(t, "cut"), len(text))
		takesOnlyWhatItCanSplit(t, string(slices.Replace(text, at, end, []byte(noise.Draw(t, "noise"))...)))
	})
}

func FuzzScanner(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) { takesOnlyWhatItCanSplit(t, text) })
}
