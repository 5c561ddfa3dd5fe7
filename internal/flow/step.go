package flow

import "encoding/json"

// Step is one persistence point: a single call, or an atomic scope that is repeated whole.
type Step []Call

// Call is one use of an endpoint, or of a built-in step, in a step.
type Call struct {
	// Name, if set, identifies the step to messages under way, whatever else about it changes.
	Name     string   `json:"name,omitempty"`
	Endpoint Endpoint `json:"endpoint"`
	Map      bool     `json:"map,omitempty"` // its reply replaces the document
	// When, if set, is a condition. A message of which it is false passes with no call.
	When string `json:"when,omitempty"`

	// MediaType, if set, is that of the reply, whatever the reply states.
	MediaType string `json:"media_type,omitempty"`

	// BuiltIn means that Endpoint's scheme is a kind of step, and the rest is that kind's to use.
	BuiltIn bool `json:"built_in,omitempty"`
	// Arguments are a program's. Unlike Options, they are part of what identifies the step.
	Arguments []string `json:"arguments,omitempty"`
	// Options is the JSON of the kind's options struct: see package option.
	Options json.RawMessage `json:"options,omitempty"`
	Files   Files           `json:"files,omitzero"`
}

// Files are the schemas, stylesheets and tables of a step, as they were when the config was read.
type Files struct {
	ID  string `json:"id"` // the same for the same files
	Zip []byte `json:"zip"`
}
