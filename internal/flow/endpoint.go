package flow

import (
	"slices"
	"time"
)

// Scheme is the kind of an endpoint.
type Scheme string

// The schemes.
const (
	HTTP   Scheme = "http"   // Target is the URL, http or https, or the secret:NAME or env:NAME that holds it
	Lambda Scheme = "lambda" // Target is a function's name or ARN
	SQS    Scheme = "sqs"    // Target is a queue's URL
	S3     Scheme = "s3"     // Target is bucket/prefix
	Dir    Scheme = "dir"    // Target is a folder
	Outbox Scheme = "outbox" // the engine's own outbox/<flow>/; no Target
)

// Endpoint is somewhere a document or a notice is sent. The zero value is nowhere.
type Endpoint struct {
	Scheme Scheme `json:"scheme"`
	Target string `json:"target,omitempty"`
	// Private means that all of a URL's path is taken for a secret.
	Private bool `json:"private,omitempty"`
	// Named is nil for an endpoint that a flow gives by its address.
	Named *Named `json:"named,omitempty"`
}

// Named is what an entry of endpoints says besides its address.
type Named struct {
	Name string `json:"name"`
	// What is zero here is taken from the flow.
	Timeout time.Duration `json:"timeout,omitempty"`
	Retry   Retry         `json:"retry,omitzero"`
	// Concurrency caps the calls under way at once, of all flows together.
	Concurrency int `json:"concurrency,omitempty"`

	Method  string            `json:"method,omitempty"`
	Headers map[string]string `json:"headers,omitempty"` // a template, secret:NAME or env:NAME
	Auth    Auth              `json:"auth,omitzero"`
	TLS     TLS               `json:"tls,omitzero"`
	// File is the template of a document's path within a folder or bucket.
	File string `json:"file,omitempty"`
	// Inline sends a function or a queue the document itself, where it fits.
	Inline bool `json:"inline,omitempty"`
}

// Own returns the endpoint's own settings, which are zero unless it is named.
func (e Endpoint) Own() Named {
	if e.Named == nil {
		return Named{}
	}
	return *e.Named
}

// Placeholders lists those in the endpoint's address, file name and headers.
func (e Endpoint) Placeholders() []string {
	own := e.Own()
	names := append(Template(e.Target).Names(), Template(own.File).Names()...)
	for _, value := range own.Headers {
		names = append(names, Template(value).Names()...)
	}
	return names
}

// Uses reports whether the endpoint has a placeholder, so that a caller can avoid looking up its value.
func (e Endpoint) Uses(placeholder string) bool {
	return slices.Contains(e.Placeholders(), placeholder)
}

// FilePrefix is what the path of every file that a folder or bucket is given starts with.
func (e Endpoint) FilePrefix() string {
	return Template(Folder(e.Target) + e.Own().File).Prefix()
}
