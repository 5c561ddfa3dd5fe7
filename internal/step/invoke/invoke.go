// Package invoke is the steps that call one of the user's endpoints.
package invoke

import (
	"fmt"

	"github.com/debatch/debatch/internal/connector"
	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/option"
	"github.com/debatch/debatch/internal/step/spec"
)

var (
	// Call leaves the document as it is. An endpoint alone is short for it.
	Call = spec.Kind{Key: "call", Options: callOptions{}}
	// Map makes the reply the new document.
	Map = spec.Kind{Key: "map", Options: mapOptions{}}
)

type callOptions struct {
	To flow.Endpoint `yaml:"call"`
}

func (o callOptions) Call(option.Setting) (flow.Call, error) { return flow.Call{Endpoint: o.To}, nil }

type mapOptions struct {
	To        flow.Endpoint `yaml:"map"`
	MediaType string        `yaml:"media_type"`
}

func (o mapOptions) Call(option.Setting) (flow.Call, error) {
	if !connector.KindOf(o.To.Scheme).Replies {
		return flow.Call{}, fmt.Errorf("map needs a reply, and %s gives none: use a URL or lambda:NAME, or remove map", o.To.Scheme)
	}
	return flow.Call{Endpoint: o.To, Map: true, MediaType: o.MediaType}, spec.CheckMediaType(o.MediaType)
}
