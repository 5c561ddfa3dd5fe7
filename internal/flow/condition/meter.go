package condition

import (
	"errors"
	"reflect"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
)

// The limits of one test. Each is far more than a test of fields needs, which are short.
const (
	// maxMemory counts the items and the bytes that it makes. The library enforces it.
	maxMemory = 10_000
	// maxWork counts the turns of its loops, and the size of what it reads from variables.
	maxWork = 20_000
)

var errTooMuchWork = errors.New("the condition takes too much work: use shorter lists, and no loop within a loop")

// meter bounds the time of a test. Only a loop or a variable can use a value twice, so an
// expression with neither takes time in proportion to its memory, and is not metered.
type meter struct{ spent int }

// spendFunction is a name that no field can have.
const spendFunction = "$spend"

func (m *meter) options() []expr.Option {
	return []expr.Option{
		expr.Function(spendFunction, func(args ...any) (any, error) {
			if !m.spend(reflect.ValueOf(args[0])) {
				return nil, errTooMuchWork
			}
			return nil, nil
		}),
		expr.Patch(metering{}),
	}
}

// spend counts a value with all that it holds. It stops at the limit, since a list that
// holds another twice can stand for far more than its memory.
func (m *meter) spend(v reflect.Value) (within bool) {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	m.spent++
	switch v.Kind() {
	case reflect.String:
		m.spent += v.Len()
	case reflect.Slice:
		for i := 0; i < v.Len() && m.spend(v.Index(i)); {
			i++
		}
	case reflect.Map:
		for entry := v.MapRange(); entry.Next(); {
			if !m.spend(entry.Key()) || !m.spend(entry.Value()) {
				break
			}
		}
	}
	return m.spent <= maxWork
}

// metering puts a charge before each turn of a loop, and each use of a variable.
type metering struct{}

func (metering) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.PredicateNode:
		n.Node = charged(&ast.NilNode{}, n.Node)
	case *ast.PointerNode:
		*node = charged(&ast.PointerNode{Name: n.Name}, n)
	case *ast.VariableDeclaratorNode:
		ast.Walk(&n.Expr, variable(n.Name))
	}
}

// variable puts a charge before each use of a name.
type variable string

func (name variable) Visit(node *ast.Node) {
	if n, ok := (*node).(*ast.IdentifierNode); ok && n.Value == string(name) {
		*node = charged(&ast.IdentifierNode{Value: n.Value}, n)
	}
}

// charged has the value and the type of node.
func charged(cost, node ast.Node) ast.Node {
	spend := &ast.CallNode{Callee: &ast.IdentifierNode{Value: spendFunction}, Arguments: []ast.Node{cost}}
	return &ast.SequenceNode{Nodes: []ast.Node{spend, node}}
}
