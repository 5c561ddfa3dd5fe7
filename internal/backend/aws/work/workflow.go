package work

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sfn"

	"github.com/debatch/debatch/internal/aws/sdk"
	"github.com/debatch/debatch/internal/engine/port"
)

const (
	maxNameLength = 80
	// randomLength gives 80 bits: a name stays taken for 90 days.
	randomLength = 16
)

// Step Functions takes more than these, but CloudWatch Logs does not.
var notInNames = regexp.MustCompile(`[^0-9A-Za-z_-]+`)

type workflowClient interface {
	StartExecution(context.Context, *sfn.StartExecutionInput, ...func(*sfn.Options)) (*sfn.StartExecutionOutput, error)
}

// Workflow implements port.Workflow.
type Workflow struct {
	client  workflowClient
	machine string
}

// NewWorkflow returns the state machine with an ARN. It makes no request.
func NewWorkflow(cfg aws.Config, machine string) *Workflow {
	return &Workflow{client: sfn.NewFromConfig(cfg), machine: machine}
}

// Start implements port.Workflow.
func (w *Workflow) Start(ctx context.Context, job port.Job) error {
	name := executionName(job)
	job.Execution = strings.Replace(w.machine, ":stateMachine:", ":execution:", 1) + ":" + name
	input, err := json.Marshal(job)
	if err != nil {
		return err
	}
	if len(input) > port.MaxPayloadBytes {
		return fmt.Errorf("start execution %s: its input has %d bytes: the limit is %d", name, len(input), port.MaxPayloadBytes)
	}
	err = sdk.Persist(ctx, func() error {
		_, err := w.client.StartExecution(ctx, &sfn.StartExecutionInput{StateMachineArn: &w.machine, Name: &name, Input: new(string(input))})
		return err
	})
	// The name is fresh, so only our own earlier try can have taken it.
	if err != nil && sdk.Code(err) != "ExecutionAlreadyExists" {
		return fmt.Errorf("start execution %s: %w", name, err)
	}
	return nil
}

// executionName starts with what an operator would search the console for: a batch and its file.
func executionName(job port.Job) string {
	subject := notInNames.ReplaceAllString(cmp.Or(job.Batch, job.Flow, "messages")+"-"+cmp.Or(job.File, string(job.Next)), "_")
	return subject[:min(len(subject), maxNameLength-randomLength-1)] + "-" + rand.Text()[:randomLength]
}
