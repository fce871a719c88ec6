package workflow

import (
	"slices"
	"strings"

	"millrace/app/core/value"
)

// Alone is a spec that tests one step. Before it stand the steps that it reads and the given
// others, each skipped unless the engine has an earlier run's outcome to put in its place.
func (d *Definition) Alone(s *Step, others []string) *value.Object {
	wanted := slices.Concat(others, s.StepsRead(), s.Reads.Callbacks)
	steps, needs := []any{}, []any{}
	for _, other := range d.Steps {
		if other != s && slices.Contains(wanted, other.ID) {
			needs, steps = append(needs, other.ID), append(steps, other.standIn())
		}
	}
	tested := s.Spec.Without("elseOf", "position", "continueOnError", "maxFailures", string(Next), string(IfTrue), string(IfFalse), string(OnCase), string(OnError))
	tested.Set("needs", needs)
	tested.Set("runWhen", string(Always))
	if s.Type == Switch {
		tested.Set(Switch.Name, value.NewObject("value", s.Block.Get("value"), "cases", value.List(s.Cases())))
	}
	spec, settings := d.Spec.Without("start", "result", "saveState", "triggers"), d.Spec.Object("settings")
	spec.Set("settings", value.NewObject("retry", settings.Get("retry"), "budget", settings.Get("budget"), "maxSteps", value.Int(MaxDeclaredSteps)))
	spec.Set("steps", append(steps, tested))
	return spec
}

// standIn keeps what another step's templates may count on: a callback's address, and where the secrets are.
func (s *Step) standIn() *value.Object {
	spec := value.NewObject("id", s.ID, "type", Wait.Name, "name", s.Name, "if", false, "continueOnError", true)
	if s.Type != Wait {
		spec.Set("type", Transform.Name)
		spec.Set(Transform.Name, value.NewObject("value", nil))
	}
	for _, path := range s.Hidden() {
		spec.Set("sensitive", append(spec.List("sensitive"), strings.Join(path, ".")))
	}
	return spec
}

// StepsRead lists the steps whose outcomes any of the step's templates name.
func (s *Step) StepsRead() []string {
	ids := slices.Concat(s.PlanReads.Steps, s.Reads.Steps)
	if s.Loop != nil {
		ids = append(ids, s.Loop.Reads.Steps...)
	}
	return distinct(ids)
}
