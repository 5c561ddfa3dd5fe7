package target

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/debatch/debatch/internal/backend/aws/sdk"
	"github.com/debatch/debatch/internal/connector/outbound"
)

// regionInURL finds the region as one label of a queue's host, or in LocalStack's /queue/ path.
var regionInURL = regexp.MustCompile(`^https?://(?:[^/]*\.|[^/]+/queue/)?([a-z]{2,4}(?:-[a-z]+)+-\d+)[./]`)

const (
	// maxMessageBytes is SQS's limit on a message with its attributes.
	maxMessageBytes = 1 << 20
	// attributeBytes is room for all of the attributes but the pointer.
	attributeBytes = 512
)

// Queue is the sqs: endpoint.
type Queue struct {
	client *sqs.Client
}

// NewQueue makes no request.
func NewQueue(cfg aws.Config) *Queue {
	return &Queue{client: sqs.NewFromConfig(cfg, func(o *sqs.Options) {
		// A send that got no answer may have arrived. Repeating it is the flow's decision.
		o.Retryer, o.RetryMaxAttempts = aws.NopRetryer{}, 0
	})}
}

// Call implements port.Endpoints.
func (q *Queue) Call(ctx context.Context, call outbound.Call) (outbound.Receipt, error) {
	facts, err := sdk.QueueJSON(describe(call))
	if err != nil {
		return outbound.Receipt{}, err
	}
	document, err := inline(ctx, call, maxMessageBytes-int64(len(facts))-attributeBytes)
	if err != nil {
		return outbound.Receipt{}, err
	}
	var out *sqs.SendMessageOutput
	fits := document != nil && *document != "" && !strings.ContainsFunc(*document, refusedByQueues)
	if fits {
		out, err = q.send(ctx, call, *document, attributes(call, "inline", facts))
	}
	// A queue may have a lower limit of its own.
	if !fits || sdk.Code(err) == "InvalidParameterValue" {
		var body string
		if body, err = payload(ctx, call); err != nil {
			return outbound.Receipt{}, err
		}
		out, err = q.send(ctx, call, body, attributes(call, "pointer", body))
	}
	if err != nil {
		return outbound.Receipt{}, sdk.Failure(ctx, "SQS", err)
	}
	return outbound.Receipt{Status: outbound.Queued, Reply: aws.ToString(out.MessageId)}, nil
}

func (q *Queue) send(ctx context.Context, call outbound.Call, body string, attributes map[string]types.MessageAttributeValue) (*sqs.SendMessageOutput, error) {
	url := call.Endpoint.Target
	input := &sqs.SendMessageInput{QueueUrl: &url, MessageBody: &body, MessageAttributes: attributes}
	if strings.HasSuffix(url, ".fifo") {
		input.MessageGroupId = new(cmp.Or(call.Group, call.Facts.IdempotencyKey))
		input.MessageDeduplicationId = new(deduplicationID(call.Facts.IdempotencyKey))
	}
	return q.client.SendMessage(ctx, input, func(o *sqs.Options) { o.Region = cmp.Or(queueRegion(url), o.Region) })
}

// deduplicationID is the key itself, unless a long route name takes that past SQS's limit.
func deduplicationID(key string) string {
	if len(key) <= 128 {
		return key
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(key)))
}

// attributes tell the receiver of an endpoint with body: inline which of the two it has got.
func attributes(call outbound.Call, form, pointer string) map[string]types.MessageAttributeValue {
	if call.Notice || !call.Endpoint.Own().Inline {
		return nil
	}
	text := func(value string) types.MessageAttributeValue {
		return types.MessageAttributeValue{DataType: new("String"), StringValue: &value}
	}
	return map[string]types.MessageAttributeValue{
		"Debatch-Body": text(form), "Debatch-Pointer": text(pointer), "Idempotency-Key": text(call.Facts.IdempotencyKey),
	}
}

// refusedByQueues reports whether a character is outside those that SQS takes, which are XML's.
func refusedByQueues(c rune) bool {
	return c < ' ' && c != '\t' && c != '\n' && c != '\r' || c == 0xfffe || c == 0xffff
}

func queueRegion(url string) string {
	if match := regionInURL.FindStringSubmatch(url); match != nil {
		return match[1]
	}
	return ""
}
