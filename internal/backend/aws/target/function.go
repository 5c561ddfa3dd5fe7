package target

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"

	"github.com/debatch/debatch/internal/backend/aws/bucket"
	"github.com/debatch/debatch/internal/backend/aws/sdk"
	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/engine/port"
)

var (
	// retryLater is how a function asks to be called again: by the name of its error's type,
	// which every runtime reports. RetryLater, com.acme.RetryLaterException and retryLaterError all do.
	retryLater = regexp.MustCompile(`(?i)(^|[.:$+])RetryLater[a-z]*$`)
	// requestID starts the messages of Lambda's own errors, and would make each a cause of its own.
	requestID = regexp.MustCompile(`^RequestId: \S+ (Error: )?`)
)

const returned = "returned"

// Function is the lambda: endpoint.
type Function struct {
	client  *lambda.Client
	objects *bucket.Client
}

// NewFunction reads with objects the documents that map steps answer with.
func NewFunction(cfg aws.Config, objects *bucket.Client) *Function {
	return &Function{objects: objects, client: lambda.NewFromConfig(cfg, func(o *lambda.Options) {
		// An invocation that got no answer may have run. Repeating it is the flow's decision.
		o.Retryer, o.RetryMaxAttempts = aws.NopRetryer{}, 0
		o.HTTPClient = sdk.NoTimeoutClient(cfg)
	})}
}

// Call implements port.Endpoints.
func (f *Function) Call(ctx context.Context, call outbound.Call) (outbound.Receipt, error) {
	event, err := functionEvent(ctx, call)
	if err != nil {
		return outbound.Receipt{}, err
	}
	name := call.Endpoint.Target
	out, err := f.client.Invoke(ctx, &lambda.InvokeInput{FunctionName: &name, Payload: []byte(event)},
		func(o *lambda.Options) { o.Region = cmp.Or(regionOf(name), o.Region) })
	switch {
	case err != nil:
		return outbound.Receipt{}, sdk.Failure(ctx, "Lambda", err)
	case out.FunctionError != nil:
		return outbound.Receipt{}, functionFailure(out.Payload)
	case call.Reply != nil:
		return outbound.Receipt{Status: returned}, f.passReply(ctx, out.Payload, call.Reply)
	case string(out.Payload) == "null":
		return outbound.Receipt{Status: returned}, nil
	}
	return outbound.Receipt{Status: returned, Reply: string(out.Payload)}, nil
}

// maxEventBytes is Lambda's limit on the payload of a synchronous call.
const maxEventBytes = 6 << 20

// functionEvent is the pointer, with the document in it if that is wanted and fits.
func functionEvent(ctx context.Context, call outbound.Call) (event string, err error) {
	p := describe(call)
	if p.Body, err = inline(ctx, call, maxEventBytes); err != nil {
		return "", err
	}
	if p.Body != nil {
		var encoded strings.Builder
		encoder := json.NewEncoder(&encoded)
		encoder.SetEscapeHTML(false) // which would make each < six bytes
		if err := encoder.Encode(p); err != nil || encoded.Len() <= maxEventBytes {
			return encoded.String(), err
		}
	}
	return payload(ctx, call)
}

func functionFailure(report []byte) *outbound.Failure {
	var thrown struct {
		Type    string `json:"errorType"`
		Message string `json:"errorMessage"`
	}
	_ = json.Unmarshal(report, &thrown) // a custom runtime may report anything; Detail has it
	failure := &outbound.Failure{Detail: string(report)}
	// Older runtimes give a timeout no type.
	if thrown.Type == "Sandbox.Timedout" || thrown.Type == "" && strings.Contains(thrown.Message, "Task timed out after") {
		failure.Cause, failure.Temporary = "the function timed out", true
		return failure
	}
	cause := cmp.Or(thrown.Type, "the function failed")
	if message, _, _ := strings.Cut(requestID.ReplaceAllString(thrown.Message, ""), "\n"); message != "" {
		cause += ": " + message
	}
	failure.Cause, failure.Temporary = cause, retryLater.MatchString(thrown.Type)
	return failure
}

// passReply hands on a map step's new document: the answer itself, or the object that it names.
func (f *Function) passReply(ctx context.Context, answer []byte, reply func(string, io.Reader) error) error {
	var document string
	if json.Unmarshal(answer, &document) == nil && document != "" {
		return reply("", strings.NewReader(document))
	}

	var named struct {
		Document    string `json:"document"`
		ContentType string `json:"content_type"`
	}
	_ = json.Unmarshal(answer, &named) // any other answer leaves no address to parse
	at, err := bucket.Parse(named.Document)
	if err != nil {
		return &outbound.Failure{
			Cause:  "the function returned no document",
			Detail: fmt.Sprintf(`a map step must return the document as a string, or {"document": "s3://bucket/key"}, but this returned %.100s`, answer),
		}
	}
	object, err := f.objects.Open(ctx, at)
	if errors.Is(err, port.ErrNotFound) {
		return &outbound.Failure{Cause: "the function's document does not exist", Detail: at.String()}
	}
	if err != nil {
		return sdk.Failure(ctx, "the function's document", err)
	}
	defer object.Close()
	return reply(named.ContentType, object)
}
