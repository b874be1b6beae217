package query

import (
	"cmp"
	"math"

	"github.com/expr-lang/expr/ast"

	"github.com/boundlab/boundlab/results"
	"github.com/boundlab/boundlab/stages/numeric/linalg"
)

// A vector evaluates the usual expressions, arithmetic and comparisons, on many rows at once. It holds
// every value as a float64, and truth as 0 or 1. NaN marks a row that it leaves to the interpreter:
// one with a NULL, with a whole number too large to be exact, or with an undefined result.
type vector struct {
	kind results.Type
	fill func(first int, values []float64)
}

const vectorRows = 1024

// vectorize returns nil for an expression that is not of the usual kind.
func (e expression) vectorize(node ast.Node) *vector {
	switch n := node.(type) {
	case *ast.IntegerNode:
		return exact(constant(results.Int, float64(n.Value)))
	case *ast.FloatNode:
		return constant(results.Float, n.Value)
	case *ast.IdentifierNode:
		if c := e.columns[n.Value]; c != nil && c.Type != results.Text {
			return exact(&vector{c.Type, func(first int, values []float64) {
				for i := range values {
					values[i] = c.Number(first + i)
				}
			}})
		}
	case *ast.UnaryNode:
		return e.unary(n.Operator, n.Node)
	case *ast.BuiltinNode:
		if len(n.Arguments) == 1 {
			return e.unary(n.Name, n.Arguments[0])
		}
	case *ast.CallNode:
		if name, ok := n.Callee.(*ast.IdentifierNode); ok && len(n.Arguments) == 1 {
			return e.unary(name.Value, n.Arguments[0])
		}
	case *ast.BinaryNode:
		if text, ok := n.Right.(*ast.StringNode); ok {
			return e.compareText(n.Operator, n.Left, text.Value)
		}
		return binary(n.Operator, e.vectorize(n.Left), e.vectorize(n.Right))
	}
	return nil
}

func constant(kind results.Type, x float64) *vector {
	return &vector{kind, func(_ int, values []float64) {
		for i := range values {
			values[i] = x
		}
	}}
}

func (v *vector) mapped(kind results.Type, f func(float64) float64) *vector {
	return &vector{kind, func(first int, values []float64) {
		v.fill(first, values)
		for i, x := range values {
			values[i] = f(x)
		}
	}}
}

// exact keeps whole numbers within what a float64 holds. They have no negative zero.
func exact(v *vector) *vector {
	if v.kind != results.Int {
		return v
	}
	return v.mapped(v.kind, func(x float64) float64 {
		if math.Abs(x) >= 1<<53 {
			return math.NaN()
		}
		return x + 0
	})
}

func (e expression) unary(name string, argument ast.Node) *vector {
	switch v := e.vectorize(argument); {
	case v == nil:
	case v.kind == results.Bool && (name == "!" || name == "not"):
		return v.mapped(v.kind, func(x float64) float64 { return 1 - x })
	case v.kind == results.Bool:
	case name == "-":
		return exact(v.mapped(v.kind, func(x float64) float64 { return -x }))
	case name == "abs":
		return v.mapped(v.kind, func(x float64) float64 { return x * (1 - 2*truth(x < 0)) })
	case functions[name] != nil:
		return v.mapped(results.Float, functions[name])
	}
	return nil
}

func (e expression) compareText(operator string, left ast.Node, text string) *vector {
	name, ok := left.(*ast.IdentifierNode)
	if !ok || operator != "==" && operator != "!=" || e.columns[name.Value] == nil || e.columns[name.Value].Type != results.Text {
		return nil
	}
	c := e.columns[name.Value]
	return &vector{results.Bool, func(first int, values []float64) {
		for i := range values {
			values[i] = truth((!c.Null[first+i] && c.Texts[first+i] == text) == (operator == "=="))
		}
	}}
}

func truth(is bool) float64 {
	var one uint8 // as a whole number, it needs no branch
	if is {
		one = 1
	}
	return float64(one)
}

// An operation gives a result of some kind, or with none, of its operands'.
type operation struct {
	kind  results.Type
	apply func(a, b float64) float64
}

var (
	onNumbers = map[string]operation{
		"+":  {"", func(a, b float64) float64 { return a + b }},
		"-":  {"", func(a, b float64) float64 { return a - b }},
		"*":  {"", func(a, b float64) float64 { return a * b }},
		"/":  {results.Float, func(a, b float64) float64 { return a / b }},
		"**": {results.Float, math.Pow},
		"^":  {results.Float, math.Pow},
		"==": {results.Bool, func(a, b float64) float64 { return truth(a == b) }},
		"!=": {results.Bool, func(a, b float64) float64 { return truth(a != b) }},
		"<":  {results.Bool, func(a, b float64) float64 { return truth(a < b) }},
		"<=": {results.Bool, func(a, b float64) float64 { return truth(a <= b) }},
		">":  {results.Bool, func(a, b float64) float64 { return truth(a > b) }},
		">=": {results.Bool, func(a, b float64) float64 { return truth(a >= b) }},
	}
	onTruth = map[string]operation{"&&": {"", math.Min}, "and": {"", math.Min}, "||": {"", math.Max}, "or": {"", math.Max}}
)

func binary(operator string, left, right *vector) *vector {
	if left == nil || right == nil {
		return nil
	}
	kind := left.kind.Unite(right.kind)
	op, known := map[results.Type]map[string]operation{results.Int: onNumbers, results.Float: onNumbers, results.Bool: onTruth}[kind][operator]
	if !known {
		return nil
	}
	return exact(&vector{cmp.Or(op.kind, kind), func(first int, values []float64) {
		var scratch linalg.Scratch[float64]
		defer scratch.Release()
		others := scratch.Vector(len(values))
		left.fill(first, values)
		right.fill(first, others)
		for i, a := range values {
			if b := others[i]; math.IsNaN(a) || math.IsNaN(b) {
				values[i] = math.NaN()
			} else {
				values[i] = op.apply(a, b)
			}
		}
	}})
}
