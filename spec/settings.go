package spec

import (
	"encoding/json"
	"strings"

	"github.com/boundlab/boundlab/registry"
)

// Settings maps each "section.stage.parameter" that is not at its default, and each "sweep.axis", to its value.
// Spellings of one value give one text. Paths are left out, since only their files' content matters.
func (e *Experiment) Settings() map[string]string {
	settings := map[string]string{}
	if sweep := e.root.get("sweep"); sweep != nil {
		for i, key := range sweep.keys {
			settings["sweep."+key.text] = sweep.items[i].String()
		}
	}
	if exclude := e.root.get("exclude"); exclude != nil && !exclude.null() {
		settings["exclude"] = exclude.String()
	}
	for _, stage := range e.Stages {
		prefix, defaults := string(stage.Kind.Section)+"."+stage.Name+".", stage.Kind.NewParams()
		settings[prefix+"use"] = stage.Kind.Name
		for i, p := range stage.Kind.Params {
			written, decoded := stage.values[i], p.Field(stage.Jobs[0].Params)
			value, _ := json.Marshal(decoded.Interface())
			switch usual, _ := json.Marshal(p.Field(defaults).Interface()); {
			case p.Holds(registry.Path):
			case written != nil && (p.NamesStages() || p.Holds(registry.Anything) || registry.ShapeOf(p.Type) == registry.Mapping || written.swept()):
				settings[prefix+p.Name] = written.plain()
			case string(value) != string(usual) && string(value) != string(p.Default):
				settings[prefix+p.Name] = strings.Trim(string(value), `"`)
			}
		}
	}
	return settings
}

func (n *node) swept() bool { return reference.MatchString(n.String()) }

func (n *node) plain() string { return strings.ReplaceAll(n.String(), `"`, "") }
