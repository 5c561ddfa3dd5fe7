package libxml

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/watchdog"
)

//go:embed python/worker.py
var workerSource string

// A worker is one process of python/worker.py, which describes the protocol. It answers its jobs
// in the order in which they were sent, and each caller reads its own answer in its turn.
type worker struct {
	cmd    *exec.Cmd
	pipes  []*os.File // our ends
	in     *bufio.Writer
	out    *bufio.Reader
	stderr bytes.Buffer // to be read only after exited
	exited chan struct{}
	// failed means that a job has left it of no more use.
	failed atomic.Bool

	sending sync.Mutex
	// lastTurn is closed when the last job that was sent is over.
	lastTurn chan struct{}
	// broken means that a job was cut short, so no other may follow it.
	broken bool
}

// errNotReached means that an earlier job ended the worker, so this one should go to another.
var errNotReached = errors.New("the worker ended before this job")

// startWorker returns once the worker has loaded lxml from a folder.
func startWorker(python, lxml string) (*worker, error) {
	stdin, in, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	out, stdout, err := os.Pipe()
	if err != nil {
		closeAll(stdin, in)
		return nil, err
	}
	w := &worker{
		cmd:   exec.Command(python, "-I", "-S", "-B", "-c", workerSource, lxml),
		pipes: []*os.File{in, out}, in: bufio.NewWriterSize(in, 64<<10), out: bufio.NewReaderSize(out, 64<<10),
		exited: make(chan struct{}),
	}
	w.cmd.Stdin, w.cmd.Stdout, w.cmd.Stderr = stdin, stdout, &w.stderr
	group, err := watchdog.Start(w.cmd)
	closeAll(stdin, stdout)
	if err != nil {
		closeAll(w.pipes...)
		return nil, fmt.Errorf("%w: %w", ErrNotInstalled, err)
	}
	go func() {
		_ = w.cmd.Wait() // lastWords reports it
		group.Release()
		close(w.exited)
	}()
	if _, err := w.out.ReadSlice('\n'); err != nil {
		return nil, fmt.Errorf("%w: %s: remove %s to install it again", ErrNotInstalled, w.lastWords(), lxml)
	}
	return w, nil
}

func closeAll(pipes ...*os.File) {
	for _, pipe := range pipes {
		_ = pipe.Close()
	}
}

func (w *worker) usable() bool {
	select {
	case <-w.exited:
		return false
	default:
		return !w.failed.Load()
	}
}

func (w *worker) kill() { _ = w.cmd.Process.Kill() }

func (w *worker) stop() {
	w.kill()
	<-w.exited
	closeAll(w.pipes...)
}

// lastWords stops a worker that has broken off, and says why it did.
func (w *worker) lastWords() string {
	w.stop()
	said := strings.TrimSpace(w.stderr.String())
	return strings.TrimSuffix(w.cmd.ProcessState.String()+": "+said[strings.LastIndex(said, "\n")+1:], ": ")
}

// run does one job.
func (w *worker) run(ctx context.Context, job Job, document outbound.Body, result func(io.Reader) error) (answer Answer, err error) {
	turn := make(chan struct{})
	defer close(turn)
	w.sending.Lock()
	earlier := w.lastTurn
	w.lastTurn = turn
	began, fault := w.send(ctx, job, document)
	w.sending.Unlock()
	if earlier != nil {
		<-earlier
	}
	if w.failed.Load() {
		return answer, cmp.Or(ctx.Err(), errNotReached)
	}
	if err = fault; err == nil {
		answer, err = w.receive(ctx, job, began, result)
	}
	if err != nil || answer.Stopped {
		w.failed.Store(true)
		w.stop()
	}
	return answer, err
}

func (w *worker) receive(ctx context.Context, job Job, began time.Time, result func(io.Reader) error) (answer Answer, err error) {
	defer context.AfterFunc(ctx, w.kill)()
	timer := time.AfterFunc(job.Timeout(), w.kill)
	line, err := w.out.ReadBytes('\n')
	inTime := timer.Stop()
	switch {
	case ctx.Err() != nil:
		return answer, ctx.Err()
	case err != nil || !inTime:
		return Answer{Stopped: true, TimedOut: time.Since(began) >= job.Timeout(), Detail: w.lastWords()}, nil
	}
	if err := json.Unmarshal(line, &answer); err != nil || answer.Size == 0 {
		return answer, err
	}
	rest := &io.LimitedReader{R: w.out, N: answer.Size}
	if err := result(rest); err != nil {
		return answer, err
	}
	if rest.N > 0 {
		return Answer{Stopped: true, Detail: w.lastWords()}, ctx.Err()
	}
	return answer, nil
}

// send returns a time before which the worker's own timer cannot have started. It reports only the
// document's faults: a worker that has gone gives no answer.
func (w *worker) send(ctx context.Context, job Job, document outbound.Body) (time.Time, error) {
	if w.broken {
		return time.Time{}, nil
	}
	_ = json.NewEncoder(w.in).Encode(job)
	if !job.CompileOnly {
		r, err := document.Reader(ctx)
		if err == nil {
			_, _ = w.in.ReadFrom(r)
			err = r.Fault()
			_ = r.Close()
		}
		if w.broken = err != nil; w.broken {
			return time.Time{}, err
		}
	}
	began := time.Now()
	_ = w.in.Flush()
	return began, nil
}
