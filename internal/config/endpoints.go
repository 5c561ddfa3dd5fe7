package config

import (
	"io/fs"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/debatch/debatch/internal/connector"
	"github.com/debatch/debatch/internal/flow"
)

func (d *decoder) namedEndpoints(n *node) {
	entries := d.entries(n, "the names of endpoints")
	d.checkNames("named endpoint", entries)
	d.named = map[string]flow.Endpoint{}
	for _, entry := range entries {
		if entry.name == string(flow.Outbox) {
			d.fail(entry, "outbox is debatch's own endpoint: rename this one")
		}
		d.named[entry.name] = d.namedEndpoint(entry)
	}
}

// namedEndpoint reads an address alone, or a mapping that has one.
func (d *decoder) namedEndpoint(n *node) (e flow.Endpoint) {
	own := &flow.Named{Name: n.name}
	if n.kind != mapping {
		e = d.address(n)
		e.Named = own
		return e
	}
	d.fields(n, keys{
		"url":         set(&e, d.address),
		"timeout":     set(&own.Timeout, d.duration),
		"retry":       set(&own.Retry, d.retry),
		"concurrency": set(&own.Concurrency, d.positive),
		"method":      func(n *node) { own.Method = strings.ToUpper(d.oneOf(n, "post", "put", "patch", "delete", "get")) },
		"headers":     set(&own.Headers, d.headers),
		"auth":        set(&own.Auth, d.auth),
		"tls":         set(&own.TLS, d.tls),
		"name":        set(&own.File, d.fileName),
		"body":        func(n *node) { own.Inline = d.oneOf(n, "pointer", "inline") == "inline" },
	})
	if n.child("url") == nil {
		d.fail(n, "endpoint %s needs a url: %s", n.name, connector.Forms())
	}
	e.Named = own
	d.checkSettings(n, e)
	return e
}

// checkSettings refuses a setting that can have no effect on its kind of endpoint.
func (d *decoder) checkSettings(n *node, e flow.Endpoint) {
	kind, own, web := connector.KindOf(e.Scheme), e.Named, e.Scheme == flow.HTTP
	for _, setting := range []struct {
		key     string
		applies bool
		to      string
	}{
		{"method", web, "a URL"},
		{"headers", web, "a URL"},
		{"auth", web, "a URL"},
		{"tls", web && (isHTTPS(e.Target) || e.IsReference() || own.Auth.OAuth2 != nil && isHTTPS(own.Auth.OAuth2.TokenURL)), "an https URL"},
		{"name", kind.Copies, "a folder or a bucket"},
		{"body", kind.Pointer, "a queue or a function"},
		{"timeout", e.Scheme != flow.Dir, "anything but a folder"},
	} {
		if at := n.child(setting.key); at != nil && !setting.applies {
			d.fail(at, "%s has no effect on endpoint %s, as it is for %s: remove it", setting.key, n.name, setting.to)
		}
	}
	if own.Timeout > MaxStepTime {
		d.fail(n.child("timeout"), "timeout cannot be %s: use %.0fm or less", own.Timeout, MaxStepTime.Minutes())
	}
	if own.Auth == (flow.Auth{}) {
		return
	}
	if own.Auth.OAuth2 != nil && own.TLS.Cert == "" {
		d.require(n.child("auth").child("oauth2"), "client_secret")
	}
	for name := range own.Headers {
		if http.CanonicalHeaderKey(name) == "Authorization" {
			d.fail(n.child("auth"), "endpoint %s has both auth and an Authorization header: remove one", n.name)
		}
	}
	if address, err := url.Parse(e.Target); err == nil && address.User != nil {
		d.fail(n.child("auth"), "endpoint %s has both auth and a user in its URL: remove one", n.name)
	}
}

func isHTTPS(address string) bool { return strings.HasPrefix(strings.ToLower(address), "https:") }

// bizTalkMacro is a macro of BizTalk's file adapter, such as %MessageID%.
var bizTalkMacro = regexp.MustCompile(`(?i)%(MessageID|SourceFileName|datetime\w*|time\w*)%`)

func (d *decoder) fileName(n *node) string {
	name := d.text(n)
	if !fs.ValidPath(name) || name == "." || strings.Contains(name, `\`) {
		d.fail(n, `name cannot be %q: use a file's path within the endpoint, with forward slashes and no .., as in "{key}/{sequence:6}.xml"`, name)
	}
	if macro := bizTalkMacro.FindString(name); macro != "" {
		d.fail(n, "name has BizTalk's macro %s: use a placeholder, such as {id} or {source}", macro)
	}
	return name
}

// endpointUse is a place where a flow gives an endpoint.
type endpointUse struct {
	at *node
	flow.Endpoint
	onRoute bool
}

// A notice is about no one message, so it has only some of the placeholders.
var (
	noticePlaceholders  = []string{flow.PlaceKey, flow.PlaceFlow, flow.PlaceBatch, flow.PlaceID, flow.PlaceSource}
	messagePlaceholders = append([]string{flow.PlaceRoute, flow.PlaceSequence, flow.PlaceConvoy, flow.PlaceType}, noticePlaceholders...)
)

// checkPlaceholders checks those of each endpoint that a flow has used against what its messages have.
func (d *decoder) checkPlaceholders(flowNode *node, f *flow.Flow) {
	var fields []string
	for _, field := range f.Reading.Fields {
		fields = append(fields, field.Name)
	}
	for _, use := range d.used {
		isNotify, what := use.at == flowNode.child("notify"), "this address"
		if use.Named != nil {
			what = "endpoint " + use.Named.Name
		}
		if use.Own().Method == http.MethodGet && use.at.name != "map" && use.at.name != "steps" && use.at.name != "call" {
			d.fail(use.at, "%s has method GET, which sends no document: use it only as a step", what)
		}
		known := slices.Concat(messagePlaceholders, fields)
		for _, name := range slices.Sorted(slices.Values(use.Placeholders())) {
			switch {
			case isNotify && !slices.Contains(noticePlaceholders, name):
				d.fail(use.at, "%s has {%s}, which a notice lacks: %s", what, name, listed(noticePlaceholders))
			case !slices.Contains(known, name):
				d.fail(use.at, "%s has {%s}, which is neither a placeholder nor in the fields of flow %s: %s (for the text itself, write {{%[2]s}})",
					what, name, f.Name, suggest(name, known))
			case !isNotify && slices.Contains(messagePlaceholders, name) && slices.Contains(fields, name):
				d.fail(use.at, "%s has {%s}, which is both debatch's own and a field of flow %s: rename the field, such as to order_%[2]s", what, name, f.Name)
			}
		}
	}
}
