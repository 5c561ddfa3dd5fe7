// Package dynamo is the table, on DynamoDB.
package dynamo

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"golang.org/x/sync/errgroup"

	"github.com/debatch/debatch/internal/aws/sdk"
	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/port/limit"
)

const (
	maxBatchGet   = 100
	maxBatchWrite = 25
	// batchesInFlight is how many requests one Get or Cache makes at once.
	batchesInFlight = 4
)

type client interface {
	GetItem(context.Context, *dynamodb.GetItemInput, ...func(*dynamodb.Options)) (*dynamodb.GetItemOutput, error)
	BatchGetItem(context.Context, *dynamodb.BatchGetItemInput, ...func(*dynamodb.Options)) (*dynamodb.BatchGetItemOutput, error)
	Query(context.Context, *dynamodb.QueryInput, ...func(*dynamodb.Options)) (*dynamodb.QueryOutput, error)
	PutItem(context.Context, *dynamodb.PutItemInput, ...func(*dynamodb.Options)) (*dynamodb.PutItemOutput, error)
	DeleteItem(context.Context, *dynamodb.DeleteItemInput, ...func(*dynamodb.Options)) (*dynamodb.DeleteItemOutput, error)
	TransactWriteItems(context.Context, *dynamodb.TransactWriteItemsInput, ...func(*dynamodb.Options)) (*dynamodb.TransactWriteItemsOutput, error)
	BatchWriteItem(context.Context, *dynamodb.BatchWriteItemInput, ...func(*dynamodb.Options)) (*dynamodb.BatchWriteItemOutput, error)
}

// Table implements port.Table.
type Table struct {
	client client
	name   string
}

// New returns the table of that name. It makes no request.
func New(cfg aws.Config, name string) *Table {
	return &Table{client: dynamodb.NewFromConfig(cfg), name: name}
}

// Get implements port.Table.
func (t *Table) Get(ctx context.Context, keys ...port.Key) ([]port.Item, error) {
	if err := limit.Keys(keys...); err != nil {
		return nil, err
	}
	// DynamoDB refuses a batch that names a key twice.
	found := make(map[port.Key]port.Item, len(keys))
	var distinct []attributes
	for _, key := range keys {
		if _, seen := found[key]; !seen {
			found[key] = port.Item{Key: key}
			distinct = append(distinct, encodeKey(key))
		}
	}

	var mu sync.Mutex
	err := inBatches(ctx, distinct, maxBatchGet, func(ctx context.Context, batch []attributes) error {
		rows, err := t.fetch(ctx, batch)
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		for _, row := range rows {
			if found[decodeKey(row)], err = decodeItem(row); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read table %s: %w", t.name, err)
	}

	items := make([]port.Item, len(keys))
	for i, key := range keys {
		items[i] = found[key]
	}
	return items, nil
}

// fetch returns the rows that exist, in any order.
func (t *Table) fetch(ctx context.Context, keys []attributes) (rows []attributes, err error) {
	if len(keys) == 1 {
		err = sdk.Persist(ctx, func() error {
			out, err := t.client.GetItem(ctx, &dynamodb.GetItemInput{TableName: &t.name, Key: keys[0], ConsistentRead: new(true)})
			if err == nil && len(out.Item) > 0 {
				rows = append(rows, out.Item)
			}
			return err
		})
		return rows, err
	}
	err = drain(ctx, keys, func(keys []attributes) ([]attributes, error) {
		out, err := t.client.BatchGetItem(ctx, &dynamodb.BatchGetItemInput{
			RequestItems: map[string]types.KeysAndAttributes{t.name: {Keys: keys, ConsistentRead: new(true)}},
		})
		if err != nil {
			return nil, err
		}
		rows = append(rows, out.Responses[t.name]...)
		return out.UnprocessedKeys[t.name].Keys, nil
	})
	return rows, err
}

// inBatches calls do on slices of at most size, a few at a time.
func inBatches[T any](ctx context.Context, all []T, size int, do func(context.Context, []T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(batchesInFlight)
	for batch := range slices.Chunk(all, size) {
		group.Go(func() error { return do(ctx, batch) })
	}
	return group.Wait()
}

// drain sends a batch, and then whatever DynamoDB left unprocessed. The backoff grows
// while requests get nowhere, and starts again after one that made progress.
func drain[T any](ctx context.Context, batch []T, send func([]T) (left []T, err error)) error {
	for {
		err := sdk.Persist(ctx, func() error {
			left, err := send(batch)
			if err != nil {
				return err
			}
			if len(left) == len(batch) {
				return sdk.ErrUnfinished
			}
			batch = left
			return nil
		})
		if err != nil || len(batch) == 0 {
			return err
		}
		if err := sdk.Pause(ctx, 2); err != nil {
			return err
		}
	}
}
