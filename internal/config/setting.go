package config

import (
	"errors"
	"fmt"

	"github.com/debatch/debatch/internal/option"
	"github.com/debatch/debatch/internal/step/files"
)

// A node is an option.Setting.

func (n *node) Name() string { return n.name }

func (n *node) Key(name string) option.Setting {
	if child := n.child(name); child != nil {
		return child
	}
	return nil
}

func (n *node) Keys() (settings []option.Setting) {
	for _, child := range n.children {
		settings = append(settings, child)
	}
	return settings
}

func (n *node) Dir() string { return n.dir }

func (n *node) XMLFiles() func(name string) ([]byte, error) {
	set := files.NewSet(n.dir)
	return func(name string) ([]byte, error) { return set.Add(set.Name(name)) }
}

func (n *node) Errorf(format string, args ...any) error {
	return located{fmt.Errorf("%s: %w", n.where, fmt.Errorf(format, args...))}
}

// located is an error that already starts with its file and line.
type located struct{ error }

func (l located) Unwrap() error { return l.error }

// report keeps a fault, if there is one, and gives it the node's line unless it has its own.
func (d *decoder) report(n *node, err error) {
	if _, hasLine := errors.AsType[located](err); hasLine && d.err == nil {
		d.err = err
	} else if err != nil {
		d.fail(n, "%w", err)
	}
}
