package command

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/debatch/debatch/internal/connector/outbound"
)

// harmless are the variables that every program is given. None holds a secret.
var harmless = strings.Fields(`
	PATH HOME USER LOGNAME SHELL TMPDIR TEMP TMP TZ
	LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME
	LD_LIBRARY_PATH SSL_CERT_DIR SSL_CERT_FILE
	CLASSPATH DOTNET_ROOT JAVA_HOME NODE_PATH PYTHONPATH VIRTUAL_ENV
	APPDATA COMSPEC LOCALAPPDATA PATHEXT PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) PSMODULEPATH
	SYSTEMDRIVE SYSTEMROOT USERNAME USERPROFILE WINDIR`)

// environment is all the variables that a program gets.
func environment(call outbound.Call) (env []string) {
	secret := call.Flow.EnvNames()
	inherited := slices.DeleteFunc(slices.Clone(harmless), func(name string) bool { return slices.Contains(secret, name) })
	for _, name := range append(inherited, optionsOf(call.Step).Env...) {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	return append(env, variables(call)...)
}

var notInAName = regexp.MustCompile(`[^A-Z0-9]`)

// variables tell the program about its message.
func variables(call outbound.Call) (env []string) {
	facts := call.Facts
	values := map[string]string{
		"IDEMPOTENCY_KEY": facts.IdempotencyKey, "ID": facts.ID, "FLOW": facts.Flow, "BATCH": facts.Batch,
		"KEY": facts.Key, "TYPE": facts.Type, "SOURCE": call.Source, "CONTENT_TYPE": call.Body.ContentType,
		"CONVOY": strconv.FormatInt(facts.Convoy, 10), "SEQUENCE": strconv.FormatInt(facts.Sequence, 10),
		"RECORDS": strconv.FormatInt(facts.Records, 10),
	}
	if facts.Route != "" {
		values["ROUTE"] = facts.Route
	}
	for name, value := range call.Fields {
		values["FIELD_"+notInAName.ReplaceAllString(strings.ToUpper(name), "_")] = value
	}
	for name, value := range values {
		env = append(env, "DEBATCH_"+name+"="+value)
	}
	return env
}

const (
	// minPassedBytes keeps a passed DEBUG=1 from hiding every 1.
	minPassedBytes = 4
	// minWithheldBytes is the least length of a value that may be a secret, if nothing says that it is.
	minWithheldBytes = 8
)

// hideSecrets hides, in what a program has said, any part of the variables that were passed to it
// or that the flow reads. The program may have found others by itself, as in a service's
// environment file, so it also hides the whole values of those that were withheld.
func hideSecrets(said string, call outbound.Call) string {
	var secrets []string
	for _, name := range slices.Concat(optionsOf(call.Step).Env, call.Flow.EnvNames()) {
		if value := strings.TrimSpace(os.Getenv(name)); len(value) >= minPassedBytes {
			secrets = append(secrets, value)
		}
	}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		value = strings.TrimSpace(value)
		if len(value) >= minWithheldBytes && strings.Contains(said, value) && !slices.Contains(harmless, strings.ToUpper(name)) && !isFile(value) {
			secrets = append(secrets, value)
		}
	}
	return outbound.Redact(said, secrets)
}

// isFile reports whether a value is the path of a file or folder, as PWD's is.
func isFile(value string) bool {
	if !filepath.IsAbs(value) {
		return false
	}
	_, err := os.Stat(value)
	return err == nil
}
