package registry

import (
	"encoding/json"
	"reflect"
)

type object = map[string]any

func ref(name string) object { return object{"$ref": "#/definitions/" + name} }

func described(schema object, doc string) object {
	schema["description"] = doc
	return schema
}

func anyOf(choices ...any) object { return object{"anyOf": choices} }

func ofType(name string) object { return object{"type": name} }

func listOf(item object) object { return object{"type": "array", "items": item} }

func mappingTo(value object) object { return object{"type": "object", "additionalProperties": value} }

// closed is a mapping that has no other keys than the given ones.
func closed(properties object, required ...string) object {
	return object{"type": "object", "properties": properties, "required": required, "additionalProperties": false}
}

// SchemaTitle tells our schema from another's.
const SchemaTitle = "boundlab experiment"

// Schema returns the JSON Schema of a spec, for editors.
func (r Registry) Schema() []byte {
	axis := object{"type": "string", "pattern": `^\$\{?[A-Za-z_]`}
	definitions := object{"axis": described(axis, "The value of a sweep axis."), "values": axisValuesSchema()}
	top := object{
		"version": described(object{"const": 1}, "The version of the spec language."),
		"name": described(ofType("string"),
			"Names the output folder and the lock file. Default: the file's name."),
		"description": described(ofType("string"), "What the experiment asks. The report shows it."),
		"sweep": described(mappingTo(ref("values")),
			"Axes and their values. A key such as `a, b` pairs two axes."),
		"exclude": described(listOf(ofType("object")), "Combinations of axis values to leave out."),
	}
	for _, section := range Sections {
		doc := "The " + string(section) + ", each under a name that is unique in the file."
		top[string(section)] = described(mappingTo(r.In(section).stageSchema()), doc)
	}
	for _, kind := range r {
		definitions[kind.definitionName()] = kind.schema()
	}
	schema := closed(top, "version")
	schema["$schema"] = "http://json-schema.org/draft-07/schema#"
	schema["title"] = SchemaTitle
	schema["definitions"] = definitions
	text, _ := json.MarshalIndent(schema, "", " ")
	return append(text, '\n')
}

// axisValuesSchema has the ways to write the values of an axis.
func axisValuesSchema() object {
	numbers := func(least, most int) object {
		return object{"type": "array", "items": ofType("number"), "minItems": least, "maxItems": most}
	}
	form := func(name string, arguments object, doc string) object {
		return closed(object{name: described(arguments, doc)}, name)
	}
	countOrBounds := anyOf(ofType("integer"), numbers(2, 3))
	return anyOf(
		object{"type": []string{"array", "number", "string", "boolean"}},
		form("range", countOrBounds, "n for 0 to n − 1, or [from, to, step] with to left out."),
		form("linspace", numbers(3, 3), "[first, last, count], evenly spaced."),
		form("logspace", numbers(3, 3), "[first, last, count], in equal ratios."),
	)
}

// stageSchema is that of a stage of any of the kinds. Its `use` picks the definition that it must meet.
func (r Registry) stageSchema() object {
	stage := object{"type": "object", "required": []string{"use"}}
	if len(r) == 0 {
		return stage
	}
	var choices, cases []any
	for _, kind := range r {
		usesKind := object{"properties": object{"use": object{"const": kind.Name}}, "required": []string{"use"}}
		cases = append(cases, object{"if": usesKind, "then": ref(kind.definitionName())})
		choices = append(choices, kind.useSchema())
	}
	stage["properties"] = object{"use": described(object{"oneOf": choices}, "The kind of stage.")}
	stage["allOf"] = cases
	return stage
}

func (k *Kind) definitionName() string { return string(k.Section) + "." + k.Name }

func (k *Kind) useSchema() object { return described(object{"const": k.Name}, k.Doc) }

func (k *Kind) schema() object {
	properties := object{"use": k.useSchema()}
	required := []string{"use"}
	for _, p := range k.Params {
		property := described(p.schema(p.Type), p.Doc)
		if p.Default != nil {
			property["default"] = p.Default
		}
		properties[p.Name] = property
		if p.Required {
			required = append(required, p.Name)
		}
	}
	return described(closed(properties, required...), k.Doc)
}

// limitKeywords has JSON Schema's word for each limit's tag.
var limitKeywords = map[string]string{
	"min": "minimum", "max": "maximum", "above": "exclusiveMinimum", "below": "exclusiveMaximum",
}

func (p *Param) numberSchema(typeName string) object {
	number := ofType(typeName)
	for _, limit := range p.Limits {
		number[limitKeywords[limit.Tag]] = limit.Value
	}
	return anyOf(number, ref("axis"))
}

func (p *Param) schema(t reflect.Type) object {
	list := func(of reflect.Type) object { return listOf(p.schema(of)) }
	switch ShapeOf(t) {
	case Optional:
		return p.schema(t.Elem())
	case List:
		return anyOf(list(t.Elem()), p.schema(t.Elem()))
	case OneOrList:
		return anyOf(p.schema(t.Field(0).Type), list(t.Field(1).Type.Elem()))
	case Mapping:
		mapping := mappingTo(p.schema(element(t)))
		if ShapeOf(element(t)) == StageName {
			return anyOf(mapping, list(element(t)), p.schema(element(t)))
		}
		return anyOf(mapping, ref("axis"))
	case Anything:
		return object{}
	case Boolean:
		return anyOf(ofType("boolean"), ref("axis"))
	case Integer:
		return p.numberSchema("integer")
	case Number:
		return p.numberSchema("number")
	case Text:
		if p.Enum != nil {
			return anyOf(object{"enum": p.Enum}, ref("axis"))
		}
		return object{"type": []string{"string", "number", "boolean"}}
	}
	return ofType("string")
}
