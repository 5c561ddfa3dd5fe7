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
