package config

import (
	"cmp"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	web "github.com/debatch/debatch/internal/connector/http"
	"github.com/debatch/debatch/internal/flow"
)

// auth never shows a value in an error: it may be a password.
func (d *decoder) auth(n *node) (auth flow.Auth) {
	d.fields(n, keys{"oauth2": set(&auth.OAuth2, d.oauth2), "basic": set(&auth.Basic, d.basic), "aws": set(&auth.AWS, d.aws)})
	if len(n.children) > 1 {
		d.fail(n, "auth has both %s and %s: keep one", n.children[0].name, n.children[1].name)
	}
	return auth
}

func (d *decoder) oauth2(n *node) *flow.OAuth2 {
	o := &flow.OAuth2{}
	d.fields(n, keys{
		"token_url": func(n *node) {
			if o.TokenURL = d.text(n); !web.IsURL(o.TokenURL) || len(flow.Template(o.TokenURL).Names()) > 0 {
				d.fail(n, "token_url is not a valid URL: write it as https://HOST/PATH, with no placeholder")
			}
		},
		"client_id":     set(&o.ClientID, d.credential),
		"client_secret": set(&o.ClientSecret, d.credential),
		"scopes":        set(&o.Scopes, d.texts),
		"params": func(n *node) {
			o.Params = map[string]string{}
			for _, param := range d.entries(n, "the names of parameters") {
				if slices.Contains([]string{"client_id", "client_secret", "scope"}, param.name) || flow.IsReference(param.text) {
					d.fail(param, "params takes only plain text, and not the client's id, secret or scopes: use the keys beside it")
				}
				o.Params[param.name] = d.text(param)
			}
		},
	})
	d.require(n, "token_url", "client_id")
	return o
}

func (d *decoder) basic(n *node) *flow.Basic {
	b := &flow.Basic{}
	d.fields(n, keys{"user": set(&b.User, d.credential), "password": set(&b.Password, d.credential)})
	d.require(n, "user", "password")
	if !flow.IsReference(b.User) && strings.Contains(b.User, ":") {
		d.fail(n.child("user"), "user cannot have a colon, which basic authentication puts before the password")
	}
	return b
}

func (d *decoder) aws(n *node) *flow.AWS {
	a := &flow.AWS{}
	d.fields(n, keys{"service": set(&a.Service, d.text), "region": set(&a.Region, d.text), "resource": set(&a.Resource, d.text)})
	d.require(n, "service")
	switch at := n.child("resource"); {
	case at == nil:
	case !strings.HasPrefix(a.Resource, "arn:"):
		d.fail(at, "resource cannot be %q: use the ARN of what the URL calls", a.Resource)
	case a.Actions(http.MethodPost) == nil:
		d.fail(at, "resource has no effect for the service %s, whose actions debatch does not know: remove it, and grant the function's role what it needs", a.Service)
	}
	return a
}

func (d *decoder) require(n *node, names ...string) {
	for _, name := range names {
		if n.child(name) == nil {
			d.fail(n, "%s needs %s: add it", n.name, name)
		}
	}
}

// credential reads text, env:NAME or secret:NAME.
func (d *decoder) credential(n *node) string {
	setting := d.text(n)
	d.checkReference(n, n.name, setting)
	return setting
}

func (d *decoder) tls(n *node) (t flow.TLS) {
	d.fields(n, keys{
		"ca": set(&t.CA, d.pem), "cert": set(&t.Cert, d.pem), "key": set(&t.Key, d.pem),
		"version": func(n *node) { t.Version = d.oneOf(n, "1.2", "1.3") },
	})
	if t.Key != "" {
		d.require(n, "cert")
	}
	t.Key = cmp.Or(t.Key, t.Cert) // one file may hold both
	if err := web.CheckTLS(t); err != nil {
		d.fail(n, "%w", err)
	}
	return t
}

// pem reads env:NAME or secret:NAME, or else the file that is named.
func (d *decoder) pem(n *node) string {
	path := d.credential(n)
	if flow.IsReference(path) {
		return path
	}
	if strings.Contains(path, "-----") {
		d.fail(n, "%s takes a file's path, env:NAME or secret:NAME, and not the PEM text itself", n.name)
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(n.file), path)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		d.fail(n, "read %s: %w", n.name, err)
	} else if len(content) == 0 {
		d.fail(n, "%s is empty", path)
	}
	return strings.TrimPrefix(string(content), "\ufeff")
}
