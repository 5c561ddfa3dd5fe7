package bucket

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/debatch/debatch/internal/aws/sdk"
	"github.com/debatch/debatch/internal/engine/port/limit"
)

// Objects implements port.Objects in a stack's bucket.
type Objects struct {
	client *Client
	bucket string
}

// Objects returns the engine's objects in a bucket.
func (c *Client) Objects(bucket string) *Objects { return &Objects{client: c, bucket: bucket} }

func (o *Objects) locate(name string) Location { return Location{Bucket: o.bucket, Key: name} }

// Address implements port.Objects.
func (o *Objects) Address(name string) string { return o.locate(name).String() }

// Put implements port.Objects.
func (o *Objects) Put(ctx context.Context, name string, write func(io.Writer) error) error {
	w := writer{ctx: ctx, client: o.client, object: object{Location: o.locate(name)}}
	_, err := w.store(write)
	return err
}

// Open implements port.Objects.
func (o *Objects) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	return o.client.Open(ctx, o.locate(name))
}

// OpenRange implements port.Objects.
func (o *Objects) OpenRange(ctx context.Context, name string, offset, length int64) (io.ReadCloser, error) {
	if length == 0 {
		return http.NoBody, nil // S3 has no way to ask for that
	}
	return o.client.open(ctx, o.locate(name), "", "", offset, offset+length)
}

// Remove implements port.Objects. What it deletes stays recoverable until the bucket's
// lifecycle rule expires the old versions.
func (o *Objects) Remove(ctx context.Context, folder string) error {
	if err := limit.Folder(folder); err != nil {
		return err
	}
	// A page holds at most 1,000 objects, which is what one delete takes.
	pages := s3.NewListObjectsV2Paginator(o.client.s3, &s3.ListObjectsV2Input{Bucket: &o.bucket, Prefix: &folder})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err == nil && len(page.Contents) > 0 {
			err = o.delete(ctx, page.Contents)
		}
		if err != nil {
			return fmt.Errorf("remove %s: %w", o.locate(folder), err)
		}
	}
	return nil
}

func (o *Objects) delete(ctx context.Context, listed []types.Object) error {
	left := make([]types.ObjectIdentifier, len(listed))
	for i, entry := range listed {
		left[i].Key = entry.Key
	}
	return sdk.Persist(ctx, func() error {
		out, err := o.client.s3.DeleteObjects(ctx, &s3.DeleteObjectsInput{Bucket: &o.bucket, Delete: &types.Delete{Objects: left, Quiet: new(true)}})
		if err != nil {
			return err
		}
		left = nil
		for _, failed := range out.Errors {
			if code := aws.ToString(failed.Code); code != "InternalError" && code != "SlowDown" {
				return fmt.Errorf("%s: %s: %s", aws.ToString(failed.Key), code, aws.ToString(failed.Message))
			}
			left = append(left, types.ObjectIdentifier{Key: failed.Key})
		}
		if len(left) > 0 {
			return sdk.ErrUnfinished
		}
		return nil
	})
}
