package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/debatch/debatch/internal/testkit/enginetest"
	"github.com/debatch/debatch/internal/testkit/manual"
)

// The guide's service and stack are left to the tests of serve and of LocalStack.
func TestGuidePrintsWhatItShows(t *testing.T) {
	const guide = "../../../docs/guide.md"
	dir := t.TempDir()
	enginetest.Check(t, os.CopyFS(dir, os.DirFS("../../../examples/guide")))
	follow := func(heading, outputLanguage string) {
		t.Helper()
		shell := exec.CommandContext(t.Context(), "sh", "-ec", strings.Join(manual.Commands(t, guide, heading), ""))
		shell.Dir = dir
		output, err := shell.CombinedOutput()
		want := manual.Blocks(t, guide, heading, outputLanguage)[0]
		if err != nil || !strings.Contains(string(output), want) {
			t.Fatalf("%s: want\n%s\ngot %v:\n%s", heading, want, err, output)
		}
	}

	follow("Split a file", "xml")
	config := manual.Blocks(t, guide, "Write a flow", "yaml")[0]
	enginetest.Check(t, os.WriteFile(filepath.Join(dir, "debatch.yaml"), []byte(config), 0o600))
	follow("Write a flow", "text")
	follow("Find a stuck order", "text")
	follow("Repair it", "text")
	follow("Reject a bad file", "text")
}
