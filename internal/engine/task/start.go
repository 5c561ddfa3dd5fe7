package task

import (
	"context"
	"time"

	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/state"
)

// WaitSeconds turns a timer's wait into a job's. A wait longer than the time between two
// sweeps is not worth an execution.
func WaitSeconds(wait time.Duration) (seconds int, worthwhile bool) {
	return int((max(wait, 0) + time.Second - 1) / time.Second), wait <= time.Minute
}

// Start starts an execution. It only logs a failure, so the work must be in a lane for the sweep to find.
func (env *Env) Start(ctx context.Context, job port.Job) {
	if job.Next == port.Done {
		return
	}
	if err := env.Workflow.Start(ctx, job); err != nil {
		env.Log.Warn("cannot start an execution; the sweep will", "flow", job.Flow, "batch", job.Batch, "error", err)
	}
}

// maxJobDeliveries keeps a job's ids well under half of port.MaxPayloadBytes.
const maxJobDeliveries = 2000

// Pack divides deliveries among parts, and the parts among as many copies of job as it takes.
// A delivery on which a task has failed or died gets a part to itself, so that it takes no
// other with it.
func (env *Env) Pack(job port.Job, deliveries []*state.Delivery) (jobs []port.Job) {
	var parts []port.Part
	var room int64
	for _, d := range deliveries {
		size := d.Bytes
		if d.CurrentFaults().Count > 0 {
			size = env.Tuning.PartBytes + 1
		}
		if parts == nil || size > room || len(parts[len(parts)-1].Messages) == env.Tuning.PartMessages {
			parts, room = append(parts, port.Part{Key: port.Label(d.Key), Rescue: job.Rescue}), env.Tuning.PartBytes
		}
		last := &parts[len(parts)-1]
		last.Messages, room = append(last.Messages, d.ID), room-size
	}
	count := 0
	for _, part := range parts {
		count += len(part.Messages)
		if jobs == nil || count > maxJobDeliveries || len(jobs[len(jobs)-1].Parts) == env.Tuning.PageParts {
			jobs, count = append(jobs, job), len(part.Messages)
		}
		last := &jobs[len(jobs)-1]
		last.Parts = append(last.Parts, part)
	}
	return jobs
}

// StartDeliveries is Pack and then Start.
func (env *Env) StartDeliveries(ctx context.Context, job port.Job, deliveries []*state.Delivery) {
	for _, job := range env.Pack(job, deliveries) {
		env.Start(ctx, job)
	}
}
