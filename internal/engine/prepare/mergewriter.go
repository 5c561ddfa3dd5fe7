package prepare

import (
	"encoding/xml"
	"strings"

	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/debatch/debatch/internal/engine/document"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format"
	"github.com/debatch/debatch/internal/format/record"
)

// mergeWriter writes one piece of a merged document, which is often all of it.
type mergeWriter struct {
	Stage
	merged *state.Delivery
	stopAt time.Time

	// copied counts the members that are written or left out, and records what is written.
	// Both include earlier pieces.
	copied, records int64
	// obstacle is a member that has no document, or has lost it.
	obstacle *state.Delivery
	// batch is that of the latest member.
	batch *state.Batch
}

var errUnassembled = errors.New("it has no document")

func (w *mergeWriter) writeMembers(ctx context.Context, to io.Writer) (err error) {
	merge := w.merged.Merge
	head, tail := wrapper(merge)
	if merge.Copied == 0 {
		if _, err := io.WriteString(to, head); err != nil {
			return err
		}
	}
	first := true
	w.copied, err = store.EachMember(ctx, w.Table, w.merged, merge.Copied, func(member *state.Delivery) (bool, error) {
		if !first && w.Now().After(w.stopAt) {
			return false, nil
		}
		first = false
		err := w.copyMember(ctx, to, member)
		if errors.Is(err, errUnassembled) || document.IsLost(err) {
			w.obstacle = member
		}
		if err != nil {
			return false, fmt.Errorf("merge %s: %w", member.ID, err)
		}
		return true, nil
	})
	if err == nil && w.copied == merge.Members {
		_, err = io.WriteString(to, tail)
	}
	return err
}

func (w *mergeWriter) copyMember(ctx context.Context, to io.Writer, member *state.Delivery) error {
	switch member.State {
	case state.Skipped:
		return nil
	case state.Numbered, state.Suspended:
		return errUnassembled
	}
	w.records += member.Holds()
	reading, err := w.readingOf(ctx, member)
	if err != nil {
		return err
	}
	stored := document.Body(w.Objects, *member.Document, member.Syntax)
	err = format.WriteMember(to, document.Source(ctx, stored), reading)
	if _, malformed := errors.AsType[*record.Error](err); malformed {
		// Damage shows as bad syntax before the checksum is reached.
		return cmp.Or(stored.Verify(ctx), err)
	}
	return err
}

// readingOf returns the rules that a member's file was read by. XML needs none.
func (w *mergeWriter) readingOf(ctx context.Context, member *state.Delivery) (flow.Reading, error) {
	if format.Named(member.Syntax).Member != nil {
		return flow.Reading{Format: member.Syntax}, nil
	}
	if w.batch == nil || w.batch.ID != member.Batch {
		b, err := store.Batch(member.Batch).Get(ctx, w.Table)
		if err != nil {
			return flow.Reading{}, err
		}
		w.batch = b
	}
	return member.Reading(w.batch), nil
}

// wrapper returns what stands before a merged document's members, and after them.
func wrapper(merge *state.Merge) (head, tail string) {
	head, tail = xml.Header, "\n"
	declarations := merge.Namespaces
	for name := range strings.SplitSeq(merge.Root, "/") {
		head, tail, declarations = head+"<"+name+declarations+">", "</"+name+">"+tail, ""
	}
	return head, tail
}

func (w *mergeWriter) joinPieces(ctx context.Context, to io.Writer) error {
	for _, piece := range w.merged.Merge.Pieces {
		r, err := document.Body(w.Objects, piece, w.merged.Syntax).Reader(ctx)
		if err != nil {
			return err
		}
		if err := errors.Join(r.CopyTo(to), r.Close()); err != nil {
			return err
		}
	}
	return nil
}
