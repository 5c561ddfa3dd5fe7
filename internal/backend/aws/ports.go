// Package aws is the engine on AWS. No code outside it and its sub-packages uses the AWS SDK.
package aws

import (
	"context"
	"maps"
	"net/http"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/debatch/debatch/internal/backend/aws/bucket"
	"github.com/debatch/debatch/internal/backend/aws/dynamo"
	"github.com/debatch/debatch/internal/backend/aws/sdk"
	"github.com/debatch/debatch/internal/backend/aws/target"
	"github.com/debatch/debatch/internal/backend/aws/work"
	"github.com/debatch/debatch/internal/connector"
	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/step"
)

// Resources names what a stack is made of.
type Resources struct {
	Table        string
	Bucket       string
	Queue        string // a URL
	StateMachine string // an ARN
	XMLFunction  string // empty if no flow needs one
}

// Ports returns the adapters for a stack's resources. It makes no request.
func Ports(cfg aws.Config, r Resources) port.Ports {
	s3 := bucket.NewClient(cfg)
	buckets := target.Bucket{Client: s3, Own: r.Bucket}
	functions := target.NewFunction(cfg, s3)
	schemes := step.Callers(target.XML{Function: functions, Name: r.XMLFunction})
	maps.Copy(schemes, map[flow.Scheme]outbound.Caller{
		flow.Lambda: functions,
		flow.SQS:    target.NewQueue(cfg),
		flow.S3:     buckets,
		flow.Outbox: buckets,
		flow.Dir:    nil, // a function's disk does not last
	})
	return port.Ports{
		Table:     dynamo.New(cfg, r.Table),
		Objects:   s3.Objects(r.Bucket),
		Inbox:     s3.Inbox(r.Bucket),
		Queue:     work.NewQueue(cfg, r.Queue),
		Workflow:  work.NewWorkflow(cfg, r.StateMachine),
		Clock:     port.SystemClock{},
		Endpoints: connector.New(connector.Options{Secret: target.NewSecrets(cfg).Lookup, Sign: target.NewSigner(cfg).Sign, Schemes: schemes}),
	}
}

// OnDemand gives the embedded engine s3:// endpoints, secrets and signatures. It reads no AWS
// configuration until one is used. The zero value is ready.
type OnDemand struct {
	once    sync.Once
	buckets target.Bucket
	secrets *target.Secrets
	err     error
	// signers holds a target.Signer for each region that an endpoint names, which need not be the profile's.
	signers sync.Map
}

func (d *OnDemand) connect(ctx context.Context) error {
	d.once.Do(func() {
		cfg, err := sdk.Load(context.WithoutCancel(ctx))
		if err != nil {
			d.err = &outbound.Failure{Cause: "AWS is not configured", Detail: err.Error()}
			return
		}
		d.buckets, d.secrets = target.Bucket{Client: bucket.NewClient(cfg)}, target.NewSecrets(cfg)
	})
	return d.err
}

// Call implements port.Endpoints for flow.S3.
func (d *OnDemand) Call(ctx context.Context, call outbound.Call) (outbound.Receipt, error) {
	if err := d.connect(ctx); err != nil {
		return outbound.Receipt{}, err
	}
	return d.buckets.Call(ctx, call)
}

// Secret reads a secret from Secrets Manager.
func (d *OnDemand) Secret(ctx context.Context, name string) (string, error) {
	if err := d.connect(ctx); err != nil {
		return "", err
	}
	return d.secrets.Lookup(ctx, name)
}

// Sign implements outbound.Env.Sign.
func (d *OnDemand) Sign(request *http.Request, sha256 string, as flow.AWS) error {
	signer, found := d.signers.Load(as.Region)
	if !found {
		cfg, err := sdk.Load(request.Context(), config.WithDefaultRegion(as.Region))
		if err != nil {
			return &outbound.Failure{Cause: "AWS is not configured", Detail: err.Error()}
		}
		signer, _ = d.signers.LoadOrStore(as.Region, target.NewSigner(cfg))
	}
	return signer.(target.Signer).Sign(request, sha256, as)
}
