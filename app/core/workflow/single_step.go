package workflow

import (
	"slices"
	"strings"

	"millrace/app/core/value"
)

// SingleStepSpec returns a spec for testing one step by itself. The steps that it reads, and the given others, come
// before it as stand-ins. Each stand-in is skipped, unless the engine has an earlier run's outcome for it.
func (d *Definition) SingleStepSpec(s *Step, others []string) *value.Object {
	wanted := slices.Concat(others, s.StepsRead(), s.Reads.Callbacks)
	steps := []any{}
	needs := []any{}
	for _, other := range d.Steps {
		if other != s && slices.Contains(wanted, other.ID) {
			steps = append(steps, other.standIn())
			needs = append(needs, other.ID)
		}
	}

	tested := s.Spec.Without("elseOf", "position", "continueOnError", "maxFailures").
		Without(string(Next), string(IfTrue), string(IfFalse), string(OnCase), string(OnError))
	tested.Set("needs", needs)
	tested.Set("runWhen", string(Always))
	if s.Type.HasCases {
		tested.Set(s.Type.Name, s.blockWithCases())
	}

	settings := d.Spec.Object("settings")
	spec := d.Spec.Without("start", "result", "saveState", "triggers")
	spec.Set("settings", value.NewObject(
		"retry", settings.Get("retry"),
		"budget", settings.Get("budget"),
		"maxSteps", value.Int(MaxDeclaredSteps),
	))
	spec.Set("steps", append(steps, tested))
	return spec
}

// standIn returns the spec of a step that does nothing in place of s. It keeps what another step's templates may
// depend on: the address of a callback, and which parts of the output are sensitive.
func (s *Step) standIn() *value.Object {
	spec := value.NewObject("id", s.ID, "type", Wait.Name, "name", s.Name, "if", false, "continueOnError", true)
	if !s.Type.WaitsForCallback {
		spec.Set("type", Transform.Name)
		spec.Set(Transform.Name, value.NewObject("value", nil))
	}
	for _, path := range s.SensitivePaths() {
		spec.Set("sensitive", append(spec.List("sensitive"), strings.Join(path, ".")))
	}
	return spec
}
