// Package lambda is the connector that invokes a function.
package lambda

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"

	"github.com/debatch/debatch/internal/aws/sdk"
	"github.com/debatch/debatch/internal/connector/iam"
	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/connector/pointer"
	"github.com/debatch/debatch/internal/connector/spec"
	"github.com/debatch/debatch/internal/flow"
)

// Kind is lambda:NAME. A function is sent a document's S3 address, which only a stack has.
var Kind = spec.Kind{
	Scheme: flow.Lambda, Prefixes: []string{"lambda"}, Form: "lambda:NAME", Parse: parse, Options: pointer.Options{},
	New: newCaller, Prepare: pointer.Verify, Grant: grant, Replies: true, StackOnly: true,
}

var (
	functionPattern = regexp.MustCompile(`^(arn:[a-z-]+:lambda:[a-z0-9-]+:\d{12}:function:)?[\w-]{1,64}(:(\$LATEST|[\w-]+))?$`)
	// retryLater is how a function asks to be called again: by the name of its error's type,
	// which every runtime reports. RetryLater, com.acme.RetryLaterException and retryLaterError all do.
	retryLater = regexp.MustCompile(`(?i)(^|[.:$+])RetryLater[a-z]*$`)
	// requestID starts the messages of Lambda's own errors, and would make each a cause of its own.
	requestID = regexp.MustCompile(`^RequestId: \S+ (Error: )?`)
)

const returned = "returned"

func parse(_, name string) (string, error) {
	if !functionPattern.MatchString(name) {
		return "", fmt.Errorf("%q is not a function's name or ARN: use lambda:NAME or lambda:NAME:ALIAS", name)
	}
	return name, nil
}

func grant(at iam.Stack, e flow.Endpoint) iam.Grant {
	arn := e.Target
	if !strings.HasPrefix(arn, "arn:") {
		arn = at.ARN("lambda", "function:"+arn)
	}
	return iam.Allow(arn, "lambda:InvokeFunction")
}

type caller struct {
	env    spec.Env
	client func() (*lambda.Client, error)
}

func newCaller(env spec.Env) outbound.Caller { return caller{env, sdk.Lazy(env.AWS, NewClient)} }

// NewClient makes one try at each invocation: one that got no answer may have run, and to
// repeat it is the flow's decision.
func NewClient(cfg aws.Config) *lambda.Client {
	return lambda.NewFromConfig(cfg, func(o *lambda.Options) {
		o.Retryer, o.RetryMaxAttempts = aws.NopRetryer{}, 0
		o.HTTPClient = sdk.NoTimeoutClient(cfg)
	})
}

func (c caller) Call(ctx context.Context, call outbound.Call) (outbound.Receipt, error) {
	event, err := functionEvent(ctx, call)
	if err != nil {
		return outbound.Receipt{}, err
	}
	client, err := c.client()
	if err != nil {
		return outbound.Receipt{}, err
	}
	name := call.Endpoint.Target
	out, err := client.Invoke(ctx, &lambda.InvokeInput{FunctionName: &name, Payload: []byte(event)},
		func(o *lambda.Options) { o.Region = cmp.Or(sdk.RegionOf(name), o.Region) })
	switch {
	case err != nil:
		return outbound.Receipt{}, sdk.Failure(ctx, "Lambda", err)
	case out.FunctionError != nil:
		return outbound.Receipt{}, functionFailure(out.Payload)
	case call.Reply != nil:
		return outbound.Receipt{Status: returned}, c.passReply(ctx, out.Payload, call.Reply)
	case string(out.Payload) == "null":
		return outbound.Receipt{Status: returned}, nil
	}
	return outbound.Receipt{Status: returned, Reply: string(out.Payload)}, nil
}

// maxEventBytes is Lambda's limit on the payload of a synchronous call.
const maxEventBytes = 6 << 20

// functionEvent is the pointer, with the document in it if that is wanted and fits.
func functionEvent(ctx context.Context, call outbound.Call) (event string, err error) {
	p := pointer.Describe(call)
	if p.Body, err = pointer.Inline(ctx, call, maxEventBytes); err != nil {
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
	return pointer.Payload(ctx, call)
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
func (c caller) passReply(ctx context.Context, answer []byte, reply func(string, io.Reader) error) error {
	var document string
	if json.Unmarshal(answer, &document) == nil && document != "" {
		return reply("", strings.NewReader(document))
	}

	var named struct {
		Document    string `json:"document"`
		ContentType string `json:"content_type"`
	}
	_ = json.Unmarshal(answer, &named) // any other answer leaves no address to parse
	path, inS3 := strings.CutPrefix(named.Document, "s3://")
	bucket, key, _ := strings.Cut(path, "/")
	if !inS3 || bucket == "" || key == "" {
		return &outbound.Failure{
			Cause:  "the function returned no document",
			Detail: fmt.Sprintf(`a map step must return the document as a string, or {"document": "s3://bucket/key"}, but this returned %.100s`, answer),
		}
	}
	buckets, err := c.env.Buckets()
	if err != nil {
		return err
	}
	object, err := buckets.Open(ctx, bucket, key)
	if sdk.Missing(err) {
		return &outbound.Failure{Cause: "the function's document does not exist", Detail: named.Document}
	}
	if err != nil {
		return sdk.Failure(ctx, "the function's document", err)
	}
	defer object.Close()
	return reply(named.ContentType, object)
}
