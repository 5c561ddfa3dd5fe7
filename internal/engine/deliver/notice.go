package deliver

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"time"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
	"github.com/debatch/debatch/internal/engine/task"
	"github.com/debatch/debatch/internal/flow"
)

// sendNotice makes one attempt at a notice. It is removed once it is confirmed, or once its
// flow no longer asks for notices, and is retried and suspended like a message.
func (s Stage) sendNotice(ctx context.Context, id string) (again time.Duration, err error) {
	notice, err := store.Notice(id).Get(ctx, s.Table)
	if err != nil || !notice.Exists() || notice.Suspension != nil {
		return 0, err
	}
	if wait := notice.Wait(s.Now()); wait > 0 {
		return wait, nil
	}

	f, known := s.Flow(notice.Body.Flow)
	policy := f.Policy(f.Notify)
	var attempt task.Attempt
	if f.Notify.Scheme != "" || !known {
		call, err := noticeCall(f, notice.Body)
		if err != nil {
			return 0, err
		}
		called, err := s.WithSlot(ctx, s.Budget(ctx), task.EndpointCap(policy, maxSlotWait), func(task.Budget) (err error) {
			attempt, err = s.Call(ctx, call)
			return err
		})
		if err != nil {
			return 0, err
		}
		if !called {
			notice.Schedule(state.LaneTimer, s.Now().Add(yieldTime))
			return yieldTime, s.WriteIfUnchanged(ctx, notice)
		}
	}

	tries := notice.Tries.Failed
	err = task.UpdateItem(context.WithoutCancel(ctx), s.Env, store.Notice(id), notice, func(ch *task.Change) error {
		switch {
		case attempt.Failure == nil:
			ch.Delete(notice)
		case notice.Exists() && notice.Tries.Failed == tries:
			notice.Fail(attempt.Event, attempt.Failure, policy.Retry, s.Jitter())
			ch.Put(notice)
		}
		return nil
	})
	return notice.Wait(s.Now()), err
}

func noticeCall(f *flow.Flow, event state.NoticeBody) (outbound.Call, error) {
	body, err := json.Marshal(event)
	hash := sha256.Sum256(body)
	return outbound.Call{
		Flow: f, Endpoint: f.Notify, Notice: true, Group: event.ID, File: event.ID + ".json", Source: event.Source,
		Facts: outbound.Facts{IdempotencyKey: event.ID, ID: event.ID, Flow: event.Flow, Batch: event.Batch, Key: event.Key},
		Body: outbound.Body{
			Open: func(context.Context) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil },
			Size: int64(len(body)), SHA256: hex.EncodeToString(hash[:]), ContentType: "application/json",
		},
	}, err
}
