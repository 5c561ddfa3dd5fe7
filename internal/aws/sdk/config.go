// Package sdk holds what the AWS adapters share: how clients are configured, how they
// wait, and what their errors mean.
package sdk

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
)

// answerTime is how long a service may be silent after it has the whole request.
// By default the SDK waits for ever.
const answerTime = 30 * time.Second

// idleConnections is above what one task keeps in flight, so that none is opened twice.
const idleConnections = 64

// errNoRegion means that neither the environment nor the profile names a region.
var errNoRegion = errors.New("no AWS region is set: set AWS_REGION, or choose a profile that has one with AWS_PROFILE")

// Load reads the environment and the shared profile, as the AWS CLI does. It makes no request.
func Load(ctx context.Context, options ...func(*config.LoadOptions) error) (aws.Config, error) {
	cfg, err := config.LoadDefaultConfig(ctx, append(options, config.WithHTTPClient(
		awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
			t.ResponseHeaderTimeout = answerTime
			t.MaxIdleConnsPerHost = idleConnections
		})))...)
	if err != nil {
		return aws.Config{}, fmt.Errorf("read the AWS configuration: check AWS_PROFILE and ~/.aws/config: %w", err)
	}
	if cfg.Region == "" {
		return aws.Config{}, errNoRegion
	}
	// Set after loading, so that looking for credentials still gives up quickly.
	cfg.Retryer = newRetryer
	return cfg, nil
}

// NoTimeoutClient returns a client like cfg's that waits for an answer as long as the context allows.
func NoTimeoutClient(cfg aws.Config) aws.HTTPClient {
	client, ok := cfg.HTTPClient.(*awshttp.BuildableClient)
	if !ok {
		return cfg.HTTPClient
	}
	return client.WithReadTimeout(0).WithTransportOptions(func(t *http.Transport) { t.ResponseHeaderTimeout = 0 })
}

// RegionOf is the region in an ARN, or empty for a plain name.
func RegionOf(name string) string {
	parsed, _ := arn.Parse(name)
	return parsed.Region
}

// Lazy returns a function that makes a client at its first use, so that an engine starts no slower for it.
func Lazy[C any](load func(region string) (aws.Config, error), newClient func(aws.Config) C) func() (C, error) {
	return sync.OnceValues(func() (client C, err error) {
		cfg, err := load("")
		if err == nil {
			client = newClient(cfg)
		}
		return client, err
	})
}
