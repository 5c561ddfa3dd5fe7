package config

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/debatch/debatch/internal/option"
)

type testOptions struct {
	testShared
	Mode   string            `yaml:"mode" oneof:"keep drop"`
	On     bool              `yaml:"on"`
	Tries  int               `yaml:"tries"`
	Every  time.Duration     `yaml:"every"`
	Most   option.Size       `yaml:"most"`
	Words  []string          `yaml:"words" option:"verbatim"`
	Params map[string]string `yaml:"params" names:"parameters"`
	Login  *testLogin        `yaml:"login"`
	Rules  []testRule        `yaml:"rules"`
}

type testShared struct {
	Label shouted `yaml:"label"`
}

type testLogin struct {
	User string `yaml:"user" option:"required"`
	Host string `yaml:"host"`
}

func (l *testLogin) Check(at option.Setting) error {
	if l.Host == l.User {
		return at.Key("host").Errorf("host is the user")
	}
	return nil
}

type testRule struct {
	If   string `yaml:"if" option:"alone"`
	Then string `yaml:"then"`
}

type shouted string

func (s *shouted) Check(at option.Setting) error {
	if *s = shouted(strings.ToUpper(string(*s))); *s == "NO" {
		return errors.New(at.Name() + " refuses")
	}
	return nil
}

func decodeTestOptions(t *testing.T, yaml string) (options testOptions, err error) {
	t.Helper()
	root, err := readYAML("f", []byte(yaml))
	if err != nil {
		t.Fatal(err)
	}
	var d decoder
	d.nested(root, &options)
	return options, d.err
}

func TestOptions_AreDecodedKeptAndReadBack(t *testing.T) {
	decoded, err := decodeTestOptions(t, `{label: a, mode: Keep, on: true, tries: 3, every: 1d, most: 2KiB, words: ["", x],
 params: {a: b}, login: {user: u}, rules: [p, {if: q, then: r}]}`)
	want := testOptions{
		testShared{"A"}, "keep", true, 3, 24 * time.Hour, 2048, []string{"", "x"},
		map[string]string{"a": "b"}, &testLogin{User: "u"}, []testRule{{If: "p"}, {"q", "r"}},
	}
	kept := option.Keep(decoded)
	if got := option.Of[testOptions](kept); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v, want %+v", got, err, want)
	}
	if n := testing.AllocsPerRun(10, func() { option.Of[testOptions](kept) }); n > 0 {
		t.Errorf("reading them again made %v allocations", n)
	}
}

func TestOptions_FaultsHaveTheirLines(t *testing.T) {
	for yaml, want := range map[string]string{
		"on: true\nmood: keep":         `f:2: unknown key "mood" in the file: did you mean "mode"?`,
		"mode: kep":                    `f:1: mode cannot be "kep": did you mean "keep"?`,
		"params: x":                    "f:1: params needs the names of parameters",
		"on: true\nlabel: no":          "f:2: label refuses",
		"login:\n  host: h":            "f:1: login needs user: add it",
		"login:\n  user: h\n  host: h": "f:3: host is the user",
		"rules:\n  - a\n  - ''":        "f:3: rules has no value",
	} {
		if _, err := decodeTestOptions(t, yaml); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", yaml, err, want)
		}
	}
}
