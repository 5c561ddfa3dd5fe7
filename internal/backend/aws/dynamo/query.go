package dynamo

import (
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"golang.org/x/sync/errgroup"

	"github.com/debatch/debatch/internal/aws/sdk"
	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/port/limit"
)

// DynamoDB bills a page whether or not it is used. Pages start small and grow,
// so a caller that stops early pays for at most a few times what it took.
const (
	firstPage  = 16
	pageGrowth = 4
	maxPage    = 4096
)

// pager reads one query, a page at a time.
type pager struct {
	table *Table
	input dynamodb.QueryInput
	limit int // zero is none
	size  int // of the last page asked for
	read  int
	rows  []attributes
	done  bool
}

// fill makes rows non-empty, unless the query is exhausted.
func (p *pager) fill(ctx context.Context) error {
	for len(p.rows) == 0 && !p.done {
		p.size = min(max(p.size*pageGrowth, firstPage), maxPage)
		if p.limit > 0 {
			p.size = min(p.size, p.limit-p.read)
		}
		input := p.input
		input.TableName, input.Limit = &p.table.name, new(int32(p.size))
		err := sdk.Persist(ctx, func() error {
			out, err := p.table.client.Query(ctx, &input)
			if err != nil {
				return err
			}
			p.rows, p.input.ExclusiveStartKey = out.Items, out.LastEvaluatedKey
			p.read += len(out.Items)
			p.done = len(out.LastEvaluatedKey) == 0 || p.limit > 0 && p.read >= p.limit
			return nil
		})
		if err != nil {
			return fmt.Errorf("query table %s: %w", p.table.name, err)
		}
	}
	return nil
}

// next returns the next row, or nil after the last.
func (p *pager) next(ctx context.Context) (attributes, error) {
	if err := p.fill(ctx); err != nil || len(p.rows) == 0 {
		return nil, err
	}
	row := p.rows[0]
	p.rows = p.rows[1:]
	return row, nil
}

// Range implements port.Table.
func (t *Table) Range(ctx context.Context, r port.Range) iter.Seq2[port.Item, error] {
	return func(yield func(port.Item, error) bool) {
		if err := limit.Range(r); err != nil {
			yield(port.Item{}, err)
			return
		}
		if r.To != "" && r.From > r.To {
			return // DynamoDB calls this an error
		}
		pages := pager{table: t, input: rangeQuery(r), limit: r.Limit}
		for {
			row, err := pages.next(ctx)
			if err != nil {
				yield(port.Item{}, err)
			}
			if row == nil {
				return
			}
			if item, err := decodeItem(row); !yield(item, err) || err != nil {
				return
			}
		}
	}
}

func rangeQuery(r port.Range) dynamodb.QueryInput {
	condition, values := attrPartition+" = :pk", attributes{":pk": text(r.Partition)}
	switch {
	case r.From != "" && r.To != "":
		condition += " AND " + attrSort + " BETWEEN :from AND :to"
		values[":from"], values[":to"] = text(r.From), text(r.To)
	case r.From != "":
		condition += " AND " + attrSort + " >= :from"
		values[":from"] = text(r.From)
	case r.To != "":
		condition += " AND " + attrSort + " <= :to"
		values[":to"] = text(r.To)
	}
	return dynamodb.QueryInput{
		KeyConditionExpression: &condition, ExpressionAttributeValues: values,
		ScanIndexForward: new(!r.Reverse), ConsistentRead: new(true),
	}
}

// InLane implements port.Table, by merging the lane's stripes.
func (t *Table) InLane(ctx context.Context, lane port.Lane, until time.Time) iter.Seq2[port.LaneEntry, error] {
	return func(yield func(port.LaneEntry, error) bool) {
		var heads [stripes]stripeHead
		group, groupCtx := errgroup.WithContext(ctx)
		for i := range heads {
			heads[i].pages = pager{table: t, input: stripeQuery(stripeName(lane, uint32(i)), until)}
			group.Go(func() error { return heads[i].advance(groupCtx) })
		}
		err := group.Wait()
		for err == nil {
			head := earliest(heads[:])
			if head == nil || !yield(head.entry, nil) {
				return
			}
			err = head.advance(ctx)
		}
		yield(port.LaneEntry{}, err)
	}
}

// stripeHead is the earliest entry of one stripe that has not been yielded.
type stripeHead struct {
	pages pager
	entry port.LaneEntry
	valid bool
}

func (h *stripeHead) advance(ctx context.Context) error {
	row, err := h.pages.next(ctx)
	h.valid = row != nil
	if h.valid {
		h.entry, err = decodeListed(row)
	}
	return err
}

func earliest(heads []stripeHead) (first *stripeHead) {
	for i := range heads {
		if head := &heads[i]; head.valid && (first == nil || head.entry.At.Before(first.entry.At)) {
			first = head
		}
	}
	return first
}

func stripeQuery(stripe string, until time.Time) dynamodb.QueryInput {
	condition := "#lane = :lane"
	names, values := map[string]string{"#lane": attrLane}, attributes{":lane": text(stripe)}
	if !until.IsZero() {
		condition += " AND #at <= :until"
		names["#at"], values[":until"] = attrAt, number(until.UnixMilli())
	}
	return dynamodb.QueryInput{
		IndexName: new(laneIndex), KeyConditionExpression: &condition,
		ExpressionAttributeNames: names, ExpressionAttributeValues: values,
	}
}
