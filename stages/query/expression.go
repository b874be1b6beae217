package query

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/checker"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/optimizer"
	"github.com/expr-lang/expr/vm"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
)

// An expression is compiled for the columns of one frame.
type expression struct {
	program *vm.Program
	inputs  []input
	field   results.Field // of the result
}

// An input is a column, under the name that an expression gives it.
type input struct {
	name string
	*results.Column
}

// Evaluate computes an expression on each row, with SQL's logic for NULL.
func (f *Frame) Evaluate(text string) (*results.Column, error) {
	e, err := f.compile(text)
	if err != nil {
		return nil, err
	}
	return e.evaluate(f.job, f.Len())
}

func (f *Frame) compile(text string) (*expression, error) {
	tree, names, err := parse(text)
	if err != nil {
		return nil, firstLine(err)
	}
	e := &expression{}
	for _, name := range names.used {
		c, err := f.find(name)
		switch {
		case err == nil:
			e.inputs = append(e.inputs, input{name, c})
			e.field.Noise = max(e.field.Noise, c.Noise)
		case !names.declared[name]:
			return nil, err
		}
	}
	config := e.config()
	result, err := checker.Check(tree, config)
	err = cmp.Or(findAggregate(tree), err)
	if err != nil {
		return nil, firstLine(err)
	}
	e.field.Type = cmp.Or(columnTypes[result.Kind()], results.Float)

	// The checker has written types into its tree, and code compiled for those could not hold a NULL.
	tree, _, _ = parse(text)
	addNullLogic(tree)
	if err := optimizer.Optimize(&tree.Node, config); err != nil {
		return nil, firstLine(err)
	}
	if e.program, err = compiler.Compile(tree, config); err != nil {
		return nil, firstLine(err)
	}
	return e, nil
}

var (
	columnTypes = map[reflect.Kind]results.Type{
		reflect.Int: results.Int, reflect.String: results.Text, reflect.Bool: results.Bool,
	}
	zeroValues = map[results.Type]any{results.Int: 0, results.Float: 0.0, results.Text: "", results.Bool: false}
)

// config declares the inputs' types and our functions to the library.
func (e *expression) config() *conf.Config {
	variables := map[string]any{}
	for _, in := range e.inputs {
		variables[in.name] = zeroValues[in.Type]
	}
	config := conf.New(variables)
	for name, function := range mathFunctions {
		expr.Function(callee(name), onNumber(function), function, new(func(int) float64))(config)
	}
	for name, function := range helpers {
		expr.Function(callee(name), function)(config)
	}
	return config
}

// blockRows is how many rows one thread takes at a time, which is about a millisecond's work.
const blockRows = 1 << 13

func (e *expression) evaluate(job *registry.Job, rows int) (*results.Column, error) {
	blocks := make([]*results.Column, (rows+blockRows-1)/blockRows)
	failures := make([]error, len(blocks))
	job.For(len(blocks), func(i int) {
		blocks[i], failures[i] = e.evaluateRows(i*blockRows, min(rows, (i+1)*blockRows))
	})
	if err := cmp.Or(failures...); err != nil {
		return nil, err
	}
	stack := results.NewTable("", e.field)
	for _, block := range blocks {
		stack.Extend(&results.Table{Columns: []*results.Column{block}})
		stack.Columns[0].Grow(rows - stack.Len())
	}
	return stack.Columns[0], nil
}

// evaluateRows computes the rows from first up to end.
func (e *expression) evaluateRows(first, end int) (*results.Column, error) {
	out := &results.Column{Field: e.field}
	out.Grow(end - first)
	var machine vm.VM
	variables := map[string]any{}
	for row := first; row < end; row++ {
		for _, in := range e.inputs {
			variables[in.name] = in.value(row)
		}
		value, err := machine.Run(e.program, variables)
		if err != nil {
			return nil, fmt.Errorf("in row %d: %w", row, firstLine(err))
		}
		out.Widen(results.TypeOf(value))
		out.Append(value)
	}
	return out, nil
}

// value gives a whole number as an int, which is what the library computes with.
func (in input) value(row int) any {
	if in.Type == results.Int && !in.Null[row] {
		return int(in.Ints[row])
	}
	return in.Value(row)
}

// firstLine leaves out the library's copy of the expression.
func firstLine(err error) error {
	message, _, _ := strings.Cut(err.Error(), "\n")
	return errors.New(message)
}
