package bucket

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/debatch/debatch/internal/aws/sdk"
	"github.com/debatch/debatch/internal/engine/port"
)

// The bucket's lifecycle rule drops a deleted or overwritten upload only if it has this tag.
const (
	releasedKey   = "debatch"
	releasedValue = "expired"
	maxTags       = 10
)

// Release implements port.Inbox. It tags a version under inbox/, and leaves any other file alone.
func (in *Inbox) Release(ctx context.Context, upload port.Upload) error {
	at, err := Parse(upload.Address)
	if err != nil || at.Bucket != in.bucket || !strings.HasPrefix(at.Key, inboxFolder) {
		return err
	}
	err = in.tag(ctx, at, upload.Version)
	if err != nil && !sdk.Missing(err) {
		return fmt.Errorf("tag %s: %w", at, err)
	}
	return nil
}

// tag keeps the sender's own tags, even where they leave no room.
func (in *Inbox) tag(ctx context.Context, at Location, version string) error {
	out, err := in.client.s3.GetObjectTagging(ctx, &s3.GetObjectTaggingInput{Bucket: &at.Bucket, Key: &at.Key, VersionId: &version})
	if err != nil {
		return err
	}
	tags := slices.DeleteFunc(out.TagSet, func(tag types.Tag) bool { return aws.ToString(tag.Key) == releasedKey })
	if len(tags) == maxTags {
		return nil
	}
	_, err = in.client.s3.PutObjectTagging(ctx, &s3.PutObjectTaggingInput{
		Bucket: &at.Bucket, Key: &at.Key, VersionId: &version,
		Tagging: &types.Tagging{TagSet: append(tags, types.Tag{Key: new(releasedKey), Value: new(releasedValue)})},
	})
	return err
}
