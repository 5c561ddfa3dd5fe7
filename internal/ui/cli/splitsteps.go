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

	"github.com/debatch/debatch/internal/endpoint"
	"github.com/debatch/debatch/internal/endpoint/outbound"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format"
	"github.com/debatch/debatch/internal/split"
	"github.com/debatch/debatch/internal/ui/terminal"
)

// stepsOfSplit returns the flow with just the steps that split can take: the built-in ones
// that don't depend on an endpoint's reply, or on a merge.
func stepsOfSplit(f *flow.Flow) *flow.Flow {
	own := &flow.Flow{Name: f.Name, Rules: f.Rules, Timeout: f.Timeout, Retry: f.Retry, Concurrency: f.Concurrency}
	var needs string
	if f.Ordering.Merge != "" {
		needs = "the merged document"
	}
	for _, call := range slices.Concat(f.Steps...) {
		switch {
		case call.BuiltIn && needs == "":
			own.Steps = append(own.Steps, flow.Step{call})
		case call.BuiltIn:
			warnf("warning: split leaves out the step %s, which needs %s: use run", terminal.Text(call.Endpoint.String()), needs)
		case call.Map:
			needs = cmp.Or(needs, "the reply of a map step")
		}
	}
	return own
}

// splitQueueDepth is how many documents wait at each XML worker.
const splitQueueDepth = 32

// splitSteps takes the messages of a split through their steps, with no store.
type splitSteps struct {
	flow   *flow.Flow
	source string
	router *endpoint.Router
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
	doc := stagedDocument{first: file, path: m.Path, mediaType: format.MediaType(*reading)}
	if err := doc.load(); err != nil {
		return "", err
	}
	call := outbound.Call{
		Flow: s.flow, Source: s.source, Reading: reading, Fields: m.Fields.Map(reading.Fields), Reply: doc.replace,
		Facts: outbound.Facts{
			ID: strconv.Itoa(m.Ordinal + 1), Flow: s.flow.Name, Key: string(m.Key), Type: reading.Types[m.Type].Name, Records: m.Records,
		},
	}
	var refused *outbound.Failure
	for _, step := range s.flow.Steps {
		call.Step, call.Endpoint, call.Body = step[0], step[0].Endpoint, doc.body()
		if refused, err = s.try(ctx, call); err != nil {
			return "", err
		}
		if refused != nil {
			break
		}
	}
	if doc.mediaType != format.MediaType(*reading) {
		m.Extension = outbound.Extension(doc.mediaType)
	}
	if refused != nil {
		m.Name, m.Extension = "_"+m.Name, m.Extension+".failed"
		failure = fmt.Sprintf("%s%s: %s", m.Name, m.Extension, refused)
	}
	m.Path, err = doc.save()
	return failure, err
}

// try makes a call as often as the flow's retry allows.
func (s *splitSteps) try(ctx context.Context, call outbound.Call) (*outbound.Failure, error) {
	var tries state.Tries
	for {
		_, err := s.router.Call(ctx, call)
		failure, failed := errors.AsType[*outbound.Failure](err)
		if !failed {
			return nil, err
		}
		next, again := tries.Fail(time.Now(), failure, s.flow.Retry, rand.Float64())
		if !again {
			return failure, nil
		}
		if tries.Failed == 1 {
			warnf("warning: message %s is being tried again: %s", call.Facts.ID, terminal.Text(failure.Error()))
		}
		select {
		case <-time.After(time.Until(next)):
		case <-ctx.Done():
			return nil, ctx.Err()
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
