package query

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
)

// names are those in an expression, functions aside.
type names struct {
	used     []string
	declared map[string]bool // by let
}

// A visitor is called for each node of a tree, after those below it.
type visitor func(node *ast.Node)

func (v visitor) Visit(node *ast.Node) { v(node) }

func walk(tree *parser.Tree, visit visitor) { ast.Walk(&tree.Node, visit) }

// callee is the name of one of our functions inside a tree, where it cannot clash with a column's.
func callee(function string) string { return function + "()" }

// withSpelling adds our spelling to the error about a token that SQL or pandas would take.
func withSpelling(err error) error {
	for token, advice := range map[string]string{
		`Operator("=")`:    "compare with ==",
		`Identifier("is")`: "write x == nil, or x != nil",
		`Identifier("IS")`: "write x == nil, or x != nil",
		`Operator("&")`:    "write && or and",
	} {
		if strings.Contains(err.Error(), token) {
			return fmt.Errorf("%w: %s", firstLine(err), advice)
		}
	}
	return err
}

// parse reads an expression, and the names in it.
func parse(text string) (tree *parser.Tree, found names, err error) {
	if tree, err = parser.Parse(text); err != nil {
		return nil, found, withSpelling(err)
	}
	if tooLarge(tree) {
		return nil, found, fmt.Errorf("it has over %d parts, the limit: compute some of them as columns", maxParts)
	}
	walk(tree, joinDottedName)
	found.declared = map[string]bool{}
	callees := map[ast.Node]bool{}
	walk(tree, func(node *ast.Node) {
		switch n := (*node).(type) {
		case *ast.VariableDeclaratorNode:
			found.declared[n.Name] = true
		case *ast.BuiltinNode:
			if n.Name == "now" {
				err = errors.New("now() is not allowed, since the result is cached")
			}
		case *ast.CallNode:
			name, named := n.Callee.(*ast.IdentifierNode)
			if !named || callees[name] {
				return
			}
			if mathFunctions[name.Value] == nil {
				err = fmt.Errorf("there is no function %q: for a statistic of a column, use a summarize stage",
					name.Value)
			}
			name.Value = callee(name.Value)
			callees[name] = true
		}
	})
	walk(tree, func(node *ast.Node) {
		if name, ok := (*node).(*ast.IdentifierNode); ok && !callees[name] {
			found.used = append(found.used, name.Value)
		}
	})
	slices.Sort(found.used)
	found.used = slices.Compact(found.used)
	return tree, found, err
}

// maxParts bounds an expression as it is computed, where a ?: b has a twice, and a < b < c has b twice.
const maxParts = 10_000

// tooLarge gives up at the limit, since nesting can double the size at each level. Only a panic stops a walk.
func tooLarge(tree *parser.Tree) (over bool) {
	parts := 0
	defer func() { over = recover() != nil }()
	walk(tree, func(*ast.Node) {
		parts++
		if parts > maxParts {
			panic("too large")
		}
	})
	return false
}

// joinDottedName turns stage.column into one name, and $env["any text"] into that text.
func joinDottedName(node *ast.Node) {
	member, ok := (*node).(*ast.MemberNode)
	if !ok {
		return
	}
	owner, isName := member.Node.(*ast.IdentifierNode)
	property, isText := member.Property.(*ast.StringNode)
	switch {
	case !isName || !isText:
	case owner.Value == "$env":
		ast.Patch(node, &ast.IdentifierNode{Value: property.Value})
	default:
		ast.Patch(node, &ast.IdentifierNode{Value: owner.Value + "." + property.Value})
	}
}

// isAggregate reports whether a call reduces its first argument, which must then be a list, to one value.
func isAggregate(call *ast.BuiltinNode) bool {
	switch call.Name {
	case "min", "max", "mean", "median":
		return len(call.Arguments) == 1
	case "sum", "count", "first", "last":
		return len(call.Arguments) > 0
	}
	return false
}

// findAggregate refuses an aggregate of what the checker found to be one value. The library would return that value.
func findAggregate(tree *parser.Tree) (err error) {
	walk(tree, func(node *ast.Node) {
		call, ok := (*node).(*ast.BuiltinNode)
		if !ok || !isAggregate(call) {
			return
		}
		kind := call.Arguments[0].Type().Kind()
		if kind == reflect.Float64 || columnTypes[kind] != "" {
			err = aggregateError(call.Name)
		}
	})
	return err
}

func aggregateError(function string) error {
	advice := "for a statistic of a column, use a summarize stage, and name both tables in from"
	if slices.Contains([]string{"min", "max", "first", "last"}, function) {
		advice = "to keep the row with the smallest or largest value, use a select stage; " + advice
	}
	return fmt.Errorf("an expression sees one row, so %s() needs a list such as [a, b]: %s", function, advice)
}
