package formattest

import (
	"context"
	"maps"
	"os"
	"strings"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/repair"
	"github.com/debatch/debatch/internal/split"
	"github.com/debatch/debatch/internal/testkit/inputtest"
)

// CheckRepairs checks that each of a file's messages is sound: taken as a correction of itself,
// it has the same records and fields.
func CheckRepairs(t T, content string, reading flow.Reading) {
	t.Helper()
	check := func(ctx context.Context, messages []split.Staged) error {
		for _, staged := range messages {
			text, err := os.ReadFile(staged.Path)
			if err != nil {
				return err
			}
			m := repair.Message{
				Reading: *staged.Reading, Source: "file", Key: string(staged.Key), Type: reading.Types[staged.Type].Name,
				Fields: staged.Fields.Map(reading.Fields), Document: inputtest.File("file", string(text)),
			}
			var again strings.Builder
			result, err := repair.Read(ctx, m.Document, m)
			if err == nil {
				err = result.Write(&again)
			}
			if err != nil || result.Records != staged.Records || !maps.Equal(result.Fields, m.Fields) {
				t.Fatalf("the message %q, with %d records and the fields %v, is repaired as %q, with %d and %v: %v",
					text, staged.Records, m.Fields, &again, result.Records, result.Fields, err)
			}
		}
		return nil
	}
	dir, err := os.MkdirTemp("", "formattest-")
	if err == nil {
		defer os.RemoveAll(dir)
		_, err = split.ToDir(context.Background(), inputtest.File("file", content), reading, dir, split.DirOptions{Finish: check})
	}
	if err != nil {
		t.Fatalf("%v", err)
	}
}
