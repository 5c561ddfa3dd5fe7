// Package manual gives tests the commands that the docs tell a user to type.
package manual

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// Commands returns each block of shell commands under a heading of a page. There must be one.
func Commands(t testing.TB, page, heading string) []string {
	t.Helper()
	return Blocks(t, page, heading, "sh")
}

// Blocks returns each block of code in a language under a heading of a page. There must be one.
func Blocks(t testing.TB, page, heading, language string) (blocks []string) {
	t.Helper()
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(text), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	fenced := regexp.MustCompile("(?s)```" + language + "\n(.*?)```")
	for _, block := range fenced.FindAllStringSubmatch(section, -1) {
		blocks = append(blocks, block[1])
	}
	if blocks == nil {
		t.Fatalf("%s has no %s block under %q", page, language, heading)
	}
	return blocks
}
