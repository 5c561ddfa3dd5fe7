package bucket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/debatch/debatch/internal/aws/sdk"
	"github.com/debatch/debatch/internal/engine/port"
)

const (
	// stallTime is how long one read may bring nothing before its connection is given up.
	stallTime = 20 * time.Second
	// maxBreaks is how many connections in a row may break without bringing a byte.
	maxBreaks = 6
)

// reader streams one version of an object. The SDK neither retries a broken body nor
// times out a silent one, so reader asks again for the range that is left.
type reader struct {
	ctx     context.Context
	client  *s3.Client
	at      Location
	version string // empty for the current one
	etag    string // which every answer must match; if empty, the first answer sets it
	stall   time.Duration

	offset int64
	end    int64 // where to stop; zero is the object's end
	size   int64 // where the answers end; negative until S3 has said
	breaks int
	err    error

	body   io.ReadCloser
	hangUp context.CancelFunc
}

// Open reads the current version of an object. If that is replaced and the read must resume,
// it fails rather than mix the two. It pins by ETag, which needs no s3:GetObjectVersion.
func (c *Client) Open(ctx context.Context, at Location) (io.ReadCloser, error) {
	return c.open(ctx, at, "", "", 0, 0)
}

func (c *Client) open(ctx context.Context, at Location, version, etag string, offset, end int64) (io.ReadCloser, error) {
	r := &reader{ctx: ctx, client: c.s3, at: at, version: version, etag: etag, stall: stallTime, offset: offset, end: end, size: -1}
	err := r.connect()
	if sdk.Status(err) == http.StatusRequestedRangeNotSatisfiable {
		return http.NoBody, nil // the offset is the end
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

func (r *reader) connect() error {
	input := &s3.GetObjectInput{Bucket: &r.at.Bucket, Key: &r.at.Key, VersionId: optional(r.version), IfMatch: optional(r.etag)}
	if r.end > 0 {
		input.Range = new(fmt.Sprintf("bytes=%d-%d", r.offset, r.end-1))
	} else if r.offset > 0 {
		input.Range = new(fmt.Sprintf("bytes=%d-", r.offset))
	}
	ctx, hangUp := context.WithCancel(r.ctx)
	out, err := r.client.GetObject(ctx, input)
	if err != nil {
		hangUp()
		if r.version == nullVersion && sdk.Status(err) == http.StatusPreconditionFailed {
			return fmt.Errorf("read %s: %w: it has been overwritten, in a bucket without versioning", r.at, port.ErrNotFound)
		}
		return readError(r.at, err)
	}
	r.body, r.hangUp = out.Body, hangUp

	size := r.offset + aws.ToInt64(out.ContentLength)
	span, total, _ := strings.Cut(aws.ToString(out.ContentRange), "/")
	complete := size == r.end || total == strconv.FormatInt(size, 10)
	wrongRange := input.Range != nil && (span != fmt.Sprintf("bytes %d-%d", r.offset, size-1) || !complete)
	if out.ContentLength == nil || wrongRange || r.size >= 0 && size != r.size {
		r.disconnect()
		return fmt.Errorf("read %s: asked for the bytes from %d on, but got range %q of length %d",
			r.at, r.offset, aws.ToString(out.ContentRange), aws.ToInt64(out.ContentLength))
	}
	r.size, r.etag = size, aws.ToString(out.ETag)
	return nil
}

func (r *reader) disconnect() {
	if r.body != nil {
		_ = r.body.Close() // what was read has been counted
		r.hangUp()
		r.body = nil
	}
}

// Read returns io.EOF only after the object's last byte.
func (r *reader) Read(p []byte) (n int, err error) {
	for n == 0 && r.err == nil && len(p) > 0 {
		n, r.err = r.readOnce(p)
	}
	return n, r.err
}

// readOnce hides an error that another connection may get past.
func (r *reader) readOnce(p []byte) (int, error) {
	if r.body == nil {
		if err := sdk.Pause(r.ctx, r.breaks); err != nil {
			return 0, err
		}
		if err := r.connect(); err != nil {
			return 0, err
		}
	}
	// The timer runs only while we wait for S3, so a slow consumer is no stall.
	watchdog := time.AfterFunc(r.stall, r.hangUp)
	n, err := r.body.Read(p)
	watchdog.Stop()
	if n > 0 {
		r.offset += int64(n)
		r.breaks = 0
	}
	if err == nil {
		return n, nil
	}

	r.disconnect()
	r.breaks++
	switch {
	case r.ctx.Err() != nil:
		return n, r.ctx.Err()
	case r.offset == r.size && errors.Is(err, io.EOF):
		return n, io.EOF
	case r.offset >= r.size || r.breaks > maxBreaks:
		// The cause is not wrapped: a parser would take an unexpected EOF for the file's own fault.
		return n, fmt.Errorf("read %s: failed at byte %d of %d: %s", r.at, r.offset, r.size, err.Error())
	}
	return n, nil
}

// Close implements io.Closer.
func (r *reader) Close() error {
	r.disconnect()
	r.err = fs.ErrClosed
	return nil
}

// readError gives port.ErrNotFound only where S3 says that the object is not there.
// A refusal may hide that, but must not pass for it: the file would be given up as lost.
func readError(at Location, err error) error {
	switch {
	case sdk.Missing(err):
		return fmt.Errorf("read %s: %w: %w", at, port.ErrNotFound, err)
	case sdk.Code(err) == "AccessDenied":
		return fmt.Errorf("read %s: not allowed, or missing: S3 tells which only with s3:ListBucket: %w", at, err)
	default:
		return fmt.Errorf("read %s: %w", at, err)
	}
}
