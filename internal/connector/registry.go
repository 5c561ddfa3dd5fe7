// Package connector is the registry of the kinds of endpoint, and the router that calls them.
package connector

import (
	"errors"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/debatch/debatch/internal/connector/amazon"
	"github.com/debatch/debatch/internal/connector/dir"
	"github.com/debatch/debatch/internal/connector/http"
	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/flow"
)

var kinds = []outbound.Kind{
	http.Kind,
	amazon.Lambda,
	amazon.SQS,
	amazon.S3,
	dir.Kind,
	dir.OutboxKind,
}

// KindOf describes a scheme. It returns the zero Kind for one that is not registered.
func KindOf(scheme flow.Scheme) outbound.Kind {
	for _, kind := range kinds {
		if kind.Scheme == scheme {
			return kind
		}
	}
	return outbound.Kind{}
}

// WithPrefix finds the kind whose addresses start with a word and a colon.
func WithPrefix(word string) (outbound.Kind, bool) {
	for _, kind := range kinds {
		if slices.Contains(kind.Prefixes, word) {
			return kind, true
		}
	}
	return outbound.Kind{}, false
}

// Forms tells a user how endpoints are written.
func Forms() string {
	var forms []string
	for _, kind := range kinds {
		if kind.Form != "" {
			forms = append(forms, kind.Form)
		}
	}
	return "use " + english.WordSeries(forms, "or")
}

// Parse reads an endpoint as users write it. An error does not repeat a URL, which may hold a password.
func Parse(address string) (flow.Endpoint, error) {
	address = strings.TrimSpace(address)
	if address == string(flow.Outbox) {
		return flow.Endpoint{Scheme: flow.Outbox}, nil
	}
	word, rest, hasColon := strings.Cut(address, ":")
	kind, known := WithPrefix(strings.ToLower(word))
	if !hasColon || !known {
		return flow.Endpoint{}, errors.New("this is not an endpoint: " + Forms())
	}
	target, err := kind.Parse(address, rest)
	if err != nil {
		return flow.Endpoint{}, err
	}
	return flow.Endpoint{Scheme: kind.Scheme, Target: target}, nil
}
