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
	e.program, err = expr.Compile(text, append(options, expr.Env(untyped))...)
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
	out, values := &results.Column{Field: e.field}, map[string]any{}
	var machine vm.VM
	for row := range f.Len() {
		null := false
		for name, c := range e.columns {
			if values[name], null = c.Value(row), null || c.Null[row]; c.Type == results.Int && !c.Null[row] {
				values[name] = int(c.Ints[row])
			}
		}
		value, err := machine.Run(e.program, values)
		if err != nil && !null {
			return nil, fmt.Errorf("in row %d: %w", row, firstLine(err))
		}
		if kind := results.TypeOf(value); out.Type.Unite(kind) != out.Type {
			out.Widen(kind)
		}
		out.Append(value)
	}
	return out, nil
}
