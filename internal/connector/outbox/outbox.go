// Package outbox is the default destination: a folder for each flow, in the engine's own storage.
package outbox

import (
	"context"
	"path/filepath"

	"github.com/debatch/debatch/internal/connector/dir"
	"github.com/debatch/debatch/internal/connector/files"
	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/connector/s3"
	"github.com/debatch/debatch/internal/connector/spec"
	"github.com/debatch/debatch/internal/flow"
)

// Kind is the word outbox.
var Kind = spec.Kind{Scheme: flow.Outbox, Options: files.Options{}, New: newCaller, Copies: true}

func newCaller(env spec.Env) outbound.Caller {
	if env.Outbox == "" {
		return nil
	}
	return outbound.CallerFunc(func(ctx context.Context, call outbound.Call) (outbound.Receipt, error) {
		if env.OnStack {
			return s3.Write(ctx, env, env.Outbox+call.Flow.Name, call)
		}
		return dir.Write(ctx, filepath.Join(env.Outbox, call.Flow.Name), call)
	})
}
