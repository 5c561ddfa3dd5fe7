package http

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/flow"
)

// harmless are the headers whose values replies repeat, and which are never a credential.
var harmless = []string{"Content-Type", "Accept", "Soapaction", "User-Agent"}

// hide removes from another system's text all that the call carries and that may be a secret.
func (x *exchange) hide(text string) string { return outbound.Redact(text, x.sensitiveValues()) }

// hideError is hide for an error of the network's, which may give a hidden host by its number.
func (x *exchange) hideError(err error) string {
	if x.call.Endpoint.IsReference() {
		return x.hide(ipAddress.ReplaceAllString(err.Error(), flow.Hidden))
	}
	return x.hide(err.Error())
}

var ipAddress = regexp.MustCompile(`(\d+(\.\d+){3}|\[[\da-f:]+(%\w+)?\])(:\d+)?`)

func (x *exchange) sensitiveValues() []string {
	plain := slices.Clone(x.sensitive)
	for name, setting := range x.headers() {
		value := x.values.Of(setting)
		switch name = http.CanonicalHeaderKey(name); {
		case flow.IsReference(setting):
			plain = append(plain, value)
		case !slices.Contains(harmless, name):
			// It may be a password that was written into the config. A message's own values are not.
			for _, piece := range flow.Template(setting).Pieces() {
				if len(piece.Text) >= outbound.MinHiddenBytes {
					plain = append(plain, piece.Text)
				}
			}
		}
		if _, credentials, ok := strings.Cut(value, " "); ok && name == "Authorization" {
			plain = append(plain, inTheClear(credentials)...)
		}
	}
	if oauth := x.own.Auth.OAuth2; oauth != nil {
		plain = append(plain, secretParts(flow.Endpoint{Scheme: flow.HTTP, Target: oauth.TokenURL})...)
	}
	plain = append(plain, x.addressValues()...)

	var forms []string
	for _, text := range plain {
		if text != "" {
			quoted, _ := json.Marshal(text)
			forms = append(forms, text, string(quoted[1:len(quoted)-1]), html.EscapeString(text), url.QueryEscape(text))
		}
	}
	return forms
}

// addressValues returns the parts of the call's URL that its endpoint's String leaves out.
func (x *exchange) addressValues() []string {
	e := x.call.Endpoint
	e.Target, e.Private = x.values.Of(e.Target), e.Private || e.IsReference()
	values := secretParts(e)
	if u, err := url.Parse(e.Target); err == nil && x.call.Endpoint.IsReference() {
		values = append(values, u.Host, u.Hostname())
	}
	return values
}

// secretParts returns the values in a URL's query, and the secret parts of its path.
func secretParts(e flow.Endpoint) []string {
	values := queryValues(e.Target)
	for _, piece := range flow.Template(e.SecretPath()).Pieces() {
		for _, part := range append(strings.Split(piece.Text, "/"), piece.Text) {
			if len(part) > 3 {
				decoded, _ := url.PathUnescape(part)
				values = append(values, part, decoded)
			}
		}
	}
	return values
}

// inTheClear returns credentials, and what they stand for if they are Basic's.
func inTheClear(credentials string) []string {
	decoded, err := base64.StdEncoding.DecodeString(credentials)
	if err != nil {
		return []string{credentials}
	}
	_, password, _ := strings.Cut(string(decoded), ":")
	return []string{credentials, string(decoded), password}
}

func queryValues(address string) (values []string) {
	_, query, _ := strings.Cut(address, "?")
	for pair := range strings.SplitSeq(query, "&") {
		// Hiding every 1 because of v=1 would leave nothing to read.
		if _, value, _ := strings.Cut(pair, "="); len(value) > 3 {
			pair = value
		}
		for _, piece := range flow.Template(pair).Pieces() {
			if len(piece.Text) > 3 || piece.Text == pair {
				decoded, _ := url.QueryUnescape(piece.Text)
				values = append(values, piece.Text, decoded)
			}
		}
	}
	return values
}
