package registry

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/boundlab/boundlab/results"
)

// A Param is a field of a parameter struct, read from its tags:
//
//	Delta float64 `param:"delta" above:"0" below:"1" doc:"The chance that the bound fails."`
//	Loss  string  `param:"loss,required" enum:"logistic,squared" doc:"…"`
//
// The limits are min, max, above and below. A field is a bool, int, float64, string, any, Input, File,
// Source or Either, a pointer to one (it may then be absent), a slice or a slice of Named. Limits and
// enum apply to the elements of a slice, and one element may stand for a list of one.
// The tag default gives, as JSON, what an absent value stands for, where the stage must tell that it was left out.
type Param struct {
	Name, Doc string
	Required  bool
	Default   json.RawMessage // nil if there is none
	Enum      []string
	Limits    []Limit
	Type      reflect.Type
	// Match, from the tag of that name, lets a File be a folder, and picks the files in it that count.
	// ** is all of them, at any depth.
	Match string
	// Verbatim, as in param:"title,verbatim", leaves dollar signs to the stage: they name no axes.
	Verbatim bool

	index []int
}

// A Limit is one end of a parameter's range.
type Limit struct {
	Tag   string
	Value float64
}

// Allows reports whether x is within the limit.
func (l Limit) Allows(x float64) bool {
	switch l.Tag {
	case "min":
		return x >= l.Value
	case "max":
		return x <= l.Value
	case "above":
		return x > l.Value
	}
	return x < l.Value
}

func (l Limit) String() string {
	return strings.NewReplacer("min", "at least", "max", "at most").Replace(l.Tag) + " " + results.Format(l.Value)
}

// Holds reports whether the parameter is of the given shape, or a list, mapping or option of it.
func (p *Param) Holds(core Shape) bool {
	t := p.Type
	for ShapeOf(t).hasElement() {
		t = element(t)
	}
	return ShapeOf(t) == core
}

// NamesStages reports whether the parameter is an edge of the graph.
func (p *Param) NamesStages() bool { return p.Holds(StageName) || p.Holds(TableName) }

// Field returns the parameter within a pointer to its struct.
func (p *Param) Field(params any) reflect.Value {
	return reflect.ValueOf(params).Elem().FieldByIndex(p.index)
}

// describe reads the parameters from a struct of their defaults.
func describe(defaults reflect.Value) (params []Param) {
	for _, field := range reflect.VisibleFields(defaults.Type()) {
		if field.Anonymous || !field.IsExported() {
			continue
		}
		p := readTags(field)
		if p.Name == "" || p.Name == "use" || p.Doc == "" {
			panic(fmt.Sprintf("registry: %v.%s needs param and doc tags", defaults.Type(), field.Name))
		}
		value := defaults.FieldByIndex(field.Index)
		// Zero and false are defaults like any other, and an empty text or list is none.
		isScalar := value.CanInt() || value.CanFloat() || value.Kind() == reflect.Bool
		if p.Default == nil && !p.Required && (isScalar || !value.IsZero()) {
			p.Default, _ = json.Marshal(value.Interface())
		}
		params = append(params, p)
	}
	return params
}

func readTags(field reflect.StructField) Param {
	words := strings.Split(field.Tag.Get("param"), ",")
	p := Param{
		Name:     words[0],
		Required: slices.Contains(words[1:], "required"),
		Verbatim: slices.Contains(words[1:], "verbatim"),
		Doc:      field.Tag.Get("doc"),
		Match:    field.Tag.Get("match"),
		Type:     field.Type,
		index:    field.Index,
	}
	if enum := field.Tag.Get("enum"); enum != "" {
		p.Enum = strings.Split(enum, ",")
	}
	for _, tag := range []string{"min", "above", "max", "below"} {
		if value, err := strconv.ParseFloat(field.Tag.Get(tag), 64); err == nil {
			p.Limits = append(p.Limits, Limit{tag, value})
		}
	}
	if absent := field.Tag.Get("default"); absent != "" {
		p.Default = json.RawMessage(absent)
	}
	return p
}
