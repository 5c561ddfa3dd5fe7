package prepare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/debatch/debatch/internal/engine/document"
	"github.com/debatch/debatch/internal/engine/lifecycle"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
	"github.com/debatch/debatch/internal/engine/task"
	"github.com/debatch/debatch/internal/format/record"
)

// merge stores the document of an ended convoy: its members' documents, in order, under one
// root. If a member has none yet, the part that assembles that member merges too.
//
// A task that runs short of time stores what it has written as a piece, and the next goes on
// from there. The last joins the pieces. So no member is read twice, however many there are.
func (s Stage) merge(ctx context.Context, budget task.Budget, d *state.Delivery) error {
	if ready, err := s.membersAssembled(ctx, d); !ready || err != nil {
		return err
	}
	lease := s.NewLease(budget.Deadline)
	defer s.EndLease(lease)
	mine := func() bool { return d.State == state.Numbered && d.Lease.Token == lease.Token }
	err := s.UpdateDelivery(ctx, d, func(ch *task.Change) error {
		if d.State == state.Numbered && !s.LeaseHeld(d.Lease) {
			d.Lease = lease
			d.MarkDue(lease.Until)
			ch.Put(d)
		}
		return nil
	})
	if err != nil || !mine() {
		return err
	}

	w := mergeWriter{Stage: s, merged: d, stopAt: s.Now().Add(budget.Deadline.Sub(s.Now()) * 2 / 3)}
	if d.Merge.Copied > 0 {
		w.records = d.Merge.Records
	}
	write := w.writeMembers
	joining := d.Merge.Copied == d.Merge.Members
	if joining {
		write = w.joinPieces
	}
	doc, writeErr := document.Put(ctx, s.Objects, d.DocumentName(s.Nonce()), func(to io.Writer) error { return write(ctx, to) })

	err = s.UpdateDelivery(context.WithoutCancel(ctx), d, func(ch *task.Change) error {
		if !mine() {
			return nil
		}
		d.Lease = state.Lease{}
		d.MarkDue(ch.Overdue)
		ch.Put(d)
		switch {
		case joining && document.IsLost(writeErr):
			return lifecycle.DocumentLost(ctx, ch, d, writeErr)
		case writeErr != nil:
			return nil
		case joining || d.Merge.Copied == 0 && w.copied == d.Merge.Members:
			doc.Merged, d.Records, d.Merge.Copied, d.Merge.Pieces = true, w.records, 0, nil
			if d.Records == 0 {
				_, err := lifecycle.Skip(ctx, ch, d, state.Event{Time: ch.Now, Kind: state.EventSkipped, Text: "all its members were skipped"})
				return err
			}
			return s.assembled(ctx, ch, d, doc)
		}
		d.Merge.Copied, d.Merge.Records, d.Merge.Pieces = w.copied, w.records, append(d.Merge.Pieces, doc)
		ch.Start(d.Job())
		return nil
	})
	switch {
	case err != nil || writeErr == nil || joining && document.IsLost(writeErr):
		return err
	case w.obstacle != nil:
		return s.clearObstacle(ctx, d, w.obstacle, writeErr)
	case errors.As(writeErr, new(*record.Error)):
		return s.suspendUnassembled(ctx, d, "a message of its convoy cannot be written as XML",
			fmt.Sprintf("%v: resume it with a document of your own, or skip it", writeErr))
	default:
		return writeErr
	}
}

// checkpointMembers is how far the count of assembled members must advance to be worth a write.
const checkpointMembers = 100

// membersAssembled reports whether every member has a document, or was skipped. It goes on
// from where the last look ended, so that all the looks together read each member about once.
func (s Stage) membersAssembled(ctx context.Context, d *state.Delivery) (bool, error) {
	var obstacle *state.Delivery
	count, err := store.EachMember(ctx, s.Table, d, d.Merge.Assembled, func(member *state.Delivery) (bool, error) {
		if member.State == state.Numbered || member.State == state.Suspended {
			obstacle = member
		}
		return obstacle == nil, nil
	})
	if err != nil || obstacle == nil {
		return err == nil, err
	}
	err = s.UpdateDelivery(ctx, d, func(ch *task.Change) error {
		if d.State == state.Numbered && count >= d.Merge.Assembled+checkpointMembers {
			d.Merge.Assembled = count
			ch.Put(d)
		}
		return nil
	})
	return false, cmp.Or(err, s.clearObstacle(ctx, d, obstacle, nil))
}

// clearObstacle deals with a member that cannot be copied. It is waited for, or made again,
// or else the merged message is suspended to say what it waits for.
func (s Stage) clearObstacle(ctx context.Context, merged, member *state.Delivery, cause error) error {
	if document.IsLost(cause) {
		lost := *member.Document
		err := s.UpdateDelivery(ctx, member, func(ch *task.Change) error {
			if member.State != state.Assembled || *member.Document != lost {
				return nil
			}
			return lifecycle.DocumentLost(ctx, ch, member, cause)
		})
		if err != nil {
			return err
		}
	}
	holder := member.ID
	if member.State != state.Suspended {
		b, err := store.Batch(member.Batch).Get(ctx, s.Table)
		if err != nil || b.Suspension == nil || member.Lane != "" {
			return err
		}
		holder = b.ID
	}
	return s.suspendUnassembled(ctx, merged, "a message of its convoy is suspended", "first resume or skip "+holder)
}
