// Package command is the exec step: a program reads the document, and writes the new one.
package command

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/option"
	"github.com/debatch/debatch/internal/step/spec"
)

var Kind = spec.Kind{
	Key: "exec", Options: options{}, Check: check,
	New:       func(spec.Env) outbound.Caller { return caller{} },
	LocalOnly: "put the program in a function, and call it with map: lambda:NAME",
}

type options struct {
	Words     []string `json:"-" yaml:"exec" option:"verbatim"`
	MediaType string   `json:"-" yaml:"media_type"`
	// Env names the variables that are passed on.
	Env []string `json:"env,omitempty" yaml:"env" option:"verbatim"`
	Dir string   `json:"dir"` // the config's folder, where the program runs
}

func optionsOf(step flow.Call) options { return option.Of[options](step.Options) }

func (o options) Call(at option.Setting) (flow.Call, error) {
	if len(o.Words) == 0 || o.Words[0] == "" {
		return flow.Call{}, errors.New("exec needs a program and its arguments, as in exec: [./enrich, --fast]")
	}
	for _, name := range o.Env {
		if name == "" || strings.ContainsAny(name, "=: ") {
			return flow.Call{}, errors.New("env lists the names of the variables to pass on, without their values, as in env: [ERP_USER, ERP_PASSWORD]")
		}
	}
	o.Dir = at.Dir()
	return flow.Call{
		Endpoint: flow.Endpoint{Scheme: "exec", Target: o.Words[0]}, Arguments: o.Words[1:],
		Map: true, MediaType: o.MediaType, Options: option.Keep(o),
	}, spec.CheckMediaType(o.MediaType)
}

// program is a path from the config's folder or, with no slash, a name to look for on the PATH.
func program(step flow.Call) string {
	name := step.Endpoint.Target
	if filepath.IsAbs(name) || filepath.Base(name) == name {
		return name
	}
	return filepath.Join(optionsOf(step).Dir, name)
}

func check(_ context.Context, _ spec.Env, step flow.Call) error {
	if _, err := exec.LookPath(program(step)); err != nil {
		return fmt.Errorf("%w: there is no shell, so give the program and each argument as a list, as in exec: [./enrich, --fast]", err)
	}
	return nil
}
