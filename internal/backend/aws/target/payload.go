// Package target calls the users' own functions, queues and buckets, and reads their secrets.
// The router in front of it applies the flow's timeout, and makes a failure's text one short line.
package target

import (
	"context"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/debatch/debatch/internal/backend/aws/sdk"
	"github.com/debatch/debatch/internal/connector/outbound"
)

// pointer is what a function or a queue is told about a message. Users' code reads its JSON.
type pointer struct {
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

// describe leaves out both the document and its address.
func describe(call outbound.Call) pointer {
	return pointer{
		Facts: call.Facts, Size: call.Body.Size, SHA256: call.Body.SHA256, ContentType: call.Body.ContentType, Fields: call.Fields,
	}
}

// inline returns the document if the endpoint wants it, and it is UTF-8 of at most limit bytes.
func inline(ctx context.Context, call outbound.Call, limit int64) (*string, error) {
	if call.Notice || !call.Endpoint.Own().Inline || call.Body.Size > limit {
		return nil, nil
	}
	document, err := call.Body.Bytes(ctx)
	if err != nil || !utf8.Valid(document) {
		return nil, err
	}
	return new(string(document)), nil
}

// payload is a notice's own body, or a pointer to a message's document.
func payload(ctx context.Context, call outbound.Call) (string, error) {
	if !call.Notice {
		// The router has done this, unless the document itself might have been sent.
		if call.Endpoint.Own().Inline {
			if err := call.Body.Verify(ctx); err != nil {
				return "", err
			}
		}
		p := describe(call)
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

// regionOf is the region in an ARN, or empty for a plain name.
func regionOf(name string) string {
	parsed, _ := arn.Parse(name)
	return parsed.Region
}
