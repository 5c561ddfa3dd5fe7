package local

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/debatch/debatch/internal/config"
	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/engine/lifecycle"
	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
	"github.com/debatch/debatch/internal/engine/task"
	"github.com/debatch/debatch/internal/testkit/enginetest"
)

func recurse(n int) int { return recurse(n+1) + 1 } //nolint:staticcheck // it is meant to overflow

// runPoisoned runs three messages, of which the second ends the process in some way.
func runPoisoned(t *testing.T, options, how string) {
	flows, err := config.Parse("debatch.yaml", fmt.Appendf(nil, `flows: {a: {record: R, key: "@k", %s}}`, options), nil)
	enginetest.Check(t, err)
	s, err := Create("store")
	enginetest.Check(t, err)
	e, err := s.Engine(task.Settings{Config: *flows, Tuning: Tuning()}, callerFunc(func(call outbound.Call) error {
		switch {
		case call.Facts.Key != "bad/ü":
		case how == "panic":
			panic("poison")
		case how == "overflow":
			debug.SetMaxStack(1 << 20)
			os.Exit(recurse(0))
		default:
			os.Exit(9) // as a kill, it leaves no trace
		}
		return nil
	}), slog.New(slog.DiscardHandler))
	enginetest.Check(t, err)
	enginetest.Check(t, e.WatchCrashes())
	_, _, err = e.Receive(t.Context(), port.Upload{Flow: "a", Address: "f", Token: "t"}, strings.NewReader(`<B><R k="A"/><R k="bad/ü"/><R k="C"/></B>`))
	enginetest.Check(t, errors.Join(err, e.Run(t.Context()), e.Close(), s.Close()))
}

func TestCrash_SuspendsOnlyTheMessageThatCausesIt(t *testing.T) {
	if how := os.Getenv("POISON"); how != "" {
		runPoisoned(t, os.Getenv("POISON_OPTIONS"), how)
		return
	}
	for name, c := range map[string]struct {
		options, detail string
		deaths          []string
	}{
		"a panic at the destination": {"keep: 1h", "panic: poison, in local.runPoisoned", []string{"panic", "panic"}},
		"a panic along a route":      {"routes: {r: {to: 'dir:out'}}", "poison", []string{"panic", "panic"}},
		"a panic in a step":          {"steps: [{call: 'http://erp.example/'}]", "poison", []string{"panic", "panic"}},
		"a fatal error":              {"keep: 1h", "in local.recurse", []string{"overflow", "overflow"}},
		"kills do not count":         {"keep: 1h", "poison", []string{"kill", "kill", "panic", "kill", "kill", "kill", "panic"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			self, err := os.Executable()
			enginetest.Check(t, err)
			for i, how := range append(c.deaths, "panic") {
				cmd := exec.CommandContext(t.Context(), self, "-test.run=^TestCrash_")
				cmd.Dir, cmd.Env = dir, append(os.Environ(), "POISON="+how, "POISON_OPTIONS="+c.options)
				if output, err := cmd.CombinedOutput(); (err == nil) != (i == len(c.deaths)) {
					t.Fatalf("run %d: %v\n%s", i+1, err, output)
				}
			}
			s, err := Open(dir + "/store")
			enginetest.Check(t, err)
			defer s.Close()
			link, err := store.Batches.First(t.Context(), s.table)
			enginetest.Check(t, err)
			ids := state.MessageIDs(link.ID, 0, 3)
			if strings.HasPrefix(c.options, "routes") {
				ids[1] = state.CopyID(ids[1], "r")
			}
			messages, err := store.Deliveries(t.Context(), s.table, ids)
			enginetest.Check(t, err)
			if why := messages[1].Suspension; messages[0].State != state.Delivered || messages[2].State != state.Delivered ||
				why == nil || why.Cause != lifecycle.CauseCrash || !strings.Contains(why.Detail, c.detail) {
				t.Errorf("got %s, %v and %s", messages[0].State, why, messages[2].State)
			}
		})
	}
}
