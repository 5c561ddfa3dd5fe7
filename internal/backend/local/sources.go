package local

import (
	"context"
	"sync"
	"time"

	"github.com/debatch/debatch/internal/connector"
	"github.com/debatch/debatch/internal/connector/spec"
	"github.com/debatch/debatch/internal/flow"
)

// stopPatience is how long to wait for a poller whose source does not answer.
const stopPatience = 5 * time.Second

// Sources polls the sources of an engine's flows. Each has a goroutine, so one that hangs holds up no other.
type Sources struct {
	Engine *Engine
	Env    spec.Env

	kinds  map[flow.Scheme]func(target string) spec.Poller
	polled map[flow.Endpoint]bool
	all    sync.WaitGroup
}

// Follow polls any source that is new in the engine's config, until ctx is done.
func (s *Sources) Follow(ctx context.Context) {
	if s.polled == nil {
		s.kinds, s.polled = map[flow.Scheme]func(string) spec.Poller{}, map[flow.Endpoint]bool{}
	}
	for _, f := range s.Engine.Env.CurrentConfig().Flows {
		if f.From == nil || !connector.Polls(f.From.Scheme) {
			continue
		}
		at := flow.Endpoint{Scheme: f.From.Scheme, Target: f.From.Target}
		if s.polled[at] {
			continue
		}
		if s.kinds[at.Scheme] == nil {
			s.kinds[at.Scheme] = connector.KindOf(at.Scheme).Source.New(s.Env, s.Engine.ForPollers(at.Scheme))
		}
		s.polled[at] = true
		poller := s.kinds[at.Scheme](at.Target)
		s.all.Go(func() { s.poll(ctx, poller) })
	}
}

// Wait waits for the pollers to end, once their context is done.
func (s *Sources) Wait() {
	ended := make(chan struct{})
	go func() {
		s.all.Wait()
		close(ended)
	}()
	select {
	case <-ended:
	case <-time.After(stopPatience):
	}
}

func (s *Sources) poll(ctx context.Context, poller spec.Poller) {
	defer poller.Close()
	folderWatches, fileWatches := map[string]*Watch{}, map[string]*Watch{}
	for {
		polled := poller.Poll(ctx)
		if ctx.Err() != nil {
			return
		}
		s.report(folderWatches, PartFolder, polled.Faults)
		s.report(fileWatches, PartFile, polled.Changed)
		if s.Engine.Env.Clock.Sleep(ctx, polled.Pause) != nil {
			return
		}
	}
}

// report raises and ends troubles. Both maps are by flow.
func (s *Sources) report(watches map[string]*Watch, part Part, faults map[string]error) {
	for name := range faults {
		if watches[name] == nil {
			watches[name] = s.Engine.Status.Watch(name, part)
		}
	}
	for name, watch := range watches {
		watch.Report(faults[name])
	}
}
