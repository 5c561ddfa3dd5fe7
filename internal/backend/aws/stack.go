package aws

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/debatch/debatch/internal/aws/sdk"
	"github.com/debatch/debatch/internal/backend/aws/bucket"
	"github.com/debatch/debatch/internal/engine/port"
)

// connectAttempts is low so that someone with a wrong address hears of it at once.
const connectAttempts = 3

// Stack is a deployed debatch stack.
type Stack struct {
	Name   string
	Region string
	Resources
	Flows []string
	// Outputs holds all the stack's outputs, such as UploadTo and Outbox.
	Outputs map[string]string
	Ports   port.Ports

	cfg aws.Config
}

// ErrNoStack is Connect's error where the account and region have no stack of that name.
var ErrNoStack = errors.New("there is no stack")

// Connect finds a stack with the credentials and region that the AWS CLI would use.
// Its errors say what to do next.
func Connect(ctx context.Context, stackName string) (*Stack, error) {
	cfg, err := sdk.Load(ctx)
	if err != nil {
		return nil, err
	}
	return ConnectWith(ctx, cfg, stackName)
}

// ConnectWith is Connect with a configuration of the caller's.
func ConnectWith(ctx context.Context, cfg aws.Config, stackName string) (*Stack, error) {
	client := cloudformation.NewFromConfig(cfg, func(o *cloudformation.Options) { o.RetryMaxAttempts = connectAttempts })
	out, err := client.DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &stackName})
	switch {
	case sdk.Code(err) == "ValidationError", err == nil && len(out.Stacks) == 0:
		return nil, fmt.Errorf("%w %q in %s: deploy it with cdk deploy, or check --stack, AWS_PROFILE and AWS_REGION", ErrNoStack, stackName, cfg.Region)
	case err != nil:
		return nil, Explain(fmt.Errorf("find stack %q: %w", stackName, err))
	}
	found := out.Stacks[0]
	s := &Stack{Name: aws.ToString(found.StackName), Region: cfg.Region, Outputs: map[string]string{}, cfg: cfg}
	for _, output := range found.Outputs {
		s.Outputs[aws.ToString(output.OutputKey)] = aws.ToString(output.OutputValue)
	}
	if len(s.Outputs) == 0 && found.StackStatus != types.StackStatusCreateComplete && found.StackStatus != types.StackStatusUpdateComplete {
		return nil, fmt.Errorf("stack %q is not ready, but %s: let cdk deploy finish, or run it again", s.Name, found.StackStatus)
	}
	for _, key := range []string{"Flows", "Bucket", "Table", "Queue", "StateMachine"} {
		if s.Outputs[key] == "" {
			return nil, fmt.Errorf("stack %q is not a debatch stack, for it has no %s output: name another with --stack", s.Name, key)
		}
	}
	s.Resources = Resources{Table: s.Outputs["Table"], Bucket: s.Outputs["Bucket"], Queue: s.Outputs["Queue"], StateMachine: s.Outputs["StateMachine"]}
	s.Flows = strings.Split(s.Outputs["Flows"], ",")
	s.Ports = Ports(cfg, s.Resources)
	return s, nil
}

// Identity is the ARN of whoever has connected. Asking needs no permission.
func (s *Stack) Identity(ctx context.Context) (string, error) {
	out, err := sts.NewFromConfig(s.cfg).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return "", Explain(err)
	}
	return aws.ToString(out.Arn), nil
}

// Upload sends a file to a flow's folder. Progress, if set, is given the bytes that have
// arrived so far. The result's Flow, Address and Version are those of the S3 event that
// follows, so they give the batch's id.
func (s *Stack) Upload(ctx context.Context, flow, path string, progress func(sent int64)) (port.Upload, error) {
	if !slices.Contains(s.Flows, flow) {
		return port.Upload{}, fmt.Errorf("stack %q has no flow %q: choose one of %s with --flow, or add it to debatch.yaml and deploy again",
			s.Name, flow, strings.Join(s.Flows, ", "))
	}
	upload, err := bucket.NewClient(s.cfg).Inbox(s.Bucket).Upload(ctx, flow, path, progress)
	return upload, Explain(err)
}
