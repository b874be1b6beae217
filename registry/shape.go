package registry

import (
	"encoding/json"
	"fmt"
	"reflect"
)

// Either is a parameter that means one thing as a single value and another as a list.
type Either[A, B any] struct {
	One  *A
	List []B
}

func (Either[A, B]) either() {}

// MarshalJSON writes the form that was given.
func (e Either[A, B]) MarshalJSON() ([]byte, error) {
	if e.One != nil {
		return json.Marshal(e.One)
	}
	return json.Marshal(e.List)
}

// Named is an entry of a mapping. A slice of them keeps the spec's order.
type Named[T any] struct {
	Name  string
	Value T
}

func (Named[T]) named() {}

// A Shape says how a parameter's type is written in a spec.
type Shape int

// The shapes. Optional, List and Mapping have an element type.
const (
	Boolean Shape = iota
	Integer
	Number
	Text
	Anything
	StageName
	TableName
	Path
	Optional
	List
	Mapping
	OneOrList
)

var (
	linkType   = reflect.TypeFor[Linker]()
	eitherType = reflect.TypeFor[interface{ either() }]()
	namedType  = reflect.TypeFor[interface{ named() }]()
)

// ShapeOf classifies a parameter's type.
func ShapeOf(t reflect.Type) Shape {
	switch t.Kind() {
	case reflect.Bool:
		return Boolean
	case reflect.Int:
		return Integer
	case reflect.Float64:
		return Number
	case reflect.String:
		return Text
	case reflect.Interface:
		return Anything
	case reflect.Pointer:
		return Optional
	case reflect.Slice:
		if t.Elem().Implements(namedType) {
			return Mapping
		}
		return List
	}
	switch {
	case t == reflect.TypeFor[File]():
		return Path
	case t == reflect.TypeFor[Source]():
		return TableName
	case t.Implements(eitherType):
		return OneOrList
	case reflect.PointerTo(t).Implements(linkType):
		return StageName
	}
	panic(fmt.Sprintf("registry: %v cannot be a parameter", t))
}

func (s Shape) hasElement() bool { return s == Optional || s == List || s == Mapping }

// element is the type within an Optional, List or Mapping.
func element(t reflect.Type) reflect.Type {
	if ShapeOf(t) == Mapping {
		return t.Elem().Field(1).Type
	}
	return t.Elem()
}

var shapeNames = map[Shape]string{
	Boolean: "true or false", Integer: "whole number", Number: "number", Text: "text", Anything: "anything",
	StageName: "stage name", TableName: "table name", Path: "path", List: "list", Mapping: "mapping",
}

func (s Shape) String() string { return shapeNames[s] }
