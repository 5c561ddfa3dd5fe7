package flow

import (
	"maps"
	"slices"
	"strings"
)

// A setting that starts with one of these names where the real value is kept.
const (
	EnvPrefix    = "env:"
	SecretPrefix = "secret:"
)

// IsReference reports whether a setting names a secret or a variable.
func IsReference(setting string) bool {
	return strings.HasPrefix(setting, EnvPrefix) || strings.HasPrefix(setting, SecretPrefix)
}

// References lists each secret:NAME and env:NAME that a call to an endpoint may read, sorted.
func (f *Flow) References(e Endpoint) []string {
	settings := slices.Clone(e.Own().References)
	if e.IsReference() {
		settings = append(settings, e.Target)
	}
	if e.TakesHeaders() {
		settings = slices.AppendSeq(settings, maps.Values(f.Headers))
	}
	settings = slices.DeleteFunc(settings, func(setting string) bool { return !IsReference(setting) })
	slices.Sort(settings)
	return slices.Compact(settings)
}

// EnvNames lists the variables that the flow's source and endpoints read with env:NAME, sorted.
func (f *Flow) EnvNames() (names []string) {
	settings := slices.Collect(maps.Values(f.Headers))
	if f.From != nil {
		settings = append(settings, f.From.Own().References...)
	}
	for _, e := range f.Endpoints() {
		settings = append(settings, f.References(*e)...)
	}
	for _, setting := range settings {
		if name, ok := strings.CutPrefix(setting, EnvPrefix); ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
