package flow

import (
	"maps"
	"slices"
	"strings"
)

// Auth is how an endpoint logs in. At most one is set. Each credential is text, secret:NAME or env:NAME.
type Auth struct {
	OAuth2 *OAuth2 `json:"oauth2,omitempty"`
	Basic  *Basic  `json:"basic,omitempty"`
	AWS    *AWS    `json:"aws,omitempty"`
}

// OAuth2 is the client credentials grant.
type OAuth2 struct {
	TokenURL     string   `json:"token_url"`
	ClientID     string   `json:"client_id"`
	ClientSecret string   `json:"client_secret,omitempty"` // empty where a certificate stands in for it
	Scopes       []string `json:"scopes,omitempty"`
	// Params go with the request for a token, such as audience or resource.
	Params map[string]string `json:"params,omitempty"`
}

// Basic is HTTP's basic authentication.
type Basic struct {
	User     string `json:"user"`
	Password string `json:"password"`
}

// AWS is Signature Version 4, with the engine's own credentials.
type AWS struct {
	Service string `json:"service"`
	Region  string `json:"region,omitempty"` // empty: the engine's own
	// Resource is the ARN that a stack is granted, where the URL does not tell it.
	Resource string `json:"resource,omitempty"`
}

// Actions are those that a call to the service needs, or nil if they are not known.
func (a AWS) Actions(method string) []string {
	switch a.Service {
	case "execute-api", "vpc-lattice-svcs":
		return []string{a.Service + ":Invoke"}
	case "lambda":
		return []string{"lambda:InvokeFunctionUrl", "lambda:InvokeFunction"}
	case "es":
		return []string{"es:ESHttp" + method[:1] + strings.ToLower(method[1:])}
	}
	return nil
}

// TLS is how an endpoint's connections are secured.
type TLS struct {
	// A private CA and a client certificate. Each is secret:NAME, env:NAME, or the PEM text that
	// its file had when the config was read.
	CA   string `json:"ca,omitempty"`
	Cert string `json:"cert,omitempty"`
	Key  string `json:"key,omitempty"`
	// Version is 1.2 or 1.3, or empty for whichever the server needs.
	Version string `json:"version,omitempty"`
}

// HeadersFor returns the headers that are configured for an endpoint. A named one has only its own.
func (f *Flow) HeadersFor(e Endpoint) map[string]string {
	if e.Named != nil {
		return e.Named.Headers
	}
	return f.Headers
}

// Credentials lists the settings of an endpoint's login and TLS.
func (n Named) Credentials() []string {
	settings := []string{n.TLS.CA, n.TLS.Cert, n.TLS.Key}
	if basic := n.Auth.Basic; basic != nil {
		settings = append(settings, basic.User, basic.Password)
	}
	if oauth := n.Auth.OAuth2; oauth != nil {
		settings = append(settings, oauth.ClientID, oauth.ClientSecret)
	}
	return settings
}

// References lists each secret:NAME and env:NAME that a call to an endpoint may read, sorted.
func (f *Flow) References(e Endpoint) []string {
	if e.Scheme != HTTP {
		return nil
	}
	settings := slices.AppendSeq(append(e.Own().Credentials(), e.Target), maps.Values(f.HeadersFor(e)))
	settings = slices.DeleteFunc(settings, func(setting string) bool { return !IsReference(setting) })
	slices.Sort(settings)
	return slices.Compact(settings)
}

// EnvNames lists the variables that the flow's endpoints read with env:NAME, sorted.
func (f *Flow) EnvNames() (names []string) {
	settings := slices.Collect(maps.Values(f.Headers))
	for _, e := range f.Endpoints() {
		settings = append(settings, f.References(*e)...)
	}
	for _, setting := range settings {
		if name, ok := strings.CutPrefix(setting, EnvPrefix); ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
