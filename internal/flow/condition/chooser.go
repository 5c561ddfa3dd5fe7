package condition

import (
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/debatch/debatch/internal/flow"
)

// Chooser tells whether two records would be decided alike. It is for one goroutine at a time.
type Chooser struct {
	conditions []tested
	// exact are the fields in which any difference counts.
	exact []string
}

// tested is a condition, and the fields that it names.
type tested struct {
	*Condition
	named []string
}

// NewChooser compiles choices over the named fields.
func NewChooser(choices flow.Choices, fields []string) (*Chooser, error) {
	c := &Chooser{exact: slices.Clone(choices.Placed)}
	for _, text := range choices.Conditions() {
		condition, err := Compile(text, fields)
		if err != nil {
			return nil, err
		}
		if names := condition.Names(); slices.Contains(names, "records") {
			// A record alone cannot be tested for the size of its message.
			c.exact = append(c.exact, names...)
		} else {
			c.conditions = append(c.conditions, tested{condition, names})
		}
	}
	return c, nil
}

// Uses reports whether any choice depends on a field.
func (c *Chooser) Uses(field string) bool {
	return slices.Contains(c.exact, field) || slices.ContainsFunc(c.conditions, func(when tested) bool { return slices.Contains(when.named, field) })
}

// Disagreement names a field for which two records of one key would be decided differently, or
// returns "". A condition that cannot be worked out is an outcome of its own.
func (c *Chooser) Disagreement(a, b Facts) (field string) {
	for _, name := range c.exact {
		if a.Fields[name] != b.Fields[name] {
			return name
		}
	}
	for _, when := range c.conditions {
		differing := slices.IndexFunc(when.named, func(name string) bool { return a.Fields[name] != b.Fields[name] })
		if differing < 0 {
			continue
		}
		holdsOfA, errOfA := when.Holds(a)
		holdsOfB, errOfB := when.Holds(b)
		if holdsOfA != holdsOfB || (errOfA == nil) != (errOfB == nil) {
			return when.named[differing]
		}
	}
	return ""
}

// Names lists the fields and builtins that the expression may read.
func (c *Condition) Names() []string {
	var found nameFinder
	root := c.program.Node()
	ast.Walk(&root, &found)
	return slices.DeleteFunc(slices.Concat(c.fields, Builtins), func(name string) bool {
		return found.computed == 0 && !slices.Contains(found.names, name)
	})
}

type nameFinder struct {
	names []string
	// computed counts the uses of $env that do not spell out a name.
	computed int
}

func (f *nameFinder) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		if f.names = append(f.names, n.Value); n.Value == "$env" {
			f.computed++
		}
	case *ast.MemberNode:
		of, isName := n.Node.(*ast.IdentifierNode)
		if name, isText := n.Property.(*ast.StringNode); isName && isText && of.Value == "$env" {
			f.names = append(f.names, name.Value)
			f.computed--
		}
	}
}
