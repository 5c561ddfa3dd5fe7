package cli

import (
	"context"
	"log/slog"
	"strings"
	"sync"
)

// newLogger shows the engine's warnings as they happen, such as why a call is being retried.
func newLogger(bar *progress) *slog.Logger {
	return slog.New(&warnings{bar: bar, shown: map[string]bool{}})
}

// maxWarnings keeps a destination that refuses each message in its own words from flooding the terminal.
const maxWarnings = 10

// warnings is a slog.Handler that prints each distinct warning once.
type warnings struct {
	bar   *progress
	mu    sync.Mutex
	shown map[string]bool
}

func (w *warnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
func (w *warnings) WithAttrs([]slog.Attr) slog.Handler               { return w }
func (w *warnings) WithGroup(string) slog.Handler                    { return w }

func (w *warnings) Handle(_ context.Context, line slog.Record) error {
	// The closing summary tells of these, with what to do.
	if strings.HasSuffix(line.Message, " rejected") || strings.HasSuffix(line.Message, " suspended") || line.Message == "batch has a warning" {
		return nil
	}
	text := line.Message
	for attr := range line.Attrs {
		if (attr.Key == "endpoint" || attr.Key == "cause" || attr.Key == "error") && attr.Value.String() != "" {
			text += ": " + attr.Value.String()
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.shown[text] && len(w.shown) < maxWarnings {
		w.shown[text] = true
		w.bar.clear()
		warnf("%s", text)
	}
	return nil
}
