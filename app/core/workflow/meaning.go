package workflow

import (
	"cmp"
	"slices"

	"millrace/app/core/field"
	"millrace/app/core/value"
)

// Meaning returns all that decides how a workflow behaves, with defaults filled in and steps keyed by id.
// It is only for comparing: two specs that merely spell things differently have the same Meaning.
func (d *Definition) Meaning() *value.Object {
	settings := field.WithDefaults(settingsFields, d.Spec.Object("settings")).Without("retry")
	settings.Set("timeoutSeconds", d.Timeout.String())

	inputs := []any{}
	for _, in := range d.Inputs {
		inputs = append(inputs, []any{
			in.Name, in.Label, in.Type, in.Description, in.Required, in.Default, value.List(in.Options), value.List(in.From),
		})
	}

	steps := value.NewObject()
	entries := d.Entries()
	for _, s := range d.Steps {
		steps.Set(s.ID, s.meaning(slices.Contains(entries, s)))
	}

	return value.NewObject(
		"inputs", inputs,
		"variables", d.Spec.Object("variables"),
		"triggers", d.triggersMeaning(),
		"settings", settings,
		"workspace", []any{d.Workspace != nil, d.Spec.Object("workspace")},
		"result", d.Spec.Get("result"),
		"saveState", d.Spec.Get("saveState"),
		"steps", steps,
	)
}

// triggersMeaning leaves out the triggers that are switched off.
func (d *Definition) triggersMeaning() *value.Object {
	meaning := value.NewObject(ManualTrigger.Name, d.Triggers.Manual())
	specs := d.Spec.Object("triggers").Without(ManualTrigger.Name)
	for name := range specs.All() {
		if spec := specs.Object(name); spec.Bool("enabled") {
			meaning.Set(name, withSortedKeys(field.WithDefaults(FindTriggerType(name).Fields, spec)))
		}
	}
	return meaning
}

func (s *Step) meaning(isEntry bool) *value.Object {
	block := withSortedKeys(s.Block)
	if s.Inline != nil {
		block.Set("inline", s.Inline.Meaning())
	}
	m := value.NewObject(
		"type", s.Type.Name,
		"name", s.Name,
		s.Type.Name, block,
		"if", s.Spec.Get("if"),
		"elseOf", s.ElseOf,
		"foreach", s.Spec.Get("foreach"),
		"concurrency", value.Int(s.Concurrency),
		"timeoutSeconds", s.Timeout.String(),
		"continueOnError", s.ContinueOnError,
		"maxFailures", s.Spec.Get("maxFailures"),
		"sensitive", s.Spec.Get("sensitive"),
	)
	if isEntry || len(s.Needs) > 0 || s.ElseOf != "" {
		m.Set("starts", isEntry)
	}
	if s.Loop != nil {
		loop := s.Spec.Object("loop")
		m.Set("loop", []any{loop.Get("until"), loop.Get("collect"), value.Int(s.Loop.MaxRounds), s.Loop.Delay.String()})
	}
	for _, r := range s.Routes {
		port := string(r.Port)
		m.Set(port, append(m.List(port), []any{r.Case, value.List(r.To)}))
	}
	needs := slices.Compact(slices.SortedFunc(slices.Values(s.Needs), compareNeeds))
	for _, need := range needs {
		m.Set("needs", append(m.List("needs"), []any{need.Step, need.Branch}))
	}
	if s.RunWhen == Always || len(needs) > 1 {
		m.Set("runWhen", string(s.RunWhen))
	}
	if s.CanRetry() {
		m.Set("retry", s.retryMeaning())
	}
	return m
}

// retryMeaning lists the waits themselves, since different intervals and coefficients can give the same ones.
func (s *Step) retryMeaning() []any {
	r := s.Retry
	// For such a type, the same numbers retry more kinds of failure if they are the step's own.
	retriesMore := s.Type.Retryable && s.Type.OptInRetry && r.Own && r.MaxAttempts > 1
	meaning := []any{value.Int(r.MaxAttempts), r.RetryAfterInterrupt, retriesMore}
	for attempt := 1; attempt < r.MaxAttempts; attempt++ {
		meaning = append(meaning, r.Backoff(attempt).String())
	}
	return meaning
}

func compareNeeds(a, b Need) int {
	return cmp.Or(cmp.Compare(a.Step, b.Step), cmp.Compare(a.Branch, b.Branch))
}

// withSortedKeys sorts only the top level. The order of a block's fields doesn't matter, but that of the data in them does.
func withSortedKeys(o *value.Object) *value.Object {
	sorted := value.NewObject()
	for _, key := range slices.Sorted(slices.Values(o.Keys())) {
		sorted.Set(key, o.Get(key))
	}
	return sorted
}
