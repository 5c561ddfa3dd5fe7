// Package amazon reads the addresses of functions, queues and buckets. Their callers need the
// AWS SDK, so they are in backend/aws/target.
package amazon

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/debatch/debatch/internal/connector/http"
	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/flow"
)

var (
	functionPattern = regexp.MustCompile(`^(arn:[a-z-]+:lambda:[a-z0-9-]+:\d{12}:function:)?[\w-]{1,64}(:(\$LATEST|[\w-]+))?$`)
	queuePattern    = regexp.MustCompile(`/\d{12}/[\w-]+(\.fifo)?$`)
	bucketPattern   = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$`)
)

// Lambda and SQS are sent a document's S3 address, which only a stack has.
var (
	Lambda = outbound.Kind{Scheme: flow.Lambda, Prefixes: []string{"lambda"}, Form: "lambda:NAME", Parse: parseFunction, Replies: true, Pointer: true, StackOnly: true}
	SQS    = outbound.Kind{Scheme: flow.SQS, Prefixes: []string{"sqs"}, Form: "sqs:URL", Parse: parseQueue, Pointer: true, StackOnly: true}
	S3     = outbound.Kind{Scheme: flow.S3, Prefixes: []string{"s3"}, Form: "s3://BUCKET/PREFIX", Parse: parseBucket, Copies: true}
)

func parseFunction(_, name string) (string, error) {
	if !functionPattern.MatchString(name) {
		return "", fmt.Errorf("%q is not a function's name or ARN: use lambda:NAME or lambda:NAME:ALIAS", name)
	}
	return name, nil
}

func parseQueue(_, url string) (string, error) {
	if !http.IsURL(url) || !queuePattern.MatchString(url) {
		return "", errors.New("sqs: needs a queue's URL, as in sqs:https://sqs.eu-west-1.amazonaws.com/123456789012/orders.fifo")
	}
	return url, nil
}

func parseBucket(_, rest string) (string, error) {
	target, hasSlashes := strings.CutPrefix(strings.TrimRight(rest, "/"), "//")
	if bucket, _, _ := strings.Cut(target, "/"); !hasSlashes || !bucketPattern.MatchString(bucket) {
		return "", errors.New("s3: needs a bucket's name in small letters, as in s3://my-bucket/orders")
	}
	return target, nil
}
