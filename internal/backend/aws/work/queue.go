// Package work gets work done on AWS: the queue on SQS FIFO, and the workflow on Step Functions.
package work

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/debatch/debatch/internal/aws/sdk"
	"github.com/debatch/debatch/internal/engine/port"
)

const maxBatchEntries = 10

type queueClient interface {
	DeleteMessageBatch(context.Context, *sqs.DeleteMessageBatchInput, ...func(*sqs.Options)) (*sqs.DeleteMessageBatchOutput, error)
	SendMessageBatch(context.Context, *sqs.SendMessageBatchInput, ...func(*sqs.Options)) (*sqs.SendMessageBatchOutput, error)
	ChangeMessageVisibility(context.Context, *sqs.ChangeMessageVisibilityInput, ...func(*sqs.Options)) (*sqs.ChangeMessageVisibilityOutput, error)
}

// Queue implements port.Queue.
type Queue struct {
	client queueClient
	url    string
}

// NewQueue returns the FIFO queue at a URL. It makes no request.
func NewQueue(cfg aws.Config, url string) *Queue {
	return &Queue{client: sqs.NewFromConfig(cfg), url: url}
}

// Send implements port.Queue.
func (q *Queue) Send(ctx context.Context, entries ...port.Entry) error {
	for batch := range slices.Chunk(entries, maxBatchEntries) {
		if err := q.sendBatch(ctx, batch); err != nil {
			return fmt.Errorf("send to queue %s: %w", q.url, err)
		}
	}
	return nil
}

// sendBatch resends the entries that fail. That may reorder them, which only changes
// timing: the table decides what is delivered next.
func (q *Queue) sendBatch(ctx context.Context, entries []port.Entry) error {
	left := make([]types.SendMessageBatchRequestEntry, len(entries))
	for i, entry := range entries {
		body, err := sdk.QueueJSON(entry)
		if err != nil {
			return err
		}
		left[i] = types.SendMessageBatchRequestEntry{
			Id: new(strconv.Itoa(i)), MessageBody: &body, MessageGroupId: &entry.Group,
			// With an id made from its content, a quick resume's entry would vanish as a duplicate.
			MessageDeduplicationId: new(rand.Text()),
		}
	}
	return sdk.Persist(ctx, func() error {
		out, err := q.client.SendMessageBatch(ctx, &sqs.SendMessageBatchInput{QueueUrl: &q.url, Entries: left})
		if err != nil || len(out.Failed) == 0 {
			return err
		}
		failed := map[string]bool{}
		for _, f := range out.Failed {
			err = fmt.Errorf("%s: %s", aws.ToString(f.Code), aws.ToString(f.Message))
			if f.SenderFault && !sdk.IsThrottle(aws.ToString(f.Code)) {
				return err
			}
			failed[aws.ToString(f.Id)] = true
		}
		left = slices.DeleteFunc(slices.Clone(left), func(e types.SendMessageBatchRequestEntry) bool { return !failed[*e.Id] })
		return fmt.Errorf("%w: %w", sdk.ErrUnfinished, err)
	})
}

// HandBack makes a received entry visible again after a wait, rounded up to a second.
// Its group is blocked until then.
func (q *Queue) HandBack(ctx context.Context, receipt string, wait time.Duration) error {
	_, err := q.client.ChangeMessageVisibility(ctx, &sqs.ChangeMessageVisibilityInput{
		QueueUrl: &q.url, ReceiptHandle: &receipt, VisibilityTimeout: int32((wait + time.Second - 1) / time.Second),
	})
	return err
}

// Delete removes up to ten received entries, which frees their groups.
func (q *Queue) Delete(ctx context.Context, receipts ...string) error {
	if len(receipts) == 0 {
		return nil
	}
	request := &sqs.DeleteMessageBatchInput{QueueUrl: &q.url}
	for i, receipt := range receipts {
		request.Entries = append(request.Entries, types.DeleteMessageBatchRequestEntry{Id: new(strconv.Itoa(i)), ReceiptHandle: &receipt})
	}
	out, err := q.client.DeleteMessageBatch(ctx, request)
	if err == nil && len(out.Failed) > 0 {
		return fmt.Errorf("%s: %s", aws.ToString(out.Failed[0].Code), aws.ToString(out.Failed[0].Message))
	}
	return err
}
