package state

import (
	"fmt"
	"strings"
	"testing"

	"github.com/debatch/debatch/internal/flow"
)

func TestFollow_KeepsTheKeysOfStepsThatWereStoredWithASecretPath(t *testing.T) {
	call := func(address string) flow.Call {
		return flow.Call{Endpoint: flow.Endpoint{Scheme: flow.HTTP, Target: address}}
	}
	first, second := call("https://chat.example/hooks/sesame1"), call("https://chat.example/hooks/sesame2")
	for format, digest := range map[int]func(flow.Call) string{1: func(flow.Call) string { return "" }, 2: digestOf} {
		stored := Steps{Calls: []StepCall{
			{Address: first.Endpoint.Target, Digest: digest(first), Key: "step1.1", Done: true},
			{Address: second.Endpoint.Target, Digest: digest(second), Key: "step2.1"},
		}}
		steps := []flow.Step{{first}, {second}, {call("https://erp.example/added")}}
		next, doubt := stored.Follow(steps)
		step, _ := next.Next(steps)
		if doubt != "" || step != 1 || next.Calls[1].Key != "step2.1" || strings.Contains(fmt.Sprintf("%#v", next), "sesame") {
			t.Errorf("format %d: got %#v, %q", format, next, doubt)
		}
	}
}

// lambdas makes a step of each word. One that is spelled name=target has a name, and one that begins with "map" maps.
func lambdas(words string) (steps []flow.Step) {
	for word := range strings.FieldsSeq(words) {
		name, target, named := strings.Cut(word, "=")
		if !named {
			name, target = "", word
		}
		steps = append(steps, flow.Step{{Name: name, Endpoint: flow.Endpoint{Scheme: flow.Lambda, Target: target}, Map: strings.HasPrefix(target, "map")}})
	}
	return steps
}

func TestFollow_MatchesStepsByIdentity(t *testing.T) {
	// The message has passed the first step of before.
	for _, test := range []struct{ name, before, after, left, doubt string }{
		{name: "nothing has changed", before: "a b", after: "a b", left: "step2.1"},
		{name: "a step that moves keeps its key", before: "a b", after: "b a", left: "step2.1"},
		{name: "a new step takes no other's key", before: "a b", after: "c a b", left: "step1.1n step2.1"},
		{name: "a finished step may go", before: "a b", after: "b", left: "step2.1"},
		{name: "a name outlasts an address", before: "check=a b", after: "check=c b", left: "step2.1"},
		{name: "a finished step is replaced", before: "a b", after: "c b", left: "step1.1n step2.1", doubt: "may be the same step"},
		{name: "one of two twins goes", before: "a a", after: "a", left: "step2.1", doubt: "cannot be told"},
		{name: "a step is put before a finished map", before: "map", after: "a map", left: "step1.1n", doubt: "already changed the document"},
	} {
		t.Run(test.name, func(t *testing.T) {
			stored, _ := Steps{}.Follow(lambdas(test.before))
			stored.Calls[0].Done = true
			next, doubt := stored.Follow(lambdas(test.after))
			var left []string
			for _, call := range next.Calls {
				if !call.Done {
					left = append(left, call.Key)
				}
			}
			if strings.Join(left, " ") != test.left || !strings.Contains(doubt, test.doubt) || (doubt == "") != (test.doubt == "") {
				t.Errorf("%v are left, with the doubt %q", left, doubt)
			}
		})
	}
}
