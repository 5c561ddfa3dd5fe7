// Package todo is the step that stands for one that has yet to be written. It suspends each
// message, so that an unfinished flow delivers nothing wrong and loses nothing.
package todo

import (
	"context"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/step/spec"
)

const key = "todo"

var Kind = spec.Kind{
	Key: key, New: func(spec.Env) outbound.Caller { return caller{} },
	Read: func(c spec.Config) (flow.Call, error) {
		return flow.Call{Endpoint: flow.Endpoint{Scheme: key, Target: c.Text(key)}}, nil
	},
}

type caller struct{}

func (caller) Call(context.Context, outbound.Call) (outbound.Receipt, error) {
	return outbound.Receipt{}, &outbound.Failure{Cause: "the flow is not whole", Detail: "replace this step in the config, and resume"}
}
