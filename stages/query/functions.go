package query

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/expr-lang/expr/vm/runtime"
)

// A function is one that the library can call. NULL is nil.
type function = func(args ...any) (any, error)

// mathFunctions are those that we add to the language.
var mathFunctions = map[string]func(float64) float64{
	"sqrt": math.Sqrt, "exp": math.Exp, "log": math.Log, "log10": math.Log10,
}

// helpers are the functions that addNullLogic writes into a tree.
var helpers = map[string]function{
	"+":   add,
	"-":   arithmetic(runtime.Subtract),
	"*":   arithmetic(runtime.Multiply),
	"/":   arithmetic(func(a, b any) any { return runtime.Divide(a, b) }),
	"**":  arithmetic(power),
	"^":   arithmetic(power),
	"%":   infallible(remainder),
	"sum": sum,

	"and": func(args ...any) (any, error) { return decide(args, false) },
	"or":  func(args ...any) (any, error) { return decide(args, true) },
	"all": func(args ...any) (any, error) { return decideList(args[0], false) },
	"any": func(args ...any) (any, error) { return decideList(args[0], true) },
	"in":  infallible(member),

	"defined":  infallible(func(args ...any) any { return defined(args[0]) }),
	"complete": infallible(func(args ...any) any { return complete(args[0]) }),
	"list":     needList,
	"fits":     needFit,
}

func infallible(apply func(args ...any) any) function {
	return func(args ...any) (any, error) { return apply(args...), nil }
}

// defined turns NaN into NULL, as a table does.
func defined(value any) any {
	if x, ok := value.(float64); ok && math.IsNaN(x) {
		return nil
	}
	return value
}

// complete turns a list that holds a NULL into NULL.
func complete(value any) any {
	list, _ := value.([]any)
	for _, item := range list {
		if complete(item) == nil {
			return nil
		}
	}
	return value
}

func onNumber(apply func(float64) float64) function {
	return func(args ...any) (any, error) {
		if args[0] == nil {
			return nil, nil
		}
		return defined(apply(runtime.ToFloat64(args[0]))), nil
	}
}

var errOverflow = errors.New("a whole number needs over 64 bits: write 1.0 * in front, to compute in floating point")

// arithmetic refuses a whole result that has wrapped round, which puts it far from the result in floating point.
func arithmetic(apply func(a, b any) any) function {
	return func(args ...any) (any, error) {
		a, b := args[0], args[1]
		if a == nil || b == nil {
			return nil, nil
		}
		value := apply(a, b)
		if whole, ok := value.(int); ok {
			rounded := apply(runtime.ToFloat64(a), b).(float64)
			if math.Abs(rounded-float64(whole)) > 1<<62 {
				return nil, errOverflow
			}
		}
		return defined(value), nil
	}
}

var add = arithmetic(runtime.Add)

func sum(args ...any) (total any, err error) {
	if args[0] == nil {
		return nil, nil
	}
	total = 0
	list := reflect.ValueOf(args[0])
	for i := 0; i < list.Len() && err == nil; i++ {
		total, err = add(total, list.Index(i).Interface())
	}
	return total, err
}

func power(a, b any) any { return runtime.Exponent(a, b) }

func remainder(args ...any) any {
	if args[0] == nil || args[1] == nil || args[1] == 0 {
		return nil
	}
	return runtime.Modulo(args[0], args[1])
}

// decide is "or" if true is decisive, and "and" if false is. Where no value decides, a NULL might have.
func decide(values []any, decisive bool) (any, error) {
	var verdict any = !decisive
	for _, value := range values {
		switch value {
		case decisive:
			return decisive, nil
		case nil:
			verdict = nil
		case !decisive:
		default:
			return nil, fmt.Errorf("%v is not true or false", value)
		}
	}
	return verdict, nil
}

func decideList(list any, decisive bool) (any, error) {
	if list == nil {
		return nil, nil
	}
	return decide(list.([]any), decisive)
}

// member is x in list. Where x is not found, a NULL in the list might have been it.
func member(args ...any) any {
	x, list := args[0], args[1]
	if x == nil || list == nil {
		return nil
	}
	if runtime.In(x, list) {
		return true
	}
	if items, _ := list.([]any); slices.Contains(items, nil) {
		return nil
	}
	return false
}

// needList does findAggregate's work for an argument whose type is known only now.
func needList(args ...any) (any, error) {
	aggregate, value := args[0].(string), args[1]
	if value != nil && reflect.TypeOf(value).Kind() != reflect.Slice {
		return nil, aggregateError(aggregate)
	}
	return value, nil
}

// needFit refuses an argument of int or abs whose result would wrap round.
func needFit(args ...any) (any, error) {
	name, value := args[0], args[1]
	if x, ok := value.(float64); ok && name == "int" && math.Abs(x) >= 1<<63 {
		return nil, fmt.Errorf("int(%v) needs over 64 bits: use floor or round", x)
	}
	if name == "abs" && value == math.MinInt {
		return nil, errOverflow
	}
	return value, nil
}
