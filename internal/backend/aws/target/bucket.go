package target

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/debatch/debatch/internal/backend/aws/bucket"
	"github.com/debatch/debatch/internal/backend/aws/sdk"
	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/flow"
)

// Bucket is the s3:// endpoint, and a stack's outbox.
type Bucket struct {
	Client *bucket.Client
	// Own is the stack's bucket, which holds the outbox.
	Own string
}

// Call implements port.Endpoints.
func (b Bucket) Call(ctx context.Context, call outbound.Call) (outbound.Receipt, error) {
	at := b.locate(call)
	written, err := b.Client.Publish(ctx, at, call.Body, call.Owner())
	if source, ok := errors.AsType[*bucket.SourceError](err); ok {
		return outbound.Receipt{}, source.Err
	}
	switch {
	case errors.Is(err, bucket.ErrOccupied):
		return outbound.Receipt{}, &outbound.Failure{Cause: err.Error(), Detail: "move or delete " + at.String() + ", then resume" + call.NameAdvice()}
	case sdk.Status(err) == http.StatusForbidden && sdk.Code(err) == "Forbidden":
		return outbound.Receipt{}, &outbound.Failure{Cause: "S3: AccessDenied", Detail: at.String() + " exists: allow s3:GetObject, so that it can be compared"}
	case err != nil:
		return outbound.Receipt{}, sdk.Failure(ctx, "S3", err)
	case written:
		return outbound.Receipt{Status: outbound.Stored, Reply: at.String()}, nil
	default:
		return outbound.Receipt{Status: outbound.AlreadyStored, Reply: at.String()}, nil
	}
}

func (b Bucket) locate(call outbound.Call) bucket.Location {
	if call.Endpoint.Scheme == flow.Outbox {
		return bucket.Location{Bucket: b.Own, Key: bucket.OutboxFolder + call.Flow.Name + "/" + call.Path()}
	}
	name, prefix, _ := strings.Cut(call.ExpandPath(call.Endpoint.Target), "/")
	if prefix != "" {
		prefix = strings.TrimSuffix(prefix, "/") + "/"
	}
	return bucket.Location{Bucket: name, Key: prefix + call.Path()}
}
