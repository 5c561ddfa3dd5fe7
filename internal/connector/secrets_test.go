package connector

import (
	"context"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	web "github.com/debatch/debatch/internal/connector/http"
	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/connector/spec"
)

func TestSecrets_AreCachedUntilTheyExpireOrAreRefused(t *testing.T) {
	var accepted atomic.Value
	accepted.Store("old")
	call := serve(t, func(w http.ResponseWriter, r *http.Request, _ string) {
		if r.Header.Get("Token") != accepted.Load() {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	call.Flow.Headers = map[string]string{"Token": "secret:erp"}
	clock, stored, fetches := &fakeClock{}, "old\n", 0
	router := newRouter(t, Options{Env: spec.Env{Now: clock.Now, Secret: func(context.Context, string) (string, error) {
		fetches++
		return stored, nil
	}}})
	send := func(wantFetches int) error {
		t.Helper()
		_, err := router.Call(t.Context(), call)
		if fetches != wantFetches {
			t.Errorf("%d fetches, want %d", fetches, wantFetches)
		}
		return err
	}
	must(t, send(1))
	must(t, send(1))
	clock.now = clock.now.Add(5 * time.Minute)
	must(t, send(2))

	accepted.Store("new")
	_ = wantFailure(t, send(3), "401 Unauthorized", permanent)
	stored = "new"
	_ = wantFailure(t, send(4), "401 Unauthorized", temporary)
	must(t, send(4))
}

func TestSecrets_ThatCannotBeHadAreNamed(t *testing.T) {
	t.Setenv("DEBATCH_TEST_EMPTY", "")
	t.Setenv("DEBATCH_TEST_LINES", "a\nb")
	failing := func(err error) Options {
		return Options{Env: spec.Env{Secret: func(context.Context, string) (string, error) { return "", err }}}
	}
	for _, c := range []struct {
		name, setting string
		options       Options
		cause         string
		temporary     bool
	}{
		{"no variable", "env:DEBATCH_TEST_EMPTY", Options{}, "environment variable DEBATCH_TEST_EMPTY has no value", permanent},
		{"several lines", "env:DEBATCH_TEST_LINES", Options{}, "environment variable DEBATCH_TEST_LINES cannot be a header", permanent},
		{"no secrets at all", "secret:erp", Options{}, "secret erp cannot be read", permanent},
		{"a passing fault", "secret:erp", failing(errEngine), "secret erp cannot be read", temporary},
		{"a lasting fault", "secret:erp", failing(&outbound.Failure{Cause: "denied"}), "secret erp cannot be read", permanent},
	} {
		t.Run(c.name, func(t *testing.T) {
			call := serve(t, func(http.ResponseWriter, *http.Request, string) { t.Error("it was sent all the same") })
			call.Flow.Headers = map[string]string{"Token": c.setting}
			_, err := newRouter(t, c.options).Call(t.Context(), call)
			_ = wantFailure(t, err, c.cause, c.temporary)
		})
	}
}

func TestSecrets_AreHiddenInAnEcho(t *testing.T) {
	const token = `Zq9<Xv"7/Kw+3Jm5Tt8`
	t.Setenv("DEBATCH_TEST_TOKEN", "Bearer "+token)
	t.Setenv("DEBATCH_TEST_PIN", "4711")
	for name, echo := range map[string]string{
		"whole":              "Bearer " + token,
		"without its scheme": token,
		"cut short":          token[:10],
		"in HTML":            html.EscapeString(token),
		"in JSON":            `Zq9\u003cXv\"7/Kw+3Jm5Tt8`,
		"in a URL":           url.QueryEscape(token),
		"a short one":        "4711",
		"from the config":    "literal-password",
		"the URL's password": "pa ss",
		"its Basic form":     "dTpwYSBzcw==",
		"the query":          "s3cr3t%2Fsig",
		"the query, decoded": "s3cr3t/sig",
	} {
		t.Run(name, func(t *testing.T) {
			call := serve(t, func(w http.ResponseWriter, _ *http.Request, _ string) {
				http.Error(w, fmt.Sprintf("line 1 has (%s)", echo), http.StatusBadRequest)
			})
			call.Endpoint.Target = strings.Replace(call.Endpoint.Target, "//", "//u:pa%20ss@", 1) + "?v=1&sig=s3cr3t%2Fsig"
			call.Flow.Headers = map[string]string{"Token": "env:DEBATCH_TEST_TOKEN", "Pin": "env:DEBATCH_TEST_PIN", "Api-Key": "literal-password"}
			if got := wantFailure(t, try(t, call), "400 Bad Request", permanent).Detail; got != "line 1 has ([hidden])" {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestSecrets_ARefusalIsRetriedIfTheyCannotBeReadAgain(t *testing.T) {
	call := serve(t, func(w http.ResponseWriter, _ *http.Request, _ string) { w.WriteHeader(http.StatusUnauthorized) })
	call.Flow.Headers = map[string]string{"Token": "secret:erp"}
	var fault error
	router := newRouter(t, Options{Env: spec.Env{Secret: func(context.Context, string) (value string, err error) {
		err, fault = fault, errEngine
		return "old", err
	}}})
	_, err := router.Call(t.Context(), call)
	_ = wantFailure(t, err, "401 Unauthorized", temporary)
}

func TestSecrets_InATokenURLsPathAreHiddenInAnEcho(t *testing.T) {
	call := serve(t, func(w http.ResponseWriter, r *http.Request, _ string) {
		http.Error(w, "no "+r.URL.Path, http.StatusNotFound)
	})
	oauth := &web.OAuth2{TokenURL: call.Endpoint.Target + "/hooks/Pm3Vc7Ty1Bq5", ClientID: "id", ClientSecret: "password"}
	err := try(t, named(call, web.Options{Auth: web.Auth{OAuth2: oauth}}))
	if got := fmt.Sprint(err); !strings.Contains(got, "no /orders/hooks/[hidden]") {
		t.Errorf("got %q", got)
	}
}
