// Package aws is the engine on AWS.
package aws

import (
	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/debatch/debatch/internal/backend/aws/bucket"
	"github.com/debatch/debatch/internal/backend/aws/dynamo"
	"github.com/debatch/debatch/internal/backend/aws/work"
	"github.com/debatch/debatch/internal/connector"
	"github.com/debatch/debatch/internal/connector/lambda"
	"github.com/debatch/debatch/internal/engine/port"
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
	steps := step.Callers(xmlFunction{r.XMLFunction, lambda.NewClient(cfg), s3})
	return port.Ports{
		Table:     dynamo.New(cfg, r.Table),
		Objects:   s3.Objects(r.Bucket),
		Inbox:     s3.Inbox(r.Bucket),
		Queue:     work.NewQueue(cfg, r.Queue),
		Workflow:  work.NewWorkflow(cfg, r.StateMachine),
		Clock:     port.SystemClock{},
		Endpoints: connector.New(connector.Options{Env: onStack(cfg, s3, r.Bucket), Schemes: steps}),
	}
}
