package config

import (
	"strings"
	"testing"
)

func TestParse_WarnsOfOptionsWithNoEffect(t *testing.T) {
	for options, want := range map[string]string{
		"headers: {Token: t}":                              "headers has no effect",
		"headers: {Token: t}, notify: 'https://a.example'": "",
		"concurrency: {steps: 2}":                          "concurrency.steps has no effect",
		"concurrency: {steps: 2}, steps: 'lambda:f'":       "",
		"concurrency: {to: 2}, convoy: flow":               "concurrency.to has no effect",
		"to: 'dir:out', timeout: 5s":                       "timeout has no effect",
		"retry: {attempts: 1, backoff: 5s}":                "retry.backoff has no effect",
		"end: {idle: 5m, lifespan: 1m}":                    "end.idle has no effect",
	} {
		got := strings.Join(mustParse(t, "flows:\n  f: {record: R, key: '@k', "+options+"}").Flows["f"].Warnings, "\n")
		if (got == "") != (want == "") || want != "" && !strings.Contains(got, ":2: "+want) {
			t.Errorf("%s: got %q, want %q", options, got, want)
		}
	}
}
