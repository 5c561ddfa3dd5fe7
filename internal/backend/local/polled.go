package local

import (
	"context"
	"crypto/rand"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/debatch/debatch/internal/connector/spec"
	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
	"github.com/debatch/debatch/internal/flow"
)

// ForPollers returns the intake as the sources of one kind see it.
func (in *Intake) ForPollers(scheme flow.Scheme) spec.Intake { return pollerIntake{in, scheme} }

type pollerIntake struct {
	*Intake
	scheme flow.Scheme
}

func (in pollerIntake) Flows() (flows []*flow.Flow) {
	config := in.env.CurrentConfig()
	for _, name := range config.Names() {
		if f := config.Flows[name]; f.From != nil && f.From.Scheme == in.scheme {
			flows = append(flows, f)
		}
	}
	return flows
}

func (in pollerIntake) Current(f *flow.Flow) bool { return in.env.CurrentConfig().Flows[f.Name] == f }
func (in pollerIntake) Log() *slog.Logger         { return in.env.Log }

func (in pollerIntake) Draft(content io.Reader) (spec.Draft, error) {
	draft, err := in.Intake.Draft(content)
	return polledDraft{draft, in.Intake}, err
}

func (in pollerIntake) Content(ctx context.Context, batch string) (int64, string, error) {
	b, err := store.Batch(batch).Get(ctx, in.env.Table)
	if err != nil {
		return 0, "", err
	}
	return b.Upload.Size, b.Upload.Version, nil
}

func (in pollerIntake) Note(ctx context.Context, target, name string) (spec.Note, error) {
	key := state.Digest(name)
	taken, err := store.Taken(target).At(key).Get(ctx, in.env.Table)
	if err != nil {
		return spec.Note{}, err
	}
	return spec.Note{Target: target, Key: key, Version: taken.Content, Batch: taken.Batch}, nil
}

func (in pollerIntake) Notes(ctx context.Context, target string, except []string) ([]spec.Note, error) {
	notes := map[string]spec.Note{}
	for taken, err := range store.Taken(target).All(ctx, in.env.Table) {
		if err != nil {
			return nil, err
		}
		notes[taken.Row.Sort] = spec.Note{Target: target, Key: taken.Row.Sort, Version: taken.Content, Batch: taken.Batch}
	}
	for _, name := range except {
		delete(notes, state.Digest(name))
	}
	return slices.Collect(maps.Values(notes)), nil
}

func (in pollerIntake) Forget(ctx context.Context, note spec.Note) error {
	taken, err := store.Taken(note.Target).At(note.Key).Get(ctx, in.env.Table)
	if err != nil {
		return err
	}
	var tx store.Tx
	tx.Delete(taken)
	return tx.Commit(ctx, in.env.Table)
}

type polledDraft struct {
	*Draft
	in *Intake
}

func (d polledDraft) Content() (int64, string) { return d.Size, d.SHA256 }

func (d polledDraft) Admit(ctx context.Context, flowName, address string, note spec.Note) (string, error) {
	taken, err := store.Taken(note.Target).At(note.Key).Get(ctx, d.in.env.Table)
	if err != nil {
		return "", err
	}
	// The token is random, so that a file that is sent again is a new batch.
	upload := port.Upload{Flow: flowName, Address: strings.ToValidUTF8(address, "\ufffd"), Version: d.SHA256, Size: d.Size, Token: rand.Text()}
	taken.Content, taken.Batch = note.Version, state.BatchID(upload)
	return d.in.AdmitDraft(ctx, upload, d.Draft, taken)
}
