package step_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/debatch/debatch/internal/config"
	"github.com/debatch/debatch/internal/connector"
	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/step"
)

const (
	xml, json, jsonl = "application/xml", "application/json", "application/x-ndjson"
	csv, text        = "text/csv; charset=utf-8", "text/plain; charset=utf-8"
	csv1252          = "text/csv; charset=windows-1252"
	swift            = "{1:F01BANKBEBBAXXX0000000000}{4:\n:20:REF\n-}\n"
	login            = "<!DOCTYPE html>\n<html><body><p>Sign in</p></body></html>"
)

type caller func(context.Context, outbound.Call) error

func (c caller) Call(ctx context.Context, call outbound.Call) (outbound.Receipt, error) {
	return outbound.Receipt{}, c(ctx, call)
}

func open(content []byte) func(context.Context) (io.ReadCloser, error) {
	return func(context.Context) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }
}

// callOf reads a flow of one step. Beside its config is the file schema.json.
func callOf(t *testing.T, keys, schema, mediaType, document string) outbound.Call {
	t.Helper()
	dir := t.TempDir()
	path := filepath.Join(dir, "debatch.yaml")
	err := errors.Join(
		os.WriteFile(path, []byte("flows: {f: {"+keys+"}}"), 0o600),
		os.WriteFile(filepath.Join(dir, "schema.json"), []byte(schema), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	c, err := config.Load(path, nil)
	if err != nil {
		t.Fatal(err)
	}
	f := c.Flows["f"]
	return outbound.Call{
		Flow: f, Step: f.Steps[0][0], Endpoint: f.Steps[0][0].Endpoint,
		Body: outbound.Body{Open: open([]byte(document)), Size: int64(len(document)), ContentType: mediaType},
	}
}

// outcome gives a step's media type and result, or its failure.
func outcome(t *testing.T, endpoints outbound.Caller, call outbound.Call) string {
	t.Helper()
	if endpoints == nil {
		endpoints = connector.New(connector.Options{Schemes: step.Callers(nil)})
	}
	var result []byte
	got, err := step.Run(t.Context(), endpoints, call, func(r io.Reader) (_ func(context.Context) (io.ReadCloser, error), err error) {
		if result, err = io.ReadAll(io.LimitReader(r, 1<<20)); err == nil {
			_, err = io.Copy(io.Discard, r)
		}
		return open(result), err
	})
	failure, failed := errors.AsType[*outbound.Failure](err)
	switch {
	case failed && failure.Temporary:
		return "retried: " + failure.Error()
	case failed:
		return "suspended: " + failure.Error()
	case err != nil:
		t.Fatal(err)
	}
	return fmt.Sprintf("%s|%s|%s", got.MediaType, got.Status, result)
}

func want(t *testing.T, got, part string) {
	t.Helper()
	if !strings.Contains("^"+got, part) {
		t.Errorf("got %.300q, want %q", got, part)
	}
}

func TestRun_KnowsAResultsMediaType(t *testing.T) {
	const exec, mapped = "steps: {exec: cat}", "steps: {map: 'http://127.0.0.1:1/'}"
	long := "<a>" + strings.Repeat("<b/>", 50_000)
	for _, c := range []struct{ name, keys, before, given, stated, result, want string }{
		{"SWIFT stays flat", exec, text, swift, "", swift, "^" + text + "|"},
		{"XML becomes SWIFT", exec, xml, "<a/>", "", swift, "^" + text + "|"},
		{"SWIFT becomes JSON", exec, text, swift, "", `{"a":1}`, "^" + json + "|"},
		{"lines that look like XML stay flat", exec, text, "<H>1\n", "", "<H>2\n", "^" + text + "|"},
		{"such lines become XML", exec, text, "<H>1\n", "", "<H>1</H>", "^" + xml + "|"},
		{"lines that are JSON stay flat", exec, text, "[1]\n", "", "[1]\n", "^" + text + "|"},
		{"names in brackets stay CSV", exec, csv, "a\n", "", "[Order No],[Qty]\n", "^" + csv + "|"},
		{"CSV becomes XML", exec, csv, "a\n", "", "\ufeff\n<a/>", "^" + xml + "|"},
		{"CSV becomes JSON Lines", exec, csv, "a\n", "", "{\"a\":1}\n{\"a\":2}\n", "^" + jsonl + "|"},
		{"one line stays JSON Lines", exec, jsonl, "{}\n", "", "{}\n", "^" + jsonl + "|"},
		{"JSON Lines become an array", exec, jsonl, "{}\n", "", "[\n{}\n]\n", "^" + json + "|"},
		{"cut JSON", exec, csv, "a\n", "", `[{"a":1},{"a`, "suspended: the result is not well-formed JSON"},
		{"cut JSON Lines", exec, jsonl, "{}\n", "", "{}\n{\"a\":", "suspended: the result is not well-formed JSON Lines: line 2"},
		{"Python's idea of JSON", exec, csv, "a\n", "", "{'a': 1}", "suspended: the result is not well-formed JSON"},
		{"long XML", exec, xml, "<a/>", "", long + "</a>", "^" + xml + "|"},
		{"long, cut XML", exec, xml, "<a/>", "", long, "suspended: the result is not well-formed XML"},
		{"a blank line", exec, xml, "<a/>", "", "\n", "suspended: the result is blank"},
		{"a set type is checked", "steps: {exec: cat, media_type: application/json}", csv, "a\n", "", "a\n", "suspended: the result is not well-formed JSON"},

		{"a charset stays", exec, csv1252, "a\n", "", "M\xfcller\n", "^" + csv1252 + "|"},
		{"ASCII keeps the charset", exec, csv1252, "a\n", "", "a\n", "^" + csv1252 + "|"},
		{"text becomes UTF-8", exec, csv1252, "a\n", "", "Müller\n", "^" + csv + "|"},
		{"text is UTF-8 no more", exec, csv, "a\n", "", "M\xfcller\n", "^text/csv|"},
		{"UTF-16 stays", exec, "text/csv; charset=utf-16le", "a\x00", "", "a\x00", "^text/csv; charset=utf-16le|"},
		{"UTF-16 becomes ASCII", exec, "text/csv; charset=utf-16le", "a\x00", "", "a\n", "^" + csv + "|"},
		{"EBCDIC stays", exec, "text/plain; charset=ibm037", "\xc1", "", "\xc1\xf1", "^text/plain; charset=ibm037|"},
		{"JSON in the CSV's charset", exec, csv1252, "a\n", "", "[\"M\xfcller\"]", "^application/json; charset=windows-1252|"},
		{"XML declares another charset", exec, xml + "; charset=windows-1252", "<a/>", "", `<?xml version="1.0" encoding="UTF-8"?><a>ü</a>`, "^" + xml + "; charset=utf-8|"},
		{"XML from a .NET string", mapped, xml, "<a/>", "", `<?xml version="1.0" encoding="utf-16"?><a/>`, "^" + xml + "; charset=utf-8|"},
		{"text in the reply's charset", mapped, csv, "a\n", "text/plain; charset=iso-8859-1", "M\xfcller", "^text/csv; charset=iso-8859-1|"},

		{"text/xml changes nothing", mapped, xml, "<a/>", "text/xml; charset=utf-8", "<b/>", "^" + xml + "|"},
		{"JSON under no type", mapped, xml, "<a/>", "", "{}", "^" + json + "|"},
		{"XML under a framework's default", mapped, xml, "<a/>", "text/html; charset=utf-8", "<Form/>", "^" + xml + "|"},
		{"a login page", mapped, xml, "<a/>", "text/html", login, "suspended: the result is HTML"},
		{"a login page under no type", mapped, csv, "a\n", "", "<!-- x -->\n<HTML>", "suspended: the result is HTML"},
		{"a login page as XML", mapped, xml, "<a/>", xml, `<?xml version="1.0"?>` + login, "suspended: the result is HTML"},
		{"a part of a page", mapped, xml, "<a/>", "", "<form><p>Sign in</p></form>", "suspended: the result is HTML"},
		{"a page with no markup", mapped, xml, "<a/>", "text/html", "Session expired", "suspended: the result is HTML"},
		{"a page that is wanted", "steps: {map: 'http://127.0.0.1:1/', media_type: text/html}", xml, "<a/>", "text/html", login, "^text/html|"},
		{"a page for a page", exec, "text/html", login, "", login, "^text/html|"},
		{"text as XML", mapped, xml, "<a/>", xml, "Unauthorized", "suspended: the reply should be XML"},
		{"XML under a function URL's default", mapped, xml, "<a/>", json, "<b/>", "^" + xml + "|"},
		{"XML for JSON, as JSON", mapped, json, "{}", json, "<Error/>", "suspended: the reply should be JSON"},
		{"a cut reply", mapped, xml, "<a/>", xml, "<a><b>", "retried: the reply is cut short"},
		{"a cut reply under no type", mapped, xml, "<a/>", "", "<a><b>", "retried: the reply is cut short"},
		{"a when that is false", `steps: {exec: cat, when: 'key == "x"'}`, xml, "<a/>", "", "<b/>", "^|not needed|"},
	} {
		t.Run(c.name, func(t *testing.T) {
			reply := caller(func(_ context.Context, call outbound.Call) error {
				return call.Reply(c.stated, strings.NewReader(c.result))
			})
			want(t, outcome(t, reply, callOf(t, `record: a, key: "@id", `+c.keys, "", c.before, c.given)), c.want)
		})
	}
}

func TestRun_DoesNotKeepASmallResultThatIsRefused(t *testing.T) {
	reply := caller(func(_ context.Context, call outbound.Call) error {
		return call.Reply("text/html", strings.NewReader(login))
	})
	call := callOf(t, `record: a, key: "@id", steps: {map: 'http://127.0.0.1:1/'}`, "", xml, "<a/>")
	_, err := step.Run(t.Context(), reply, call, func(io.Reader) (func(context.Context) (io.ReadCloser, error), error) {
		t.Error("it was kept")
		return open(nil), nil
	})
	want(t, fmt.Sprint(err), "the result is HTML")
}

func TestRun_Exec(t *testing.T) {
	t.Setenv("ERP_KEY", "qx7Lm2Vw9Zr4")
	t.Setenv("ERP_PASSWORD", "p@ss/w0rd!")
	t.Setenv("DEBATCH_TOKEN", "Hn3Tb8Kd5Yp1")
	for name, c := range map[string]struct{ step, want string }{
		"gets no secret":              {`exec: [sh, -c, 'echo "($ERP_KEY$DEBATCH_TOKEN)"']`, "|()\n"},
		"gets what is passed":         {`exec: [sh, -c, 'echo "($ERP_KEY$DEBATCH_TOKEN)"'], env: ERP_KEY`, "|(qx7Lm2Vw9Zr4)\n"},
		"has what it says hidden":     {`exec: [sh, -c, 'printf "%.8s, Hn3Tb8Kd5Yp1." $ERP_KEY >&2; exit 1'], env: ERP_KEY`, "exit status 1: [hidden], [hidden]."},
		"has encodings hidden":        {`exec: [sh, -c, 'printf u:$ERP_PASSWORD | base64 >&2; echo p%40ss%2Fw0rd%21 >&2; exit 1'], env: ERP_PASSWORD`, "exit status 1: dTp[hidden] [hidden]"},
		"has its arguments hidden":    {`exec: [sh, -c, 'echo "$@" >&2; exit 1', sh, --password=Jw4 Rt6, --token, Bc5Xs1, "db://u:Fg2Hy8@h", --mode=fast]`, "--password=[hidden] --token [hidden] db://u:[hidden]@h --mode=fast"},
		"is killed once":              {`exec: [sh, -c, 'if mkdir once; then printf "<a"; sleep 600 & kill -9 $$; fi; cat']`, "^" + xml + "|exit status 0|<a/>"},
		"is killed each time":         {`exec: [sh, -c, 'kill -9 $$']`, "suspended: sh: signal: killed, on each of 5 tries"},
		"fails after a whole result":  {`exec: [sh, -c, 'cat; exit 3']`, "suspended: sh: exit status 3"},
		"never stops writing":         {`exec: [cat, /dev/zero]`, "suspended: the result is over the size limit"},
		"leaves a child to finish it": {`exec: [sh, -c, 'printf "<a>"; (while kill -0 $$; do :; done; printf "</a>") 2>&- &']`, "|<a></a>"},
	} {
		t.Run(name, func(t *testing.T) {
			want(t, outcome(t, nil, callOf(t, "steps: {"+c.step+"}", "", xml, "<a/>")), c.want)
		})
	}
}

func TestRun_JSONSchema(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat(`{"a":`, depth) + "{}" + strings.Repeat("}", depth) }
	const node = `{"properties": {"a": {"$ref": "#"}}, "required": ["b"]}`
	const dynamic = `{"$ref": "list", "$defs": {
		"item": {"$dynamicAnchor": "item", "anyOf": [{"properties": {"a": {"$dynamicRef": "#item"}}, "required": ["b"]}, {"properties": {"a": {"$dynamicRef": "#item"}}, "required": ["c"]}]},
		"list": {"$id": "list", "items": {"$dynamicRef": "#item"}, "$defs": {"any": {"$dynamicAnchor": "item"}}}}}`
	for _, c := range []struct{ name, timeout, schema, document, want string }{
		{"exponential work is stopped", "50ms", `{"anyOf": [` + node + `,` + node + `]}`, nested(60), "suspended: the step ran past the timeout of 50ms"},
		{"also behind a $dynamicRef", "50ms", dynamic, "[" + nested(60) + "]", "suspended: the step ran past the timeout of 50ms"},
		{"a pattern is stopped", "50ms", `{"pattern": "[a-z]{1,1000}@"}`, `"` + strings.Repeat("a", 2<<20) + `"`, "suspended: the step ran past the timeout of 50ms"},
		{"a pattern matches long text", "1m", `{"pattern": "^é+@$"}`, `"` + strings.Repeat("é", 1000) + `@"`, "|valid|"},
		{"deep nesting", "1m", `{}`, nested(3000), "nested over 1000 deep"},
		{"a huge exponent", "1m", `{"items": {"minimum": 0}}`, "[1e999999999]", "the number 1e999999999 has over 1000 digits"},
		{"many faults", "1m", `{"items": {"type": "string"}}`, "[\"\",\n" + strings.Repeat("1,\n", 5000) + "1]", "line 2: /1: got number, want string (rule: type) (and many more)"},
		{"the first fault in the text", "1m", `{"additionalProperties": {"type": "string"}}`, "{\"y\":\"\",\n\"z\":1,\n\"a\":1}", "line 2: /z: got number, want string (rule: type) (and 1 more)"},
		{"equal items", "1m", `{"uniqueItems": true}`, `[{"a":1,"b":[]}, 2, {"b":[],"a":1.0}]`, "items at 0 and 2 are equal"},
		{"unequal items", "1m", `{"uniqueItems": true}`, `[1, -1, "1", [[1],[2]], [[1,[2]]], null, false]`, "|valid|"},
		{"a format", "1m", `{"format": "date"}`, `"2026-02-30"`, "(rule: format)"},
		{"what a reference has evaluated", "1m", `{"$ref": "#/$defs/a", "unevaluatedProperties": false, "$defs": {"a": {"properties": {"a": true}}}}`, `{"a":1,"b":2}`, "line 1: /b: false schema"},
		{"a reference to itself", "1m", `{"$ref": "#"}`, `1`, "reference cycle"},
	} {
		t.Run(c.name, func(t *testing.T) {
			want(t, outcome(t, nil, callOf(t, "steps: {validate: schema.json}, timeout: "+c.timeout, c.schema, json, c.document)), c.want)
		})
	}
}
