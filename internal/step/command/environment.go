package command

import (
	"encoding/base64"
	"net/url"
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
// or that the flow reads, and of the secrets among its arguments. The program may have found others by
// itself, as in a service's environment file, so it also hides the whole values of those that were withheld.
func hideSecrets(said string, call outbound.Call) string {
	passed := secretArguments(call.Step.Arguments)
	for _, name := range slices.Concat(optionsOf(call.Step).Env, call.Flow.EnvNames()) {
		passed = append(passed, strings.TrimSpace(os.Getenv(name)))
	}
	var secrets []string
	for _, value := range passed {
		if len(value) >= minPassedBytes {
			secrets = append(secrets, encodings(value)...)
		}
	}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		value = strings.TrimSpace(value)
		if len(value) >= minWithheldBytes && !slices.Contains(harmless, strings.ToUpper(name)) && !isFile(value) {
			secrets = append(secrets, slices.DeleteFunc(encodings(value), func(form string) bool { return !strings.Contains(said, form) })...)
		}
	}
	return outbound.Redact(said, secrets)
}

// secretName matches the name of an option or a setting whose value is a secret.
const secretName = `(?i:password|passwd|passphrase|pass|pwd|secret|token|api[-_]?key|credentials?|authorization)`

// secretArgument finds the value in --password=X, --password X, a connection string's Password=X;
// and a URL's user:X@. It takes arguments with a NUL before each, which none can hold.
var secretArgument = regexp.MustCompile(`\x00-[\w.-]*` + secretName + `[=\x00]([^\x00]+)|` +
	secretName + `[=:] *((?:Basic |Bearer )?[^\x00\s;&]+)|://[^\x00\s/:]*:([^\x00\s/]+)@`)

func secretArguments(arguments []string) (values []string) {
	for _, found := range secretArgument.FindAllStringSubmatch("\x00"+strings.Join(arguments, "\x00"), -1) {
		values = append(values, found[1:]...)
	}
	return values
}

// encodings returns a secret as it is, as it is in a URL, and as it is within base64, such as a Basic header's.
func encodings(secret string) []string {
	inQuery := url.QueryEscape(secret)
	strict := strings.ReplaceAll(inQuery, "+", "%20")
	forms := []string{secret, inQuery, strict, strings.ReplaceAll(strict, "%2F", "/"), url.PathEscape(secret)}
	for before := range 3 {
		// Base64 depends on the place in a group of three bytes. The characters at the ends also depend on the neighbours.
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, before), secret...))
		forms = append(forms, encoded[(8*before+5)/6:8*(before+len(secret))/6])
	}
	return slices.Compact(forms)
}

// isFile reports whether a value is the path of a file or folder, as PWD's is.
func isFile(value string) bool {
	if !filepath.IsAbs(value) {
		return false
	}
	_, err := os.Stat(value)
	return err == nil
}
