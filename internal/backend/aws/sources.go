package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"

	"github.com/debatch/debatch/internal/backend/aws/bucket"
	"github.com/debatch/debatch/internal/connector/s3"
	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
)

// sourceStart is the time from which the files in a flow's source count. It is a stored format.
type sourceStart struct {
	state.Meta
	Since time.Time `json:"since"`
}

var sourceStarts = store.List[sourceStart]{Partition: "sources"}

// Sources gives the flows' sources their starts. Each starts with the deploy that first named it,
// so a bucket's history is not delivered. The table remembers that, so neither a later deploy nor
// a stack that adopts the table misses a file.
func Sources(cfg aws.Config, stack string, table port.Table, byFlow map[string]s3.Source) bucket.Sources {
	var known sync.Map
	return bucket.Sources{ByFlow: byFlow, Since: func(ctx context.Context, name string) (time.Time, error) {
		if since, found := known.Load(name); found {
			return since.(time.Time), nil
		}
		ref := sourceStarts.At(name + "/" + state.Digest(byFlow[name].String()))
		since, err := startOf(ctx, table, ref, func() (time.Time, error) { return lastDeploy(ctx, cfg, stack) })
		if err != nil {
			return since, fmt.Errorf("find when flow %s began to take files from %s: %w", name, byFlow[name], err)
		}
		known.Store(name, since)
		return since, nil
	}}
}

// startOf reads a start, or stores it if there is none. The first to store one wins.
func startOf(ctx context.Context, table port.Table, ref store.Ref[sourceStart], first func() (time.Time, error)) (time.Time, error) {
	for {
		start, err := ref.Get(ctx, table)
		if err != nil {
			return time.Time{}, err
		}
		if start.Exists() {
			return start.Since, nil
		}
		if start.Since, err = first(); err != nil {
			return time.Time{}, err
		}
		var tx store.Tx
		tx.Put(start)
		if err := tx.Commit(ctx, table); !errors.Is(err, port.ErrConflict) {
			return start.Since, err
		}
	}
}

// lastDeploy is when the stack's latest deploy began, in whole seconds as S3 lists its times.
func lastDeploy(ctx context.Context, cfg aws.Config, stack string) (time.Time, error) {
	out, err := cloudformation.NewFromConfig(cfg).DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &stack})
	if err != nil {
		return time.Time{}, err
	}
	if len(out.Stacks) == 0 {
		return time.Time{}, ErrNoStack
	}
	return aws.ToTime(cmp.Or(out.Stacks[0].LastUpdatedTime, out.Stacks[0].CreationTime)).Truncate(time.Second), nil
}
