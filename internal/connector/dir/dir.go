// Package dir is the endpoint that writes files: dir:PATH, and an embedded store's outbox.
package dir

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/outfile"
)

// Kind is dir:PATH. A function's disk does not last, so a stack has none.
var Kind = outbound.Kind{
	Scheme: flow.Dir, Prefixes: []string{"dir"}, Form: "dir:PATH", Parse: parse, Copies: true, LocalOnly: true,
	New: func(outbound.Env) outbound.Caller { return folders{} },
}

// OutboxKind is the default destination, which each backend keeps in its own storage.
var OutboxKind = outbound.Kind{Scheme: flow.Outbox, Copies: true}

func parse(_, path string) (string, error) {
	if path == "" || path[0] == '~' || path[0] == ' ' {
		return "", errors.New("dir: needs a folder's path straight after it, with no ~, as in dir:/var/orders")
	}
	return path, nil
}

// Outbox returns a caller for flow.Outbox that writes under folder/<flow>/.
func Outbox(folder string) outbound.Caller { return outbox(folder) }

type outbox string

func (o outbox) Call(ctx context.Context, call outbound.Call) (outbound.Receipt, error) {
	return write(ctx, filepath.Join(string(o), call.Flow.Name), call)
}

// folders is the caller for dir:.
type folders struct{}

func (folders) Call(ctx context.Context, call outbound.Call) (outbound.Receipt, error) {
	return write(ctx, call.ExpandPath(call.Endpoint.Target), call)
}

func write(ctx context.Context, folder string, call outbound.Call) (outbound.Receipt, error) {
	body, err := call.Body.Reader(ctx)
	if err != nil {
		return outbound.Receipt{}, err
	}
	defer body.Close()

	path := filepath.Join(folder, filepath.FromSlash(call.Path()))
	err = outfile.PublishDurably(path, call.Owner(), body.CopyTo)
	other, taken := errors.AsType[*outfile.ExistsError](err)
	switch {
	case err == nil:
		return outbound.Receipt{Status: outbound.Written, Reply: path}, nil
	case body.Fault() != nil:
		return outbound.Receipt{}, body.Fault()
	case taken && other.Unmarked:
		return outbound.Receipt{}, &outbound.Failure{Cause: "a file that may be another message's is in the way", Detail: err.Error() + call.NameAdvice()}
	case taken:
		return outbound.Receipt{}, &outbound.Failure{Cause: "a file with other content is in the way", Detail: err.Error() + call.NameAdvice()}
	default:
		return outbound.Receipt{}, fileFailure(err)
	}
}

const windowsDiskFull = 112 // ERROR_DISK_FULL

// fileFailure blames the endpoint for everything but a full disk, which stops the engine instead.
func fileFailure(err error) error {
	errno, _ := errors.AsType[syscall.Errno](err)
	switch {
	case errno == syscall.ENOSPC:
		return err
	case errno == syscall.EDQUOT, runtime.GOOS == "windows" && errno == windowsDiskFull:
		return fmt.Errorf("%w: %w", err, syscall.ENOSPC)
	}
	failure := &outbound.Failure{Cause: "cannot write the file", Detail: err.Error(), Temporary: true}
	if errno != 0 {
		failure.Cause += ": " + errno.Error()
	}
	// Anything else, such as a share that has gone away, may mend itself.
	for _, lasting := range []error{fs.ErrPermission, syscall.ENOTDIR, syscall.ENAMETOOLONG, syscall.EROFS} {
		if errors.Is(err, lasting) {
			failure.Temporary = false
		}
	}
	return failure
}
