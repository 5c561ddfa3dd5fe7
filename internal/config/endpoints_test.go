package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/debatch/debatch/internal/connector/files"
	"github.com/debatch/debatch/internal/connector/http"
	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/option"
	"github.com/debatch/debatch/internal/testkit/certtest"
)

func TestEndpoints_AreUsedByName(t *testing.T) {
	dir := t.TempDir()
	cert, key := certtest.New(t, "client", time.Now().Add(time.Hour))
	for name, text := range map[string]string{"client.pem": "\ufeff" + cert + key, "debatch.yaml": `
flows:
  orders: {record: R, key: '@k', fields: {plant: P}, retry: {for: 2h}, steps: {map: mapper}, to: erp, notify: archive}
endpoints:
  mapper: https://map.example/
  archive: {url: "dir:/srv", name: "{id}.json"}
  erp:
    url: https://erp.example/{plant}/{key}?code=s3cr3t
    method: put
    timeout: 1m
    retry: {backoff: 10m}
    concurrency: 2
    auth: {oauth2: {token_url: "https://login.example/token", client_id: me, client_secret: "secret:erp"}}
    tls: {ca: "env:CA", cert: client.pem}
`} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	c, err := Load(filepath.Join(dir, "debatch.yaml"), nil)
	if err != nil {
		t.Fatal(err)
	}
	f := c.Flows["orders"]
	checkEqual(t, f.Policy(f.To()), flow.Policy{
		Timeout: time.Minute, Retry: flow.Retry{For: 2 * time.Hour, Backoff: 10 * time.Minute, MaxBackoff: 10 * time.Minute}, Concurrency: 2, Cap: "erp",
	})
	own := option.Of[http.Options](f.To().Named.Options)
	checkEqual(t, own.TLS, http.TLS{CA: "env:CA", Cert: cert + key, Key: cert + key})
	checkEqual(t, f.References(f.To()), []string{"env:CA", "secret:erp"})
	checkEqual(t, []string{own.Method, f.To().String(), f.Steps[0][0].Endpoint.Named.Name, files.Name(f.Notify)},
		[]string{"put", "https://erp.example/{plant}/{key}", "mapper", "{id}.json"})
}

func TestEndpoints_ServeRoutes(t *testing.T) {
	f := mustParse(t, `
endpoints:
  erp: {url: "https://h/{route}", retry: {for: 1h, attempts: 3}, concurrency: 2}
flows:
  f:
    steps: erp
    routes:
      north: {steps: erp, to: erp, retry: {attempts: 5}}
`).Flows["f"]
	north, _ := f.On("north")
	policy := north.Policy(north.To())
	checkEqual(t, []any{policy.Retry.For, policy.Retry.Attempts, policy.Concurrency}, []any{time.Hour, 5, 2})
	checkEqual(t, north.Policy(north.Steps[0][0].Endpoint), policy)
	checkEqual(t, f.Warnings, []string{"debatch.yaml:6: {route} is empty here, because this call of flow f is on no route"})
}

func TestEndpoints_FaultsAreNamed(t *testing.T) {
	for _, c := range []struct{ endpoint, use, want string }{
		{`"https://h/"`, "to: erb", `there is no endpoint "erb": did you mean "erp"`},
		{`"https://h/"`, "to: {url: 'https://h/'}", "put an endpoint that has settings under endpoints"},
		{`{method: PUT}`, "to: erp", "endpoint erp needs a url"},
		{`"https://{key}.example/"`, "to: erp", "a placeholder cannot choose a URL's host"},
		{`"https://h/{plnt}"`, "to: erp, fields: {plant: P}", `did you mean "plant"`},
		{`"https://h/{plnt}"`, "routes: {r: {steps: erp, to: outbox}}", "endpoint erp has {plnt}"},
		{`{url: "https://h/", method: GET}`, "routes: {r: {to: erp}}", "use it only as a step"},
		{`{url: "https://h/", timeout: 6m}`, "routes: {r: {steps: [[erp, erp]], to: erp}}", "must fit in 10 minutes"},
		{`"https://h/"`, "to: 'dir:/{kye}'", "this address has {kye}"},
		{`"https://h/{id}"`, "to: erp, fields: {id: P}", "rename the field, such as to order_id"},
		{`"https://h/{sequence}"`, "notify: erp", "which a notice lacks"},
		{`{url: "https://h/", method: GET}`, "to: erp", "use it only as a step"},
		{`{url: "dir:out", method: PUT}`, "to: erp", "method has no effect on endpoint erp"},
		{`{url: "https://h/", name: a.xml}`, "to: erp", "name has no effect"},
		{`{url: "https://h/", body: inline}`, "to: erp", "body has no effect"},
		{`{url: "http://h/", tls: {ca: "env:CA"}}`, "to: erp", "tls has no effect"},
		{`{url: "dir:out", name: "../{key}"}`, "to: erp", "within the endpoint"},
		{`{url: "dir:out", name: "%MessageID%.xml"}`, "to: erp", "BizTalk's macro"},
		{`{url: "https://h/", timeout: 6m}`, "steps: [[erp, erp]]", "must fit in 10 minutes"},
		{`{url: "https://u:hunter2@h/", auth: {basic: {user: u, password: hunter2}}}`, "to: erp", "both auth and a user in its URL"},
		{`{url: "https://h/", auth: {basic: {user: u, password: hunter2}, aws: {service: es}}}`, "to: erp", "auth has both basic and aws"},
		{`{url: "https://h/", auth: {oauth2: {token_url: "https://t/", client_id: c}}}`, "to: erp", "oauth2 needs client_secret"},
		{`{url: "https://h/", tls: {ca: absent.pem}}`, "to: erp", "read ca: open absent.pem"},
		{`{url: "https://h/", tls: {cert: config.go}}`, "to: erp", "convert a .pfx"},
		{`{url: "https://h/", tls: {cert: "-----BEGIN hunter2"}}`, "to: erp", "not the PEM text itself"},
		{`{url: "s3://bucket", name: "in/{key}"}`, "to: erp, from: 's3://bucket/in'", "would come back to it"},
	} {
		_, err := Parse("debatch.yaml", []byte("endpoints:\n  erp: "+c.endpoint+"\nflows:\n  f: {record: R, key: '@k', "+c.use+"}"), nil)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s with %s: got %v, want %q", c.endpoint, c.use, err, c.want)
		}
	}
}
