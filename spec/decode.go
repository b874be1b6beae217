package spec

import (
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/boundlab/boundlab/registry"
	"github.com/boundlab/boundlab/results"
)

// A decoder fills in the parameters of one job.
type decoder struct {
	*loader
	job    *Job
	cell   cell // the job's
	param  *registry.Param
	inAxis *axis // whose value is being decoded, which is never substituted again
	failed bool
}

func (d *decoder) fail(n *node, format string, args ...any) {
	d.failed = true
	if d.inAxis != nil {
		format += " (it comes from the axis " + d.inAxis.name + ")"
	}
	d.add(n.position, "%s: %s", d.job.Stage.Name+"."+d.param.Name, fmt.Sprintf(format, args...))
}

// decode fills in a value of any shape, with the job's values in place of the axes.
func (d *decoder) decode(n *node, to reflect.Value) {
	shape := registry.ShapeOf(to.Type())
	if shape == registry.TableName {
		d.readSource(n, to.Addr().Interface().(*registry.Source))
		return
	}
	takesAxes := !d.param.Verbatim && !d.param.Holds(registry.TableName)
	if takesAxes && d.inAxis == nil {
		n, d.inAxis = d.substitute(n, d.cell)
		defer func() { d.inAxis = nil }()
	}
	switch {
	case n.null() && shape != registry.Anything:
		d.fail(n, "the value is missing or null")
	case shape == registry.Optional:
		to.Set(reflect.New(to.Type().Elem()))
		d.decode(n, to.Elem())
	case shape == registry.OneOrList:
		d.decodeEither(n, to)
	case shape == registry.List:
		d.decodeList(n, to)
	case shape == registry.Mapping:
		d.decodeMapping(n, to)
	case shape == registry.Anything:
		if value := d.anything(n); value != nil {
			to.Set(reflect.ValueOf(value))
		}
	case n.kind != scalar:
		d.fail(n, "expected %s, not %s", expected(shape), n.described())
	default:
		d.decodeScalar(n, shape, to)
	}
}

func (d *decoder) decodeEither(n *node, to reflect.Value) {
	to.SetZero()
	if n.kind == list {
		d.decode(n, to.FieldByName("List"))
	} else {
		d.decode(n, to.FieldByName("One"))
	}
}

func (d *decoder) decodeList(n *node, to reflect.Value) {
	items := n.elements()
	to.Set(reflect.MakeSlice(to.Type(), len(items), len(items)))
	for i, item := range items {
		d.decode(item, to.Index(i))
	}
}

func expected(shape registry.Shape) string {
	if shape == registry.Boolean || shape == registry.Text {
		return shape.String()
	}
	return "a " + shape.String()
}

// decodeMapping lets a list of stages stand for the mapping of their names to them.
func (d *decoder) decodeMapping(n *node, to reflect.Value) {
	keys, items := n.keys, n.items
	if n.kind != mapping {
		if !d.param.Holds(registry.StageName) {
			d.fail(n, "expected a mapping, not %s", n.described())
			return
		}
		keys, items = n.elements(), n.elements()
	}
	to.Set(reflect.MakeSlice(to.Type(), len(items), len(items)))
	for i, item := range items {
		key := keys[i]
		if !d.param.Verbatim {
			key, _ = d.substitute(key, d.cell)
		}
		to.Index(i).FieldByName("Name").SetString(key.text)
		d.decode(item, to.Index(i).FieldByName("Value"))
	}
}

// anything returns a value of no declared shape, as JSON would hold it.
func (d *decoder) anything(n *node) any {
	if n.kind == scalar {
		return n.value
	}
	items := make([]any, len(n.items))
	for i, item := range n.items {
		d.decode(item, reflect.ValueOf(&items[i]).Elem())
	}
	if n.kind == list {
		return items
	}
	entries := map[string]any{}
	for i, key := range n.keys {
		entries[key.text] = items[i]
	}
	return entries
}

func (d *decoder) decodeScalar(n *node, shape registry.Shape, to reflect.Value) {
	switch shape {
	case registry.Boolean:
		truth, ok := n.value.(bool)
		to.SetBool(truth)
		if !ok {
			d.fail(n, "expected true or false, not %s", n.described())
		}
	case registry.Integer, registry.Number:
		d.decodeNumber(n, shape, to)
	case registry.Text:
		to.SetString(n.text)
		if d.param.Enum != nil && !slices.Contains(d.param.Enum, n.text) {
			d.fail(n, "unknown value %q: %s", n.text, registry.Suggest(n.text, d.param.Enum))
		}
	case registry.Path:
		d.readPath(n, to.Addr().Interface().(*registry.File))
	default:
		link, wants := to.Addr().Interface().(registry.Linker).Target()
		d.readLink(n, link, wants)
	}
}

func (d *decoder) decodeNumber(n *node, shape registry.Shape, to reflect.Value) {
	x, ok := n.number()
	if !ok || shape == registry.Integer && x != math.Trunc(x) {
		d.fail(n, "expected a %s, not %s", shape, n.described())
		return
	}
	for _, limit := range d.param.Limits {
		if !limit.Allows(x) {
			d.fail(n, "must be %s, not %s", limit, n.text)
		}
	}
	kind := results.Int
	switch {
	case shape == registry.Number:
		kind = results.Float
		to.SetFloat(x)
	case math.Abs(x) < maxExactWhole:
		to.SetInt(int64(x))
	default:
		d.fail(n, "%s is too large", n.text)
	}
	if d.inAxis != nil {
		d.inAxis.usedAs = d.inAxis.usedAs.Unite(kind)
	}
}
