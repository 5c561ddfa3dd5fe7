package bucket

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/debatch/debatch/internal/aws/sdk"
	s3source "github.com/debatch/debatch/internal/connector/s3"
	"github.com/debatch/debatch/internal/engine/port"
)

// Sources are the existing buckets that flows take files from. debatch only ever reads them.
type Sources struct {
	ByFlow map[string]s3source.Source
	// Since is the time from which the files in a flow's source count.
	Since func(ctx context.Context, flow string) (time.Time, error)
}

const (
	// nullVersion is the id of an object that was written without versioning.
	nullVersion = "null"
	// etagMark starts the version that such an object is given in a source: etag:ETAG@SECONDS.
	// With the time in it, the same content written again is a new upload. It is a stored format.
	etagMark = "etag:"
)

// sourceVersion is the same whether an event or a listing tells of the object.
func sourceVersion(id, etag string, modified time.Time) string {
	if id != "" && id != nullVersion {
		return id
	}
	return fmt.Sprintf("%s%s@%d", etagMark, strings.Trim(etag, `"`), modified.Unix())
}

// pin is the inverse of sourceVersion: what a read must ask for.
func pin(version string) (id, etag string) {
	rest, unversioned := strings.CutPrefix(version, etagMark)
	if !unversioned {
		return version, ""
	}
	etag, _, _ = strings.Cut(rest, "@")
	return nullVersion, `"` + etag + `"`
}

// Event is what EventBridge says of a new object.
type Event struct {
	Location
	Version, ETag string
	Size          int64
	Time          time.Time
}

// Announced returns an upload for each flow that takes an event's object.
func (in *Inbox) Announced(ctx context.Context, event Event) ([]port.Upload, error) {
	// AWS does not say whether EventBridge's keys are URL-encoded, so the bucket is asked for both.
	spellings := []Location{event.Location}
	if decoded, err := url.QueryUnescape(event.Key); err == nil && decoded != event.Key {
		spellings = []Location{{Bucket: event.Bucket, Key: decoded}, event.Location}
	}
	spellings = slices.DeleteFunc(spellings, func(at Location) bool { return len(in.takers(at)) == 0 })
	if len(spellings) == 0 {
		return nil, nil
	}
	for _, at := range spellings {
		head, err := in.client.s3.HeadObject(ctx, &s3.HeadObjectInput{
			Bucket: &at.Bucket, Key: &at.Key, VersionId: optional(event.Version), IfMatch: new(`"` + strings.Trim(event.ETag, `"`) + `"`),
		})
		switch status := sdk.Status(err); {
		case err == nil:
			return in.uploadsAt(at, event, aws.ToTime(head.LastModified)), nil
		case status != http.StatusNotFound && status != http.StatusPreconditionFailed:
			return nil, fmt.Errorf("look for %s: %w", at, err)
		}
	}
	// It is gone already. It still becomes a batch, whose rejection tells someone.
	return in.uploadsAt(spellings[0], event, event.Time), nil
}

func (in *Inbox) uploadsAt(at Location, event Event, modified time.Time) (uploads []port.Upload) {
	for _, name := range in.takers(at) {
		uploads = append(uploads, port.Upload{
			Flow: name, Address: at.String(), Version: sourceVersion(event.Version, event.ETag, modified), Size: event.Size, Time: event.Time.UTC(),
		})
	}
	return uploads
}

// takers names the flows whose source has a place for an object.
func (in *Inbox) takers(at Location) (flows []string) {
	for _, name := range slices.Sorted(maps.Keys(in.sources.ByFlow)) {
		if in.sources.ByFlow[name].Takes(at.Bucket, at.Key) {
			flows = append(flows, name)
		}
	}
	return flows
}
