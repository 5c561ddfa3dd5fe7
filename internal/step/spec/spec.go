// Package spec is the contract between the registry of steps and each kind of step.
package spec

import (
	"context"
	"fmt"
	"mime"
	"strings"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/step/libxml"
)

// Kind describes one kind of step to the registry.
type Kind struct {
	// Key is what the config calls it. For a built-in step it is also the scheme of its calls.
	Key string
	// Options are the keys that may stand beside it, other than name and when.
	Options []string
	// Read returns the call that the step makes.
	Read func(Config) (flow.Call, error)

	// The rest is for built-in steps.

	// New returns its caller, which must stop when its context ends.
	New func(Env) outbound.Caller
	// Check, if set, finds before any work what would fail every message.
	Check func(context.Context, Env, flow.Call) error
	// UsesXML, if set, reports whether a call needs Env.XML.
	UsesXML func(flow.Call) bool
	// LocalOnly, if set, says what a stack should use instead.
	LocalOnly string
}

// Config is one step as it is written. A key that is absent gives the zero value. A method
// that meets a value of the wrong form reports that by itself, with the file and line.
type Config interface {
	Text(key string) string
	// Texts reads a list, or a single value as a list of one.
	Texts(key string) []string
	OneOf(key string, choices ...string) string
	Endpoint(key string) flow.Endpoint
	// Dir is the config's folder.
	Dir() string
}

// MediaType reads the option media_type, which says what a step's result is.
func MediaType(c Config) (string, error) {
	mediaType := c.Text("media_type")
	if name, _, err := mime.ParseMediaType(mediaType); mediaType != "" && (err != nil || !strings.Contains(name, "/")) {
		return "", fmt.Errorf("%q is not a media type, such as application/json", mediaType)
	}
	return mediaType, nil
}

// Env is what a backend lends to the built-in steps.
type Env struct {
	XML libxml.Engine
}
