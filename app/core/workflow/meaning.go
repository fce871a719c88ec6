package workflow

import (
	"cmp"
	"slices"

	"millrace/app/core/field"
	"millrace/app/core/value"
)

// CanRetry reports whether any failure of the step could lead to another attempt.
func (s *Step) CanRetry() bool {
	if s.Type == Subworkflow {
		return s.Retry.Own
	}
	return s.Type.Queue != QuickQueue
}

// Meaning is all that decides how a workflow behaves, with defaults filled in and
// steps by id. Two specs that only spell things differently have the same.
func (d *Definition) Meaning() *value.Object {
	settings := field.WithDefaults(settingsFields, d.Spec.Object("settings")).Without("retry")
	settings.Set("timeoutSeconds", d.Timeout.String())
	inputs, steps, triggers := []any{}, value.NewObject(), value.NewObject("manual", d.Triggers.Manual)
	for _, in := range d.Inputs {
		inputs = append(inputs, []any{in.Name, in.Label, in.Type, in.Description, in.Required, in.Default, value.List(in.Options), value.List(in.From)})
	}
	for kind := range d.Spec.Object("triggers").Without("manual").All() {
		if trigger := d.Spec.Object("triggers").Object(kind); trigger.Bool("enabled") {
			triggers.Set(kind, sorted(field.WithDefaults(TriggerFields(kind), trigger)))
		}
	}
	entries := d.Entries()
	for _, s := range d.Steps {
		steps.Set(s.ID, s.meaning(slices.Contains(entries, s)))
	}
	return value.NewObject("inputs", inputs, "variables", d.Spec.Object("variables"), "triggers", triggers,
		"settings", settings, "workspace", []any{d.Workspace != nil, d.Spec.Object("workspace")}, "result", d.Spec.Get("result"), "saveState", d.Spec.Get("saveState"), "steps", steps)
}

func (s *Step) meaning(starts bool) *value.Object {
	block := sorted(s.Block)
	if s.Inline != nil {
		block.Set("inline", s.Inline.Meaning())
	}
	m := value.NewObject("type", s.Type.Name, "name", s.Name, s.Type.Name, block, "if", s.Spec.Get("if"), "elseOf", s.ElseOf,
		"foreach", s.Spec.Get("foreach"), "concurrency", value.Int(s.Concurrency), "timeoutSeconds", s.Timeout.String(), "continueOnError", s.ContinueOnError,
		"maxFailures", s.Spec.Get("maxFailures"), "sensitive", s.Spec.Get("sensitive"))
	if starts || len(s.Needs) > 0 || s.ElseOf != "" {
		m.Set("starts", starts)
	}
	if s.Loop != nil {
		m.Set("loop", []any{s.Spec.Object("loop").Get("until"), s.Spec.Object("loop").Get("collect"), value.Int(s.Loop.MaxRounds), s.Loop.Delay.String()})
	}
	for _, r := range s.Routes {
		m.Set(string(r.Port), append(m.List(string(r.Port)), []any{r.Case, value.List(r.To)}))
	}
	needs := slices.SortedFunc(slices.Values(s.Needs), func(a, b Need) int { return cmp.Or(cmp.Compare(a.Step, b.Step), cmp.Compare(a.Branch, b.Branch)) })
	for _, need := range slices.Compact(needs) {
		m.Set("needs", append(m.List("needs"), []any{need.Step, need.Branch}))
	}
	if s.RunWhen == Always || len(m.List("needs")) > 1 {
		m.Set("runWhen", string(s.RunWhen))
	}
	if r := s.Retry; s.CanRetry() {
		waits := []any{value.Int(r.MaxAttempts), r.RetryAfterInterrupt, s.Type == Tool && r.Own && r.MaxAttempts > 1}
		for attempt := 1; attempt < r.MaxAttempts; attempt++ {
			waits = append(waits, r.Backoff(attempt).String())
		}
		m.Set("retry", waits)
	}
	return m
}

// sorted makes the order of a block's fields no matter. That of the data inside them does matter.
func sorted(o *value.Object) *value.Object {
	ordered := value.NewObject()
	for _, key := range slices.Sorted(slices.Values(o.Keys())) {
		ordered.Set(key, o.Get(key))
	}
	return ordered
}
