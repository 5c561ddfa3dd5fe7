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
	"github.com/debatch/debatch/internal/step/spec"
)

var Kind = spec.Kind{
	Key: "exec", Options: []string{"media_type", "env"}, Read: read, Check: check,
	New:       func(spec.Env) outbound.Caller { return caller{} },
	LocalOnly: "put the program in a function, and call it with map: lambda:NAME",
}

func read(c spec.Config) (flow.Call, error) {
	words := c.Texts("exec")
	if len(words) == 0 || words[0] == "" {
		return flow.Call{}, errors.New("exec needs a program and its arguments, as in exec: [./enrich, --fast]")
	}
	passed := c.Texts("env")
	for _, name := range passed {
		if name == "" || strings.ContainsAny(name, "=: ") {
			return flow.Call{}, errors.New("env lists the names of the variables to pass on, without their values, as in env: [ERP_USER, ERP_PASSWORD]")
		}
	}
	mediaType, err := spec.MediaType(c)
	return flow.Call{
		Endpoint: flow.Endpoint{Scheme: "exec", Target: words[0]}, Map: true,
		Args: map[string][]string{"arguments": words[1:], "dir": {c.Dir()}, "media_type": {mediaType}, "env": passed},
	}, err
}

// program is a path from the config's folder or, with no slash, a name to look for on the PATH.
func program(step flow.Call) string {
	name := step.Endpoint.Target
	if filepath.IsAbs(name) || filepath.Base(name) == name {
		return name
	}
	return filepath.Join(step.Arg("dir"), name)
}

func check(_ context.Context, _ spec.Env, step flow.Call) error {
	if _, err := exec.LookPath(program(step)); err != nil {
		return fmt.Errorf("%w: there is no shell, so give the program and each argument as a list, as in exec: [./enrich, --fast]", err)
	}
	return nil
}
