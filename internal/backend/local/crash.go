package local

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"

	"github.com/debatch/debatch/internal/engine/rescue"
)

// crashFile gets the trace if the process that runs the store crashes. A kill leaves it empty, and a stop removes it.
const crashFile = "crash.log"

// crash is what a trace says. labels are those of the goroutine that crashed: see task.Labelled.
type crash struct {
	cause  string
	labels map[string]string
}

// WatchCrashes has a crash of this process count against the batch or message that caused it, and
// no other. It is called once, before the engine runs.
func (e *Engine) WatchCrashes() error {
	path := filepath.Join(e.store.Dir, crashFile)
	trace, err := os.ReadFile(path)
	stopped := errors.Is(err, fs.ErrNotExist)
	e.crash = parseCrash(string(trace))
	e.Env.Blameless = stopped || e.crash != nil

	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	e.crashPath = path
	settings := strings.TrimPrefix(os.Getenv("GODEBUG")+",tracebacklabels=1", ",")
	return errors.Join(os.Setenv("GODEBUG", settings), debug.SetCrashOutput(file, debug.CrashOptions{}))
}

func (e *Engine) stopWatchingCrashes() error {
	if e.crashPath == "" {
		return nil
	}
	return errors.Join(debug.SetCrashOutput(nil, debug.CrashOptions{}), os.RemoveAll(e.crashPath))
}

// countCrash stores the last run's crash, if there was one, before its work is started again.
func (e *Engine) countCrash(ctx context.Context) error {
	if e.crash == nil {
		return nil
	}
	err := rescue.Crash(ctx, e.Env, e.crash.labels, e.crash.cause)
	if err == nil {
		e.crash = nil
	}
	return err
}

var (
	goroutineHeader = regexp.MustCompile(`(?m)^goroutine \d+ .*?(?: labels:(\{.*\}))?\]:$`)
	// ownFrame matches a function from outside the standard library.
	ownFrame = regexp.MustCompile(`(?m)^\w+\.[\w.]+/(?:\S*/)?(\S+)\(`)
)

// parseCrash returns nil unless the trace shows labelled work to have crashed. A signal from outside stops any work.
func parseCrash(trace string) *crash {
	header := goroutineHeader.FindStringSubmatch(trace)
	c := &crash{cause: "a fatal error, such as a lack of memory or of stack"} // the runtime sends its words only to stderr
	if header == nil || strings.HasPrefix(trace, "SIG") || json.Unmarshal([]byte(header[1]), &c.labels) != nil {
		return nil
	}
	if first, _, _ := strings.Cut(trace, "\n"); strings.HasPrefix(first, "panic: ") {
		c.cause = fmt.Sprintf("%.300s", strings.TrimSuffix(first, " [recovered, repanicked]"))
	}
	if frame := ownFrame.FindStringSubmatch(trace); frame != nil {
		c.cause += ", in " + frame[1]
	}
	return c
}
