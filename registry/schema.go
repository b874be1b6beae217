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

func closed(properties object, required ...string) object {
	return object{"type": "object", "properties": properties, "required": append([]string{}, required...), "additionalProperties": false}
}

// SchemaTitle tells our schema from another's.
const SchemaTitle = "boundlab experiment"

// Schema returns the JSON Schema of a spec, for editors.
func (r Registry) Schema() []byte {
	numbers := func(least, most int) object {
		return object{"type": "array", "items": object{"type": "number"}, "minItems": least, "maxItems": most}
	}
	definitions := object{
		"axis": object{"type": "string", "pattern": `^\$\{?[A-Za-z_]`, "description": "The value of a sweep axis."},
		"values": object{"anyOf": []any{
			object{"type": []string{"array", "number", "string", "boolean"}},
			closed(object{"range": described(object{"anyOf": []any{object{"type": "integer"}, numbers(2, 3)}}, "n for 0 to n − 1, or [from, to, step] with to left out.")}, "range"),
			closed(object{"linspace": described(numbers(3, 3), "[first, last, count], evenly spaced.")}, "linspace"),
			closed(object{"logspace": described(numbers(3, 3), "[first, last, count], in equal ratios.")}, "logspace"),
		}},
	}
	top := object{
		"version":     described(object{"const": 1}, "The version of the spec language."),
		"name":        described(object{"type": "string"}, "Names the output folder and the lock file. Default: the file's name."),
		"description": described(object{"type": "string"}, "What the experiment asks. The report shows it."),
		"sweep":       described(object{"type": "object", "additionalProperties": ref("values")}, "Axes and their values. A key such as `a, b` pairs two axes."),
		"exclude":     described(object{"type": "array", "items": object{"type": "object"}}, "Combinations of axis values to leave out."),
	}
	for _, section := range Sections {
		var choices, cases []any
		for _, kind := range r.In(section) {
			name := string(section) + "." + kind.Name
			definitions[name] = kind.schema()
			choices = append(choices, object{"const": kind.Name, "description": kind.Doc})
			cases = append(cases, object{"if": object{"properties": object{"use": object{"const": kind.Name}}, "required": []string{"use"}}, "then": ref(name)})
		}
		stage := object{"type": "object", "required": []string{"use"}}
		if len(cases) > 0 {
			stage["properties"], stage["allOf"] = object{"use": described(object{"oneOf": choices}, "The kind of stage.")}, cases
		}
		top[string(section)] = described(object{"type": "object", "additionalProperties": stage}, "The "+string(section)+", each under a name that is unique in the file.")
	}
	schema := closed(top, "version")
	schema["$schema"], schema["title"], schema["definitions"] = "http://json-schema.org/draft-07/schema#", SchemaTitle, definitions
	text, _ := json.MarshalIndent(schema, "", " ")
	return append(text, '\n')
}

func (k *Kind) schema() object {
	properties, required := object{"use": object{"const": k.Name, "description": k.Doc}}, []string{"use"}
	for _, p := range k.Params {
		property := described(p.schema(p.Type), p.Doc)
		if properties[p.Name] = property; p.Default != nil {
			property["default"] = p.Default
		}
		if p.Required {
			required = append(required, p.Name)
		}
	}
	return described(closed(properties, required...), k.Doc)
}

func (p *Param) schema(t reflect.Type) object {
	anyOf := func(choices ...any) object { return object{"anyOf": choices} }
	list := func(of reflect.Type) object { return object{"type": "array", "items": p.schema(of)} }
	switch shape := ShapeOf(t); shape {
	case Optional:
		return p.schema(t.Elem())
	case List:
		return anyOf(list(t.Elem()), p.schema(t.Elem()))
	case OneOrList:
		return anyOf(p.schema(t.Field(0).Type), list(t.Field(1).Type.Elem()))
	case Mapping:
		mapping := object{"type": "object", "additionalProperties": p.schema(element(t))}
		if ShapeOf(element(t)) == StageName {
			return anyOf(mapping, list(element(t)), p.schema(element(t)))
		}
		return anyOf(mapping, ref("axis"))
	case Anything:
		return object{}
	case Boolean:
		return anyOf(object{"type": "boolean"}, ref("axis"))
	case Integer, Number:
		number := object{"type": map[Shape]string{Integer: "integer", Number: "number"}[shape]}
		for _, limit := range p.Limits {
			number[map[string]string{"min": "minimum", "max": "maximum", "above": "exclusiveMinimum", "below": "exclusiveMaximum"}[limit.Tag]] = limit.Value
		}
		return anyOf(number, ref("axis"))
	case Text:
		if p.Enum != nil {
			return anyOf(object{"enum": p.Enum}, ref("axis"))
		}
		return object{"type": []string{"string", "number", "boolean"}}
	}
	return object{"type": "string"}
}
