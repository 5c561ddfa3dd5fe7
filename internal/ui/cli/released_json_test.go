package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/debatch/debatch/internal/testkit/enginetest"
	"github.com/debatch/debatch/internal/testkit/midway"
)

// releasedRun is what a command printed in a release, in a copy of that release's midway store.
// In Output, "<text>" stands for any words, "<time>" for any time and "<number>" for any number.
type releasedRun struct {
	Command string `json:"command"`
	Status  int    `json:"status"`
	Output  any    `json:"output,omitempty"`
}

// The manual promises that the fields of --json are stable. Add a file at each release.
func TestReleasedJSONFieldsKeepTheirMeaning(t *testing.T) {
	t.Parallel()
	for file, fixture := range map[string]midway.Fixture{"output.jsonl": midway.Format1, "output-2.jsonl": midway.Format2} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			repeatReleasedRuns(t, file, fixture)
		})
	}
}

func repeatReleasedRuns(t *testing.T, file string, fixture midway.Fixture) {
	store := openMidway(t, midway.NewReceiver(t, repositoryRoot, fixture))
	enginetest.Check(t, os.CopyFS(filepath.Join(store.dir, "files"), os.DirFS("testdata/released/files")))
	released, err := os.ReadFile(filepath.Join("testdata/released", file))
	enginetest.Check(t, err)
	for line := range strings.Lines(string(released)) {
		var want releasedRun
		enginetest.Check(t, json.Unmarshal([]byte(line), &want))
		stdout, status := store.exec(strings.Fields(want.Command)...)
		if status != want.Status {
			t.Errorf("debatch %s: the exit status is %d, and was %d", want.Command, status, want.Status)
		}
		if want.Output == nil {
			continue
		}
		var got any
		enginetest.Check(t, json.NewDecoder(strings.NewReader(stdout)).Decode(&got))
		for _, change := range changes("", got, want.Output) {
			t.Errorf("debatch %s: %s", want.Command, change)
		}
	}
}

// changes lists what got has lost or altered of want. Objects may have more fields, and arrays more elements.
func changes(path string, got, want any) (found []string) {
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for name, value := range want {
			found = append(found, changes(path+"."+name, fields[name], value)...)
		}
		return found
	case []any:
		if elements, isArray := got.([]any); isArray {
			return arrayChanges(path, elements, want)
		}
	default:
		if matches(got, want) {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s is %#v, and was %#v", path, got, want)}
}

func arrayChanges(path string, got, want []any) (found []string) {
	for i, element := range want {
		path := fmt.Sprintf("%s[%d]", path, i)
		if len(got) == 0 {
			return append(found, path+" has gone")
		}
		at := max(0, slices.IndexFunc(got, func(candidate any) bool { return len(changes(path, candidate, element)) == 0 }))
		found, got = append(found, changes(path, got[at], element)...), got[at+1:]
	}
	return found
}

func matches(got, want any) bool {
	text, _ := got.(string)
	switch want {
	case "<text>":
		return text != ""
	case "<time>":
		_, err := time.Parse(time.RFC3339, text)
		return err == nil
	case "<number>":
		_, isNumber := got.(float64)
		return isNumber
	default:
		return got == want
	}
}

func TestOnlyAdditionsAreNoChange(t *testing.T) {
	const released = `[{"n": 1, "at": "<time>"}, {"n": 2, "why": "<text>"}]`
	for now, want := range map[string]int{
		`[{"n": 1, "at": "2030-01-01T06:00:00Z", "new": 1}, {"n": 9}, {"n": 2, "why": "no"}]`: 0,
		`[{"n": "1", "at": "2030-01-01T06:00:00Z"}, {"n": 2, "why": "no"}]`:                   1,
		`[{"n": 1, "at": 1893477600}, {"n": 3, "cause": "no"}]`:                               3,
		`[{"n": 1, "at": "2030-01-01T06:00:00Z"}]`:                                            1,
		`{"list": []}`: 1,
	} {
		var before, after any
		enginetest.Check(t, json.Unmarshal([]byte(released), &before))
		enginetest.Check(t, json.Unmarshal([]byte(now), &after))
		if found := changes("", after, before); len(found) != want {
			t.Errorf("%s has the changes %q, want %d", now, found, want)
		}
	}
}
