package task

import (
	"context"
	"runtime/pprof"
)

// The labels by which a crash's trace tells what a goroutine was working on. Each has an id, or a number.
const (
	LabelBatch    = "batch"
	LabelMessage  = "message"
	LabelConvoy   = "convoy"
	LabelPosition = "position"
)

// Labelled is pprof.Do, but keeps the labels if work panics.
func Labelled(ctx context.Context, labels pprof.LabelSet, work func(context.Context) error) error {
	labelled := pprof.WithLabels(ctx, labels)
	pprof.SetGoroutineLabels(labelled)
	err := work(labelled)
	pprof.SetGoroutineLabels(ctx)
	return err
}
