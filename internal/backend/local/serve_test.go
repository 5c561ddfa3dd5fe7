package local

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/debatch/debatch/internal/config"
	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/task"
	"github.com/debatch/debatch/internal/testkit/enginetest"
)

type callerFunc func(outbound.Call) error

func (f callerFunc) Call(_ context.Context, call outbound.Call) (outbound.Receipt, error) {
	return outbound.Receipt{}, f(call)
}

func newEngine(t *testing.T, call callerFunc) (*Store, *Engine) {
	flows, err := config.Parse("debatch.yaml", []byte("flows: {a: {}, b: {}}"), nil)
	enginetest.Check(t, err)
	s, err := Create(t.TempDir())
	enginetest.Check(t, err)
	e, err := s.Engine(task.Settings{Config: *flows, Tuning: Tuning()}, call, slog.New(slog.DiscardHandler))
	enginetest.Check(t, err)
	t.Cleanup(func() { enginetest.Check(t, errors.Join(e.Close(), s.Close())) })
	return s, e
}

func TestServe_OneFlowsFullDiskStopsNoOther(t *testing.T) {
	var room atomic.Bool
	refused, delivered := make(chan struct{}, 100), make(chan string, 2)
	s, e := newEngine(t, func(call outbound.Call) error {
		if call.Flow.Name == "a" && !room.Load() {
			refused <- struct{}{}
			return syscall.ENOSPC
		}
		delivered <- call.Flow.Name
		return nil
	})
	e.Status.Describe(Service{})
	var serving sync.WaitGroup
	serving.Go(func() { e.Serve(t.Context()) })
	t.Cleanup(serving.Wait)
	post := func(flow string) {
		_, _, err := e.Receive(t.Context(), port.Upload{Flow: flow, Address: "f", Token: "t"}, strings.NewReader("<a/>"))
		enginetest.Check(t, err)
	}

	post("a")
	<-refused
	<-refused
	post("b")
	first, troubles := <-delivered, s.Service().Troubles
	if first != "b" || len(troubles) != 1 || troubles[0].Flow != "a" || !strings.Contains(troubles[0].Cause, "no space") {
		t.Errorf("%s was delivered, with the troubles %v", first, troubles)
	}
	room.Store(true)
	if next := <-delivered; next != "a" {
		t.Errorf("then %s was delivered", next)
	}
}

// fullTable refuses writes for as long as full says so.
type fullTable struct {
	port.Table
	full func() bool
}

func (t fullTable) Write(ctx context.Context, writes ...port.Write) error {
	if t.full() {
		return syscall.ENOSPC
	}
	return t.Table.Write(ctx, writes...)
}

func TestServe_ABusyServiceFreesAConvoyThatAFullStoreLeftLeased(t *testing.T) {
	var filled, emptied atomic.Bool
	called := make(chan string, 3)
	_, e := newEngine(t, func(call outbound.Call) error {
		if call.Flow.Name == "a" {
			filled.Store(true)
		}
		if called <- call.Flow.Name; call.Flow.Name == "b" {
			<-t.Context().Done() // the service is never idle
		}
		return nil
	})
	e.Env.Table = fullTable{e.Env.Table, func() bool {
		if slices.ContainsFunc(e.Status.Service().Troubles, func(t Trouble) bool { return t.Flow == "a" }) {
			emptied.Store(true)
		}
		return filled.Load() && !emptied.Load()
	}}
	var serving sync.WaitGroup
	serving.Go(func() { e.Serve(t.Context()) })
	t.Cleanup(serving.Wait)
	for _, flow := range []string{"b", "a"} {
		_, _, err := e.Receive(t.Context(), port.Upload{Flow: flow, Address: "f", Token: "t"}, strings.NewReader("<a/>"))
		enginetest.Check(t, err)
		<-called
	}
	select {
	case <-called: // the first call could not be recorded
	case <-time.After(time.Minute):
		t.Error("the convoy waits for its lease to run out")
	}
}

func TestRemoveStrays_KeepsWhatABatchHasOrMayGet(t *testing.T) {
	_, e := newEngine(t, nil)
	_, id, err := e.Receive(t.Context(), port.Upload{Flow: "a", Address: "f"}, strings.NewReader("<a/>"))
	enginetest.Check(t, err)
	long, at := time.Now().Add(-2*strayAge), func(name string) string { return filepath.Join(e.inbox.Own, name) }
	enginetest.Check(t, errors.Join(os.WriteFile(at("young"), nil, 0o600), os.WriteFile(at("stray"), nil, 0o600),
		os.Chtimes(at("stray"), long, long), os.Chtimes(at(id), long, long), e.removeStrays(t.Context())))
	for name, kept := range map[string]bool{id: true, "young": true, "stray": false} {
		if _, err := os.Stat(at(name)); (err == nil) != kept {
			t.Errorf("%s: %v", name, err)
		}
	}
}
