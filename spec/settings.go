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
		for axis, values := range sweep.entries {
			settings["sweep."+axis.text] = values.String()
		}
	}
	if exclude := e.root.get("exclude"); exclude != nil && !exclude.null() {
		settings["exclude"] = exclude.String()
	}
	for _, stage := range e.Stages {
		prefix := string(stage.Kind.Section) + "." + stage.Name + "."
		settings[prefix+"use"] = stage.Kind.Name
		for i, p := range stage.Kind.Params {
			if value, isSet := stage.setting(&p, stage.values[i]); isSet {
				settings[prefix+p.Name] = value
			}
		}
	}
	return settings
}

// setting returns one parameter's entry in Settings, if it has one. Written is nil if the spec leaves it out.
func (s *Stage) setting(p *registry.Param, written *node) (value string, isSet bool) {
	if p.Holds(registry.Path) {
		return "", false
	}
	if written != nil && keepsWrittenForm(p, written) {
		return strings.ReplaceAll(written.String(), `"`, ""), true
	}
	decoded := asJSON(p, s.Job(0).Params)
	isDefault := decoded == asJSON(p, s.Kind.NewParams()) || decoded == string(p.Default)
	return strings.Trim(decoded, `"`), !isDefault
}

// keepsWrittenForm reports whether the first job's decoded value would not show what the spec says.
func keepsWrittenForm(p *registry.Param, written *node) bool {
	freeForm := p.Holds(registry.Anything) || registry.ShapeOf(p.Type) == registry.Mapping
	swept := reference.MatchString(written.String())
	return freeForm || swept || p.NamesStages()
}

func asJSON(p *registry.Param, params any) string {
	text, _ := json.Marshal(p.Field(params).Interface()) // A spec holds only what JSON can.
	return string(text)
}
