// Package condition compiles and tests the expressions by which a flow chooses records and routes.
package condition

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"
)

// Builtins are the names that every expression has, so no field may take one.
var Builtins = []string{"key", "type", "source", "records"}

// Facts are what an expression is tested on.
type Facts struct {
	Key, Type, Source string
	Records           int64
	Fields            map[string]string // a missing one is empty
}

// Condition is a compiled expression. It is for one goroutine at a time.
type Condition struct {
	program *vm.Program
	machine vm.VM
	fields  []string
	values  map[string]any
	meter   meter
}

// Compile checks an expression over the builtins and the named fields.
func Compile(text string, fields []string) (*Condition, error) {
	c := &Condition{fields: fields, machine: vm.VM{MemoryBudget: maxMemory}}
	if err := c.compile(text, slices.Concat(dateOptions, c.meter.options())...); err != nil {
		return nil, err
	}
	var found refusals
	root := c.program.Node()
	if ast.Walk(&root, &found); found.err != nil {
		return nil, found.err
	}
	return c, nil
}

// CompileAsFormat2 is Compile for a file that an earlier release began. It must give the messages
// that it gave then, so it gets the library's own dates and limits.
func CompileAsFormat2(text string, fields []string) (*Condition, error) {
	c := &Condition{fields: fields}
	if err := c.compile(text); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Condition) compile(text string, options ...expr.Option) (err error) {
	c.values = map[string]any{}
	c.set(Facts{})
	// A file that is read again must give the same messages, so there is no clock.
	c.program, err = expr.Compile(text, append(options, expr.Env(c.values), expr.AsBool(), expr.DisableBuiltin("now"))...)
	if err != nil {
		return fmt.Errorf(`%s: write a test of %s, such as status != "draft"; fields are text, so compare numbers as in float(amount) > 100`,
			cause(err), strings.Join(spelled(slices.Concat(c.fields, Builtins)), ", "))
	}
	return nil
}

// refusals finds what an expression may not do. It is given the tree after constants are folded.
type refusals struct{ err error }

func (r *refusals) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.BinaryNode:
		// A few bytes of pattern can take a second to compile, for each record.
		if _, written := n.Right.(*ast.StringNode); n.Operator == "matches" && !written {
			r.err = errors.New("matches needs its pattern in quotes: to compare with a field, use ==, contains, startsWith or endsWith")
		}
	case *ast.MemberNode:
		if name, ok := n.Property.(*ast.StringNode); ok && n.Method && name.Value == localZone {
			r.err = errLocalZone
		}
	}
}

// spelled rewrites names as an expression has to write them. A dash would be a minus.
func spelled(names []string) []string {
	for i, name := range names {
		if strings.Contains(name, "-") {
			names[i] = fmt.Sprintf("$env[%q]", name)
		}
	}
	return names
}

// Holds tests the expression. An error means that these facts do not suit it, as with float("x").
func (c *Condition) Holds(facts Facts) (bool, error) {
	c.set(facts)
	c.meter.spent = 0
	result, err := c.machine.Run(c.program, c.values)
	if err != nil {
		return false, errors.New(cause(err))
	}
	return result == true, nil
}

func (c *Condition) set(facts Facts) {
	for _, name := range c.fields {
		c.values[name] = facts.Fields[name]
	}
	c.values["key"], c.values["type"], c.values["source"] = facts.Key, facts.Type, facts.Source
	c.values["records"] = int(facts.Records)
}

// cause leaves out the library's excerpt of the expression, which takes several lines.
func cause(err error) string {
	if located, ok := errors.AsType[*file.Error](err); ok {
		return located.Message
	}
	return err.Error()
}
