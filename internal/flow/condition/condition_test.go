package condition

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func test(text, value string) (bool, error) {
	return Test(text, Facts{Key: "A-1", Records: 7, Fields: map[string]string{"v": value}})
}

func TestDate_ReadsXMLSchemasFormsInAnyZone(t *testing.T) {
	defer func(zone *time.Location) { time.Local = zone }(time.Local)
	time.Local, _ = zoneNamed("Europe/Berlin")
	for value, want := range map[string]string{
		"2024-05-31T10:00:00":            "2024-05-31T10:00:00Z",
		" 2024-05-31T10:00:00.1234567\n": "2024-05-31T10:00:00.1234567Z",
		"2024-05-31T10:00:00.5+02:00":    "2024-05-31T08:00:00.5Z",
		"2024-05-31T10:00:00-00:00":      "2024-05-31T10:00:00Z",
		"2024-05-31T24:00:00":            "2024-06-01T00:00:00Z",
		"2024-05-31":                     "2024-05-31T00:00:00Z",
		"2024-05-31Z":                    "2024-05-31T00:00:00Z",
		"2024-05-31-05:00":               "2024-05-31T05:00:00Z",
		"2024-05-31 10:00:00":            "2024-05-31T10:00:00Z",
		"Fri, 31 May 2024 10:00:00 GMT":  "2024-05-31T10:00:00Z",
	} {
		if holds, err := test(fmt.Sprintf("date(v).UTC().Format(%q) == %q", time.RFC3339Nano, want), value); !holds {
			t.Errorf("%q is not %s: %v", value, want, err)
		}
	}
	for _, text := range []string{
		`date("31.05.2024 10", "02.01.2006 15", "Europe/Berlin") == date("2024-05-31T08:00:00")`,
		`date(timezone("Europe/Berlin"), "2024-05-31T10:00:00") == date("2024-05-31T08:00:00")`,
		`date("2024-05-31T10:00:00+02:00").AddDate(0, 7, 0) == date("2024-12-31T08:00:00")`,
		`date("2024-06-01") - date("2024-05-31") == duration("24h")`,
	} {
		if holds, err := test(text, ""); !holds {
			t.Errorf("%s does not hold: %v", text, err)
		}
	}
	if holds, err := Test(`date(date) > date("2024-01-01") && date != ""`, Facts{Fields: map[string]string{"date": "2024-05-31"}}); !holds {
		t.Errorf("with a field named date: %v", err)
	}
}

func TestCondition_SaysWhatItCannotWorkOut(t *testing.T) {
	doubling := "let v0 = [v, v]; "
	for i := range 60 {
		doubling += fmt.Sprintf("let v%d = [v%d, v%[2]d]; ", i+1, i)
	}
	const work, memory, zone = "too much work", "memory budget", "machine's time zone"
	for text, want := range map[string]string{
		`date("2024-02-30").Year() > 0`:                                                 "invalid date",
		`date("Fri, 31 May 2024 10:00:00 CEST").Year() > 0`:                             "ambiguous",
		`date("2024", "2006", "Local").Year() > 0`:                                      zone,
		`date("2024-05-31").In(timezone("Local")).Day() > 0`:                            zone,
		`date("2024-05-31").Local().Day() > 0`:                                          zone,
		`key matches v`:                                                                 "pattern in quotes",
		`key not matches "^" + v`:                                                       "pattern in quotes",
		`all(1..int(v), # > 0)`:                                                         memory,
		`len(uniq(1..int(v))) > 0`:                                                      memory,
		`repeat(key, int(v)) != ""`:                                                     memory,
		`let r = 1..900; all(r, all(r, all(r, true)))`:                                  work,
		`let r = 1..4000; all(r, # in r)`:                                               work,
		`reduce(1..99, [#acc, #acc], 0) == []`:                                          work,
		doubling + "v60 == v60":                                                         work,
		strings.Repeat("all($env | keys(), ", 20) + "true" + strings.Repeat(")", 20):    work,
		strings.Repeat("map(", 60) + "[v]" + strings.Repeat(", [#, #])", 60) + " == []": work,
	} {
		if _, err := test(text, "900000"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %q", text, err, want)
		}
	}
}

func TestCondition_TakesOrdinaryLoopsAgainAndAgain(t *testing.T) {
	list := strings.Repeat("7,", 255) + "8"
	for _, text := range []string{
		`any(split(v, ","), # in ["8", "9"])`,
		`count(split(v, ","), int(#) == 7) > 200`,
		`sum(map(split(v, ","), float(#))) > 100`,
		`len(filter(split(v, ","), # == "8")) == 1 && filter(split(v, ","), # > "7")[0] == "8"`,
		`any(["A", "B"], key startsWith #) || any(["A"], # == v)`,
		`reduce(split(v, ","), #acc + int(#) + #index, 0) > 0`,
		`let parts = split(key, "-"); parts[0] == "A" && int(parts[1]) == 1`,
		`all([{a: 1}], .a == 1)`,
		`records in 1..10000000 && key matches "^A" + "-"`,
	} {
		c, err := Compile(text, []string{"v"})
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		for range 100 {
			if holds, err := c.Holds(Facts{Key: "A-1", Records: 7, Fields: map[string]string{"v": list}}); !holds {
				t.Fatalf("%s does not hold: %v", text, err)
			}
		}
	}
}

func TestCompileAsFormat2_StillRefusesADateWithNoZone(t *testing.T) {
	c, err := CompileAsFormat2(`date(key).Year() > 0`, nil)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := c.Holds(Facts{Key: "2024-05-31T10:00:00"}); err == nil {
		t.Error("a record that was bad is now good")
	}
}
