package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/debatch/debatch/internal/connector"
	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format"
	"github.com/debatch/debatch/internal/split"
	"github.com/debatch/debatch/internal/step"
	"github.com/debatch/debatch/internal/terminal"
)

// stepsOfSplit returns the flow with just the steps that split can take: the built-in ones
// that don't depend on an endpoint's reply, or on a merge.
func stepsOfSplit(f *flow.Flow) *flow.Flow {
	own := *f
	own.Steps = nil
	var needs string
	if f.Ordering.Merge != "" {
		needs = "the merged document"
	}
	for _, scope := range f.Steps {
		var calls flow.Step
		for _, call := range scope {
			switch {
			case call.BuiltIn && needs == "":
				calls = append(calls, call)
			case call.BuiltIn:
				warnf("warning: split leaves out the step %s, which needs %s: use run", terminal.Text(call.Endpoint.String()), needs)
			case call.Map:
				warnf("warning: split calls no endpoint, so it leaves out the step map: %s: use run", terminal.Text(call.Endpoint.String()))
				needs = cmp.Or(needs, "the reply of a map step")
			}
		}
		if calls != nil {
			own.Steps = append(own.Steps, calls)
		}
	}
	for _, route := range f.Routes {
		if len(route.Steps) > 0 {
			warnf("warning: split follows no route, so it leaves out the steps of %s: use run", route.Name)
		}
	}
	return &own
}

// splitQueueDepth is how many documents wait at each XML worker.
const splitQueueDepth = 32

// splitSteps takes the messages of a split through their steps, with no store.
type splitSteps struct {
	flow   *flow.Flow
	source string
	router *connector.Router
	// atOnce is how many messages are in their steps together, unless the flow says.
	atOnce int
	// failures has a line for each message that a step refused, in the file's order.
	failures []string
}

// finish implements split.DirOptions.Finish.
func (s *splitSteps) finish(ctx context.Context, messages []split.Staged) error {
	failures := make([]string, len(messages))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(s.flow.Concurrency.Steps, s.atOnce))
	for i := range messages {
		group.Go(func() (err error) {
			if err := ctx.Err(); err != nil {
				return err
			}
			failures[i], err = s.take(ctx, &messages[i])
			return err
		})
	}
	err := group.Wait()
	s.failures = append(s.failures, slices.DeleteFunc(failures, func(line string) bool { return line == "" })...)
	return err
}

// take runs one message's steps. One that fails keeps the document that the step was given,
// under a name that no receiver's pattern matches.
func (s *splitSteps) take(ctx context.Context, m *split.Staged) (failure string, err error) {
	reading := m.Reading
	file, err := os.OpenFile(m.Path, os.O_RDWR, 0)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	doc, err := loadStaged(file, format.MediaType(*reading))
	if err != nil {
		return "", err
	}
	call := outbound.Call{
		Flow: s.flow, Source: s.source, Reading: reading, Fields: m.Fields.Map(reading.Fields),
		Facts: outbound.Facts{
			ID: strconv.Itoa(m.Ordinal + 1), Flow: s.flow.Name, Key: string(m.Key), Type: reading.Types[m.Type].Name, Records: m.Records,
		},
	}
	var refused *outbound.Failure
	for _, scope := range s.flow.Steps {
		next, err := s.retry(ctx, scope, call, doc)
		if errors.As(err, &refused) {
			break
		}
		if err != nil {
			return "", err
		}
		doc = next
	}
	if doc.mediaType != format.MediaType(*reading) {
		m.Extension = outbound.Extension(doc.mediaType)
	}
	if refused != nil {
		m.Name, m.Extension = "_"+m.Name, m.Extension+".failed"
		failure = fmt.Sprintf("%s%s: %s", m.Name, m.Extension, refused)
	}
	m.Path, err = doc.save(file)
	return failure, err
}

// try makes the calls of a step, and returns the document that they leave.
func (s *splitSteps) try(ctx context.Context, scope flow.Step, call outbound.Call, doc stagedDocument) (stagedDocument, error) {
	for _, call.Step = range scope {
		call.Endpoint, call.Body = call.Step.Endpoint, doc.body()
		result := stagedDocument{folder: doc.folder}
		outcome, err := step.Run(ctx, s.router, call, result.keep)
		if err != nil {
			result.discard()
			return doc, err
		}
		if result.mediaType = outcome.MediaType; result.mediaType != "" {
			doc = result
		}
	}
	return doc, nil
}

// retry tries a step as often as the flow's retry allows.
func (s *splitSteps) retry(ctx context.Context, scope flow.Step, call outbound.Call, doc stagedDocument) (stagedDocument, error) {
	var tries state.Tries
	for {
		result, err := s.try(ctx, scope, call, doc)
		failure, failed := errors.AsType[*outbound.Failure](err)
		if !failed {
			return result, err
		}
		next, again := tries.Fail(time.Now(), failure, s.flow.Retry, rand.Float64())
		if !again {
			return doc, failure
		}
		if tries.Failed == 1 {
			warnf("warning: message %s is being tried again: %s", call.Facts.ID, terminal.Text(failure.Error()))
		}
		select {
		case <-time.After(time.Until(next)):
		case <-ctx.Done():
			return doc, ctx.Err()
		}
	}
}

// report prints each failure, and returns an error if there was one.
func (s *splitSteps) report(out string) error {
	if len(s.failures) == 0 {
		return nil
	}
	for _, failure := range s.failures {
		warnf("%s", failure)
	}
	return fmt.Errorf("%s failed a step: see _*.failed in %s, for what the step was given", count(len(s.failures), "message"), out)
}
