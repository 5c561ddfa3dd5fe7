package http

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/flow"
)

const secretLifetime = 5 * time.Minute

// secrets finds the values of secret: and env: settings.
type secrets struct {
	outbound.Env

	mu    sync.Mutex
	cache map[string]cachedSecret
}

type cachedSecret struct {
	value   string
	expires time.Time
}

// values holds what some secret: and env: settings stand for.
type values map[string]string

// of returns the value of a setting, which is itself if it is plain text.
func (v values) of(setting string) string { return cmp.Or(v[setting], setting) }

// resolve goes in order, so that the same faults always give the same failure.
func (s *secrets) resolve(ctx context.Context, references []string) (values, error) {
	slices.Sort(references)
	found := make(values, len(references))
	for _, setting := range references {
		value, err := s.value(ctx, setting)
		if err != nil {
			return nil, err
		}
		found[setting] = value
	}
	return found, nil
}

// mayHaveChanged fetches the secrets again. It reports true if they now differ from
// those sent, or if that cannot be told for the moment.
func (s *secrets) mayHaveChanged(ctx context.Context, sent values) bool {
	s.mu.Lock()
	for setting := range sent {
		delete(s.cache, setting)
	}
	s.mu.Unlock()
	current, err := s.resolve(ctx, slices.Collect(maps.Keys(sent)))
	if failure, failed := errors.AsType[*outbound.Failure](err); failed {
		return failure.Temporary
	}
	return !maps.Equal(current, sent)
}

func (s *secrets) value(ctx context.Context, setting string) (string, error) {
	if name, ok := strings.CutPrefix(setting, flow.EnvPrefix); ok {
		return usable(setting, os.Getenv(name))
	}
	s.mu.Lock()
	cached, found := s.cache[setting]
	s.mu.Unlock()
	if found && s.Now().Before(cached.expires) {
		return cached.value, nil
	}
	value, err := s.read(ctx, setting)
	if err == nil {
		s.mu.Lock()
		s.cache[setting] = cachedSecret{value, s.Now().Add(secretLifetime)}
		s.mu.Unlock()
	}
	return value, err
}

func (s *secrets) read(ctx context.Context, setting string) (string, error) {
	cause := describe(setting) + " cannot be read"
	if s.Secret == nil {
		return "", &outbound.Failure{Cause: cause, Detail: "this engine has no Secrets Manager: use env:NAME"}
	}
	value, err := s.Secret(ctx, strings.TrimPrefix(setting, flow.SecretPrefix))
	if err != nil {
		failure, judged := errors.AsType[*outbound.Failure](err)
		return "", &outbound.Failure{Cause: cause, Detail: err.Error(), Temporary: !judged || failure.Temporary}
	}
	return usable(setting, value)
}

// usable trims the line break that often comes with a value saved from a file or a shell.
func usable(setting, value string) (string, error) {
	if value = strings.TrimSpace(value); value == "" {
		return "", &outbound.Failure{Cause: describe(setting) + " has no value", Detail: "set it, and resume"}
	}
	return value, nil
}

// describe names a secret: or env: setting for people.
func describe(setting string) string {
	if name, ok := strings.CutPrefix(setting, flow.EnvPrefix); ok {
		return "environment variable " + name
	}
	return "secret " + strings.TrimPrefix(setting, flow.SecretPrefix)
}
