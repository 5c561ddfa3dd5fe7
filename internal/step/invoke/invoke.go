// Package invoke is the steps that call one of the user's endpoints.
package invoke

import (
	"fmt"

	"github.com/debatch/debatch/internal/connector"
	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/step/spec"
)

// Call leaves the document as it is. An endpoint alone is short for it.
var Call = spec.Kind{Key: "call", Read: func(c spec.Config) (flow.Call, error) {
	return flow.Call{Endpoint: c.Endpoint("call")}, nil
}}

// Map makes the reply the new document.
var Map = spec.Kind{Key: "map", Options: []string{"media_type"}, Read: func(c spec.Config) (flow.Call, error) {
	to := c.Endpoint("map")
	if !connector.KindOf(to.Scheme).Replies {
		return flow.Call{}, fmt.Errorf("map needs a reply, and %s gives none: use a URL or lambda:NAME, or remove map", to.Scheme)
	}
	call := flow.Call{Endpoint: to, Map: true}
	mediaType, err := spec.MediaType(c)
	if mediaType != "" {
		call.Args = map[string][]string{"media_type": {mediaType}}
	}
	return call, err
}}
