// Package pointer is what functions and queues are sent: a message's facts, with its document's address.
package pointer

import (
	"context"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/debatch/debatch/internal/aws/sdk"
	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/option"
)

// Options are those of a function or a queue.
type Options struct {
	Body string `json:"body,omitempty" yaml:"body" oneof:"pointer inline" for:"a queue or a function"`
}

// WantsInline reports whether a call should carry a message's document itself, where that fits.
func WantsInline(call outbound.Call) bool {
	return !call.Notice && option.Of[Options](call.Endpoint.Own().Options).Body == "inline"
}

// Pointer is what a function or a queue is told about a message. Users' code reads its JSON.
type Pointer struct {
	outbound.Facts
	// Document is left out where the document itself is sent: one in a pack has no address until it is unpacked.
	Document    string            `json:"document,omitempty"`
	Size        int64             `json:"size"`
	SHA256      string            `json:"sha256"`
	ContentType string            `json:"content_type"`
	Fields      map[string]string `json:"fields,omitempty"`
	// Body is the document itself, for a function whose endpoint has body: inline.
	Body *string `json:"body,omitempty"`
}

// Describe leaves out both the document and its address.
func Describe(call outbound.Call) Pointer {
	return Pointer{
		Facts: call.Facts, Size: call.Body.Size, SHA256: call.Body.SHA256, ContentType: call.Body.ContentType, Fields: call.Fields,
	}
}

// Inline returns the document if the endpoint wants it, and it is UTF-8 of at most limit bytes.
func Inline(ctx context.Context, call outbound.Call, limit int64) (*string, error) {
	if !WantsInline(call) || call.Body.Size > limit {
		return nil, nil
	}
	document, err := call.Body.Bytes(ctx)
	if err != nil || !utf8.Valid(document) {
		return nil, err
	}
	return new(string(document)), nil
}

// Payload is a notice's own body, or a pointer to a message's document.
func Payload(ctx context.Context, call outbound.Call) (string, error) {
	if !call.Notice {
		// Verify has done this, unless the document itself might have been sent.
		if WantsInline(call) {
			if err := call.Body.Verify(ctx); err != nil {
				return "", err
			}
		}
		p := Describe(call)
		p.Document = call.Body.Address
		return sdk.QueueJSON(p)
	}
	body, err := call.Body.Open(ctx)
	if err != nil {
		return "", fmt.Errorf("read the notice: %w", err)
	}
	defer body.Close()
	notice, err := io.ReadAll(body)
	return sdk.ForQueue(notice), err
}

// Verify keeps a receiver from being pointed to a damaged document.
func Verify(ctx context.Context, call outbound.Call) error {
	if call.Notice || WantsInline(call) {
		return nil
	}
	return call.Body.Verify(ctx)
}
