//go:build bugs

package sim

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A mutation rewrites the line of the engine that ends with "// rule: NAME". It names no
// file, so it survives when one is renamed.
type mutation struct {
	rule string
	// rewrite is given the line, and an expression that is true while the bug is switched on.
	rewrite func(t *testing.T, line, on string) string
}

var ifStatement = regexp.MustCompile(`if (.*; )?(.*) \{$`)

// always and never force the condition of an if statement.
func always(rule string) mutation { return forced(rule, "if ${1}%s || ($2) {") }
func never(rule string) mutation  { return forced(rule, "if ${1}!%s && ($2) {") }

func forced(rule, form string) mutation {
	return mutation{rule, func(_ *testing.T, line, on string) string {
		return ifStatement.ReplaceAllString(line, fmt.Sprintf(form, on))
	}}
}

// dropped takes a statement out.
func dropped(rule string) mutation {
	return mutation{rule, func(_ *testing.T, line, on string) string { return "if !" + on + " {" + line + "}" }}
}

// preceded runs some code before a rule's statement.
func preceded(rule, code string) mutation {
	return mutation{rule, func(_ *testing.T, line, on string) string { return "if " + on + " {" + code + "}\n" + line }}
}

// copied runs one rule's statement before another's too.
func copied(rule, before string) mutation {
	return mutation{before, func(t *testing.T, line, on string) string {
		_, _, statement := findRule(t, rule)
		return preceded(before, statement).rewrite(t, line, on)
	}}
}

// findRule returns the file that marks a rule, and the marked line with and without the mark.
func findRule(t *testing.T, rule string) (path, marked, line string) {
	pattern := regexp.MustCompile(`(?m)^(.*\S) +// rule: ` + regexp.QuoteMeta(rule) + `$`)
	internal, err := filepath.Abs("../..")
	check(t, err)
	paths, err := filepath.Glob(filepath.Join(internal, "*", "*", "*.go"))
	check(t, err)
	for _, path := range paths {
		if match := pattern.FindStringSubmatch(read(t, path)); match != nil {
			return path, match[0], match[1]
		}
	}
	t.Fatalf("no line of the engine ends with // rule: %s", rule)
	return "", "", ""
}

// bugVariable names the rule to break, so that one build serves for all the bugs.
const bugVariable = "DELIBERATE_BUG"

// buildWith compiles this package's tests over an engine that has all the mutations.
func buildWith(t *testing.T, mutations []mutation) (binary string) {
	sources := map[string]string{}
	for _, m := range mutations {
		path, marked, line := findRule(t, m.rule)
		if sources[path] == "" {
			sources[path] = read(t, path)
		}
		sources[path] = strings.Replace(sources[path], marked, m.rewrite(t, line, fmt.Sprintf("(deliberateBug == %q)", m.rule)), 1)
		folder := filepath.Dir(path)
		sources[filepath.Join(folder, "deliberate.go")] = fmt.Sprintf(
			"package %s\nimport \"os\"\nvar deliberateBug = os.Getenv(%q)\n", filepath.Base(folder), bugVariable)
	}

	dir, replace := t.TempDir(), map[string]string{}
	for path, source := range sources {
		replace[path] = filepath.Join(dir, fmt.Sprint(len(replace), ".go"))
		check(t, os.WriteFile(replace[path], []byte(source), 0o600))
	}
	encoded, err := json.Marshal(map[string]any{"Replace": replace})
	check(t, err)
	overlay, binary := filepath.Join(dir, "overlay.json"), filepath.Join(dir, "sim.test")
	check(t, os.WriteFile(overlay, encoded, 0o600))
	if output, err := exec.Command("go", "test", "-c", "-tags", "bugs", "-o", binary, "-overlay", overlay, "-vet=off", ".").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return binary
}

// simulateWith runs the simulation with one bug switched on, until that breaks a guarantee.
func simulateWith(binary string, m mutation) ([]byte, error) {
	cmd := exec.Command(binary, "-test.run", "TestCatchesDeliberateBugs")
	cmd.Env = append(os.Environ(), bugVariable+"="+m.rule)
	return cmd.CombinedOutput()
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	check(t, err)
	return string(text)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
