package query

import (
	"fmt"
	"slices"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
)

// addNullLogic rewrites a tree so that nil behaves as SQL's NULL. To the library it is a value like any other.
func addNullLogic(tree *parser.Tree) {
	// The parser gives b two parents in a < b < c, so a walk can come upon what it has already rewritten.
	// That is also why a rewrite copies a node instead of changing it.
	written := map[ast.Node]bool{}
	walk(tree, func(node *ast.Node) { written[*node] = true })
	r := &rewriter{}
	walk(tree, func(node *ast.Node) {
		if written[*node] {
			ast.Patch(node, r.rewrite(*node))
		}
	})
}

// A rewriter counts the variables that it has declared, to give each a name of its own.
type rewriter struct{ variables int }

func (r *rewriter) rewrite(node ast.Node) ast.Node {
	switch n := node.(type) {
	case *ast.UnaryNode:
		return r.unary(*n)
	case *ast.BinaryNode:
		return r.binary(*n)
	case *ast.BuiltinNode:
		return r.builtin(*n)
	case *ast.CallNode:
		return r.method(*n)
	case *ast.ConditionalNode:
		return choose(orFalse(n.Cond), n.Exp1, n.Exp2)
	case *ast.SliceNode:
		slice := *n
		return r.strict(&slice, &slice.Node, &slice.From, &slice.To)
	case *ast.MemberNode:
		if !n.Method {
			member := *n
			return r.strict(&member, &member.Node, &member.Property)
		}
	}
	return node
}

// strict makes an operation NULL if any of the given operands is. For a < b, it writes:
//
//	let v = a; v == nil ? nil : (let w = b; w == nil ? nil : v < w)
func (r *rewriter) strict(operation ast.Node, operands ...*ast.Node) ast.Node {
	for _, operand := range slices.Backward(operands) {
		if neverNull(*operand) {
			continue
		}
		operation = r.let(*operand, func(variable ast.Node) ast.Node {
			*operand = variable
			return choose(equals(variable, &ast.NilNode{}), &ast.NilNode{}, operation)
		})
	}
	return operation
}

// let computes a value once, for a body that uses it several times.
func (r *rewriter) let(value ast.Node, body func(variable ast.Node) ast.Node) ast.Node {
	r.variables++
	name := fmt.Sprintf("(%d)", r.variables)
	return &ast.VariableDeclaratorNode{Name: name, Value: value, Expr: body(&ast.IdentifierNode{Value: name})}
}

func (r *rewriter) unary(n ast.UnaryNode) ast.Node {
	if n.Operator == "-" && !neverNull(n.Node) {
		return call("*", &ast.IntegerNode{Value: -1}, n.Node)
	}
	if neverNull(&n) {
		return &n
	}
	return r.strict(&n, &n.Node)
}

func (r *rewriter) binary(n ast.BinaryNode) ast.Node {
	switch n.Operator {
	case "+", "-", "*", "/", "%", "**", "^":
		return call(n.Operator, n.Left, n.Right)
	case "&&", "and":
		return r.logical("and", false, n)
	case "||", "or":
		return r.logical("or", true, n)
	case "??":
		return &n
	case "==", "!=":
		if isNil(n.Left) || isNil(n.Right) {
			return &n
		}
	case "in":
		list, spelledOut := n.Right.(*ast.ArrayNode)
		if spelledOut && slices.ContainsFunc(list.Nodes, isNil) { // x in [1, nil] means x == nil || x in [1]
			rest := &ast.ArrayNode{Nodes: slices.DeleteFunc(slices.Clone(list.Nodes), isNil)}
			return r.let(n.Left, func(x ast.Node) ast.Node {
				return call("or", equals(x, &ast.NilNode{}), call("in", x, rest))
			})
		}
		if !neverNull(n.Right) {
			return call("in", n.Left, n.Right)
		}
	}
	return r.strict(&n, &n.Left, &n.Right)
}

// logical computes the right side of and or or only if the left one is not decisive.
func (r *rewriter) logical(helper string, decisive bool, n ast.BinaryNode) ast.Node {
	return r.let(n.Left, func(left ast.Node) ast.Node {
		return choose(equals(left, &ast.BoolNode{Value: decisive}), left, call(helper, left, n.Right))
	})
}

func (r *rewriter) builtin(n ast.BuiltinNode) ast.Node {
	n.Arguments = slices.Clone(n.Arguments)
	args := n.Arguments
	if isAggregate(&n) {
		args[0] = call("list", &ast.StringNode{Value: n.Name}, args[0])
	}
	mapped := func() ast.Node { return r.builtin(ast.BuiltinNode{Name: "map", Arguments: args}) }
	switch n.Name {
	case "type":
		return &n
	case "all", "any":
		return call(n.Name, mapped())
	case "none":
		return r.unary(ast.UnaryNode{Operator: "!", Node: call("any", mapped())})
	case "count", "one", "filter", "find", "findIndex", "findLast", "findLastIndex":
		var condition ast.Node = &ast.PointerNode{}
		if len(args) > 1 {
			condition = args[1].(*ast.PredicateNode).Node
		}
		n.Arguments = []ast.Node{args[0], &ast.PredicateNode{Node: orFalse(condition)}}
	case "sum":
		if len(args) > 1 {
			return call("sum", mapped())
		}
		return call("sum", args[0])
	case "min", "max", "mean", "median", "join", "sort":
		for i, arg := range args {
			args[i] = call("complete", arg)
		}
	case "abs", "int":
		args[0] = call("fits", &ast.StringNode{Value: n.Name}, args[0])
	}
	return call("defined", r.strict(&n, pointers(n.Arguments)...))
}

// method handles a call such as date(text).Year(). Our own functions take NULL as they are.
func (r *rewriter) method(n ast.CallNode) ast.Node {
	method, ok := n.Callee.(*ast.MemberNode)
	if !ok {
		return &n
	}
	method = new(*method)
	n.Callee = method
	n.Arguments = slices.Clone(n.Arguments)
	return r.strict(&n, append(pointers(n.Arguments), &method.Node)...)
}

// neverNull recognizes literals and absent operands. They stay in place, where the library prepares them once.
func neverNull(node ast.Node) bool {
	switch n := node.(type) {
	case nil, *ast.IntegerNode, *ast.FloatNode, *ast.StringNode, *ast.BoolNode, *ast.PredicateNode:
		return true
	case *ast.UnaryNode:
		return neverNull(n.Node)
	case *ast.ArrayNode:
		return !slices.ContainsFunc(n.Nodes, func(item ast.Node) bool { return !neverNull(item) })
	}
	return false
}

func isNil(node ast.Node) bool {
	_, ok := node.(*ast.NilNode)
	return ok
}

func pointers(nodes []ast.Node) (places []*ast.Node) {
	for i := range nodes {
		places = append(places, &nodes[i])
	}
	return places
}

func call(helper string, args ...ast.Node) ast.Node {
	return &ast.CallNode{Callee: &ast.IdentifierNode{Value: callee(helper)}, Arguments: args}
}

func choose(condition, then, otherwise ast.Node) ast.Node {
	return &ast.ConditionalNode{Cond: condition, Exp1: then, Exp2: otherwise}
}

func equals(a, b ast.Node) ast.Node { return &ast.BinaryNode{Operator: "==", Left: a, Right: b} }

func orFalse(condition ast.Node) ast.Node {
	return &ast.BinaryNode{Operator: "??", Left: condition, Right: &ast.BoolNode{}}
}
