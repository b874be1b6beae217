package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"log"
	"slices"
	"strconv"
	"strings"
)

// A loop is one element-wise kernel of loops.go.
type loop struct {
	name, doc       string
	slices, scalars []string
	sums            bool
	byRow           bool // It takes Strided operands, and runs along each row.
	body            []ast.Stmt
}

// findLoops reads every loops*.go in the current folder, tests aside.
func findLoops() []loop {
	var loops []loop
	for _, path := range glob("loops*.go") {
		if !strings.HasSuffix(path, "_test.go") {
			loops = append(loops, parseLoops(path)...)
		}
	}
	return loops
}

func parseLoops(path string) []loop {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
	check(err)
	var loops []loop
	for _, decl := range file.Decls {
		fn, ok := decl.(*ast.FuncDecl)
		if !ok || fn.Doc == nil {
			continue
		}
		l := loop{name: fn.Name.Name, doc: fn.Doc.Text(), sums: fn.Type.Results != nil}
		l.byRow = path == "loops_rows.go"
		l.body = fn.Body.List[0].(*ast.RangeStmt).Body.List
		for _, field := range fn.Type.Params.List {
			list := &l.scalars
			if _, isSlice := field.Type.(*ast.ArrayType); isSlice {
				list = &l.slices
			}
			for _, name := range field.Names {
				*list = append(*list, name.Name)
			}
		}
		loops = append(loops, l)
	}
	return loops
}

// A value is the index of the instruction that computes it.
type value int

type instruction struct {
	op    string
	args  []value
	index int // of the slice, scalar or constant
}

// A program is a loop's body in single-assignment form, for one element size.
type program struct {
	loop
	size      int
	code      []instruction
	constants []uint64
	locals    map[string]value
	underflow bool // its results can be denormal
}

func compile(l loop, size int) *program {
	p := &program{loop: l, size: size, locals: map[string]value{}}
	for _, statement := range l.body {
		assign := statement.(*ast.AssignStmt)
		left, right := assign.Lhs[0], assign.Rhs[0]
		if assign.Tok == token.ADD_ASSIGN {
			right = &ast.BinaryExpr{X: right, Op: token.ADD, Y: left}
		}
		result := p.expression(right)
		if element, ok := left.(*ast.IndexExpr); ok {
			p.emit("store", p.slice(element), result)
		} else {
			p.locals[left.(*ast.Ident).Name] = result
		}
	}
	return p
}

func (p *program) emit(op string, index int, args ...value) value {
	p.code = append(p.code, instruction{op, args, index})
	return value(len(p.code) - 1)
}

func (p *program) do(op string, args ...value) value { return p.emit(op, 0, args...) }

func (p *program) slice(element *ast.IndexExpr) int {
	return slices.Index(p.slices, element.X.(*ast.Ident).Name)
}

func (p *program) expression(e ast.Expr) value {
	switch e := e.(type) {
	case *ast.ParenExpr:
		return p.expression(e.X)
	case *ast.BasicLit:
		return p.number(literal(e))
	case *ast.UnaryExpr:
		return p.number(-literal(e.X.(*ast.BasicLit)))
	case *ast.IndexExpr:
		return p.emit("load", p.slice(e))
	case *ast.Ident:
		if v, ok := p.locals[e.Name]; ok {
			return v
		}
		if e.Name == "sum" {
			return p.do("sum")
		}
		return p.emit("scalar", slices.Index(p.scalars, e.Name))
	case *ast.BinaryExpr:
		if product, ok := e.X.(*ast.BinaryExpr); ok && e.Op == token.ADD && product.Op == token.MUL {
			return p.do("fma", p.expression(product.X), p.expression(product.Y), p.expression(e.Y))
		}
		return p.do(e.Op.String(), p.expression(e.X), p.expression(e.Y))
	case *ast.CallExpr:
		var args []value
		for _, arg := range e.Args {
			args = append(args, p.expression(arg))
		}
		return p.call(e.Fun.(*ast.Ident).Name, args)
	}
	log.Fatalf("%s: cannot translate %T", p.name, e)
	return 0
}

func literal(e *ast.BasicLit) float64 {
	x, err := strconv.ParseFloat(e.Value, 64)
	check(err)
	return x
}
