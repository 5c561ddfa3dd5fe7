package lifecycle

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/engine/store"
	"github.com/debatch/debatch/internal/engine/task"
	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/flow/condition"
)

// The causes for which a message cannot go by its fields.
const (
	CauseRecordsDisagree = "its records disagree about where it goes"
	CauseOtherRoute      = "its corrected fields are not this route's"
)

// checkFields suspends a message unless its fields speak for all its records, in all that f decides
// by them. f is the flow along the message's route. Reading a file divides the records that disagree,
// so this finds only those of a convoy that counts or merges, or whose config has changed since.
func checkFields(ctx context.Context, ch *task.Change, f *flow.Flow, m *state.Message) error {
	if len(m.Mixed) == 0 && (m.Repair == nil || !m.Repair.NewFields) {
		return nil
	}
	b, err := store.Batch(m.Batch).Get(ctx, ch.Env.Table)
	if err != nil {
		return err
	}
	if whole, _ := ch.Env.Flow(m.Flow); m.Route != "" && m.Repair != nil && m.Repair.NewFields {
		if routes, _ := condition.Choose(whole.Routes, m.ConditionFacts(b.Name())); !slices.Contains(routes, m.Route) {
			return Suspend(ctx, ch, m, state.Suspension{Time: ch.Now, Cause: CauseOtherRoute, Detail: "skip it, and upload the corrected records"})
		}
	}
	field, err := disputedField(ctx, ch.Env, f.OwnChoices(), m, b)
	if field == "" || err != nil { // rule: records that disagree are suspended
		return err
	}
	return Suspend(ctx, ch, m, state.Suspension{Time: ch.Now, Cause: CauseRecordsDisagree, Detail: fmt.Sprintf(
		"they differ in the field %s, which the flow decides by: skip it and upload them again, apart or with that field's place in the key", field)})
}

// disputedField names a field by which a message's records may be decided differently, or returns "".
func disputedField(ctx context.Context, env *task.Env, choices flow.Choices, m *state.Message, b *state.Batch) (field string, err error) {
	if !m.Disputed && !m.IsMerged() && b.Rules != nil {
		choices = choices.Beyond(b.Rules.Reading.Choices) // its records were found to agree about those
	}
	chooser, err := condition.NewChooser(choices, slices.Sorted(maps.Keys(m.Fields)))
	if err != nil {
		return "", nil // testing the condition suspends the message, and says why
	}
	used := slices.IndexFunc(m.Mixed, chooser.Uses)
	switch {
	case used < 0:
		return "", nil
	case !m.IsMerged():
		return m.Mixed[used], nil
	}

	merged, err := store.Message(m.Original()).Get(ctx, env.Table)
	if err != nil || merged.Merge == nil {
		return m.Mixed[used], err
	}
	whole := m.ConditionFacts(b.Name())
	_, err = store.EachMember(ctx, env.Table, merged, 0, func(member *state.Message) (more bool, err error) {
		if member.State == state.Skipped && !merged.Finished() {
			return true, nil // it was left out
		}
		own := whole
		own.Fields, _ = state.JoinFields(member.Fields, m.Fields)
		if field = chooser.Disagreement(whole, own); field == "" && len(member.Mixed) > 0 {
			var itsBatch *state.Batch
			if itsBatch, err = store.Batch(member.Batch).Get(ctx, env.Table); err == nil {
				field, err = disputedField(ctx, env, choices, member, itsBatch)
			}
		}
		return field == "", err
	})
	return field, err
}
