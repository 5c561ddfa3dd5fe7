package config

import (
	"testing"
)

func TestParse_RefusesOptionsWithNoEffect(t *testing.T) {
	for options, want := range map[string]string{
		"headers: {Token: t}":                              "headers has no effect",
		"headers: {Token: t}, notify: 'https://a.example'": "",
		"concurrency: {steps: 2}":                          "concurrency.steps has no effect",
		"concurrency: {steps: 2}, steps: 'lambda:f'":       "",
		"concurrency: {to: 2}, convoy: flow":               "concurrency.to has no effect",
		"to: 'dir:out', timeout: 5s":                       "timeout has no effect",
		"retry: {attempts: 1, backoff: 5s}":                "", // a throttled try is no attempt
		"to: 'dir:out/{route}'":                            "{route} is empty here",
		"routes: {r: {to: 'dir:out/{route}'}}":             "",
		"end: {idle: 5m, lifespan: 1m}":                    "end.idle has no effect",
	} {
		_, err := Parse("debatch.yaml", []byte("flows:\n  f: {record: R, key: '@k', "+options+"}"), nil)
		if want == "" {
			checkEqual(t, err, nil)
		} else {
			checkError(t, err, "debatch.yaml:2: "+want, "remove it")
		}
	}
}

func TestFlags_ToMakesNoOptionNeedless(t *testing.T) {
	for written, to := range map[string]string{"to: 'https://a.example', timeout: 5s": "dir:out", "to: outbox": "https://a.example"} {
		_, err := Flags{Config: configFile(t, "flows: {f: {headers: {Token: t}, "+written+"}}"), To: to}.Load(nil)
		checkEqual(t, err, nil)
	}
}
