package query

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/types"
	"github.com/expr-lang/expr/vm"
	"github.com/expr-lang/expr/vm/runtime"

	"github.com/boundlab/boundlab/results"
)

var functions = map[string]func(float64) float64{"sqrt": math.Sqrt, "exp": math.Exp, "log": math.Log, "log10": math.Log10}

// dotted turns stage.column into one name.
type dotted struct{}

func (dotted) Visit(node *ast.Node) {
	if member, ok := (*node).(*ast.MemberNode); ok {
		owner, isName := member.Node.(*ast.IdentifierNode)
		if property, isText := member.Property.(*ast.StringNode); isName && isText {
			ast.Patch(node, &ast.IdentifierNode{Value: owner.Value + "." + property.Value})
		}
	}
}

// guarded has a function do the arithmetic that could overflow, which the language lets wrap round.
type guarded struct{}

const guardName = "(guard)"

var overflowing = map[string]func(a, b any) any{"+": runtime.Add, "-": runtime.Subtract, "*": runtime.Multiply}

func (guarded) Visit(node *ast.Node) {
	if n, ok := (*node).(*ast.BinaryNode); ok && overflowing[n.Operator] != nil {
		ast.Patch(node, &ast.CallNode{Callee: &ast.IdentifierNode{Value: guardName}, Arguments: []ast.Node{&ast.StringNode{Value: n.Operator}, n.Left, n.Right}})
	}
}

var errOverflow = errors.New("a whole number needs over 64 bits: write 1.0 * in front, to compute in floating point")

func guard(args ...any) (any, error) {
	apply := overflowing[args[0].(string)]
	value := apply(args[1], args[2])
	if whole, ok := value.(int); ok && math.Abs(apply(runtime.ToFloat64(args[1]), args[2]).(float64)-float64(whole)) > 1<<62 {
		return nil, errOverflow
	}
	return value, nil
}

// mentions collects the names in an expression.
type mentions map[string]bool

func (m mentions) Visit(node *ast.Node) {
	if name, ok := (*node).(*ast.IdentifierNode); ok && functions[name.Value] == nil {
		m[name.Value] = true
	}
}

// An expression is compiled for the columns of one frame.
type expression struct {
	program *vm.Program
	vector  *vector // or nil
	columns map[string]*results.Column
	field   results.Field
}

func (f *Frame) compile(text string) (e expression, err error) {
	tree, err := parser.Parse(text)
	if err != nil {
		return e, firstLine(err)
	}
	names := mentions{}
	ast.Walk(&tree.Node, dotted{})
	ast.Walk(&tree.Node, names)
	options := []expr.Option{expr.Patch(dotted{}), expr.DisableBuiltin("now")} // now would make the cache wrong
	for name, function := range functions {
		options = append(options, expr.Function(name, func(args ...any) (any, error) { return function(runtime.ToFloat64(args[0])), nil },
			function, new(func(int) float64)))
	}
	samples := map[results.Type]any{results.Int: 0, results.Float: 0.0, results.Text: "", results.Bool: false}
	typed, untyped := map[string]any{}, types.Map{}
	e.columns = map[string]*results.Column{}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if e.columns[name], err = f.find(name); err != nil {
			return e, err
		}
		untyped[name] = types.Any
		typed[name], e.field.Noise = samples[e.columns[name].Type], max(e.field.Noise, e.columns[name].Noise)
	}
	// The typed program gives errors and the column's type. The untyped one runs, because values can be NULL.
	checked, err := expr.Compile(text, append(options, expr.Env(typed))...)
	if err != nil {
		return e, firstLine(err)
	}
	kinds := map[reflect.Kind]results.Type{reflect.Int: results.Int, reflect.String: results.Text, reflect.Bool: results.Bool}
	e.field.Type = cmp.Or(kinds[checked.Node().Type().Kind()], results.Float)
	if e.vector = e.vectorize(tree.Node); e.vector != nil && e.vector.kind != e.field.Type {
		e.vector = nil
	}
	e.program, err = expr.Compile(text, append(options, expr.Env(untyped), expr.Function(guardName, guard), expr.Patch(guarded{}))...)
	return e, err
}

func firstLine(err error) error {
	message, _, _ := strings.Cut(err.Error(), "\n")
	return errors.New(message)
}

// Evaluate computes an expression on each row. Arithmetic on NULL gives NULL.
func (f *Frame) Evaluate(text string) (*results.Column, error) {
	e, err := f.compile(text)
	if err != nil {
		return nil, err
	}
	return e.evaluate(f.Len())
}

func (e expression) evaluate(rows int) (*results.Column, error) {
	out, interpret := &results.Column{Field: e.field}, e.interpreter()
	out.Grow(rows)
	values := slices.Repeat([]float64{math.NaN()}, min(rows, vectorRows))
	for first := 0; first < rows; first += len(values) {
		if values = values[:min(len(values), rows-first)]; e.vector != nil {
			e.vector.fill(first, values)
		}
		for i, x := range values {
			switch {
			case math.IsNaN(x):
				value, err := interpret(first + i)
				if err != nil {
					return nil, fmt.Errorf("in row %d: %w", first+i, firstLine(err))
				}
				out.Widen(results.TypeOf(value))
				out.Append(value)
			case out.Type == results.Float:
				out.AppendFloat(x)
			default:
				out.Null, out.Ints = append(out.Null, false), append(out.Ints, int64(x))
			}
		}
	}
	return out, nil
}

// interpreter returns a function that computes one row.
func (e expression) interpreter() func(row int) (any, error) {
	var machine vm.VM
	values := map[string]any{}
	return func(row int) (any, error) {
		null := false
		for name, c := range e.columns {
			if values[name], null = c.Value(row), null || c.Null[row]; c.Type == results.Int && !c.Null[row] {
				values[name] = int(c.Ints[row])
			}
		}
		value, err := machine.Run(e.program, values)
		if null && !errors.Is(err, errOverflow) {
			err = nil
		}
		return value, err
	}
}
