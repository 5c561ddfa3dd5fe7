package cli

import (
	"os"
	"strings"
	"testing"
)

// Each line of the file is a command, and those of its flags that a release's manual has shown.
func TestReleasedCommandsAndFlagsRemain(t *testing.T) {
	released, err := os.ReadFile("testdata/released/flags.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(released)) {
		words := strings.Fields(line)
		command, _, err := rootCommand().Find(words[:1])
		if err != nil || command.Name() != words[0] {
			t.Errorf("debatch %s has gone", words[0])
			continue
		}
		for _, flag := range words[1:] {
			if command.Flag(strings.TrimPrefix(flag, "--")) == nil {
				t.Errorf("debatch %s %s has gone", words[0], flag)
			}
		}
	}
}
