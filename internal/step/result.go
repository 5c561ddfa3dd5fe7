package step

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/step/mediatype"
)

const (
	// A result may have maxResultBytes, or maxGrowth times its document's if that is more.
	maxResultBytes = 256 << 20
	maxGrowth      = 20
	// maxHeldBytes is the size up to which a result is checked from memory, and not read back.
	maxHeldBytes = 64 << 10
)

// result is a document that a step has given.
type result struct {
	call outbound.Call
	// stated is the media type that it came with, if any.
	stated string
	head   []byte
	// body has only Open, and the Size.
	body outbound.Body
	// keep is set for a small result, which is not stored unless it is accepted.
	keep func() error
}

func receive(call outbound.Call, stated string, body io.Reader, keep Keep) (*result, error) {
	limited := &limitedResult{Reader: body, limit: max(maxResultBytes, maxGrowth*call.Body.Size)}
	held, err := io.ReadAll(io.LimitReader(limited, maxHeldBytes+1))
	if err != nil {
		return nil, err
	}
	r := &result{call: call, stated: stated, head: held[:min(len(held), mediatype.HeadBytes)]}
	if len(held) > maxHeldBytes {
		r.body.Open, err = keep(io.MultiReader(bytes.NewReader(held), limited))
	} else {
		r.body.Open = func(context.Context) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(held)), nil }
		r.keep = func() error {
			_, err := keep(bytes.NewReader(held))
			return err
		}
	}
	r.body.Size = limited.size
	return r, err
}

// limitedResult stops a step that would otherwise fill the disk.
type limitedResult struct {
	io.Reader
	size, limit int64
}

func (r *limitedResult) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if r.size += int64(n); r.size > r.limit {
		return 0, &outbound.Failure{
			Cause:  fmt.Sprintf("the result is over the size limit of %d MiB, or %d times the document", maxResultBytes>>20, maxGrowth),
			Detail: "mend the step or make messages smaller, and resume",
		}
	}
	return n, err
}

// accept returns the result's media type, and sees that the result is kept, if it is sound as that.
func (r *result) accept(ctx context.Context) (mediaType string, err error) {
	if mediaType, err = r.mediaType(ctx); err != nil {
		return "", err
	}
	fault, err := faultIn(ctx, r.body, mediaType)
	if fault == nil && err == nil && r.keep != nil {
		err = r.keep()
	}
	if fault == nil || err != nil {
		return mediaType, err
	}
	syntax := mediatype.SyntaxOf(mediaType)
	if r.call.Step.BuiltIn { // it would give the same again
		return "", &outbound.Failure{Cause: fmt.Sprintf("the result is not well-formed %s", syntax), Detail: fault.Error()}
	}
	if looks := mediatype.StartOf(r.head, mediatype.Charset(mediaType)).Syntax(); looks == mediatype.None || (looks == mediatype.XML) != (syntax == mediatype.XML) {
		return "", &outbound.Failure{
			Cause:  fmt.Sprintf("the reply should be %s, and is something else", syntax),
			Detail: "if it is the right document, mend its Content-Type, or set media_type beside map",
		}
	}
	return "", &outbound.Failure{Cause: "the reply is cut short or malformed", Detail: fault.Error(), Temporary: true}
}

// faultIn tells a fault in a document's syntax from an error in reading it.
func faultIn(ctx context.Context, document outbound.Body, mediaType string) (fault, err error) {
	if mediatype.SyntaxOf(mediaType) == mediatype.None {
		return nil, nil
	}
	r, err := document.Reader(ctx)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	fault = mediatype.Check(r, mediaType)
	return fault, r.Fault()
}
