package evaluation

import (
	"fmt"
	"slices"
	"strings"

	"millrace/app/adapter/callback"
	"millrace/app/adapter/secret"
	"millrace/app/adapter/step"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/template"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/testrun"
)

// Gap is something that some cases don't compare with what a real run sends.
type Gap struct {
	// Where is a step's path, followed by a field's if the gap is only in that. It is empty for a gap in every step.
	Where string
	// What describes what is not compared.
	What string
	// Cases names the cases that have the gap.
	Cases []string
}

// Gaps lists the gaps of an evaluation's cases. def is its workflow, or nil if that doesn't exist.
func Gaps(e *resource.Evaluation, def *workflow.Definition) []Gap {
	var all []Gap
	index := map[[2]string]int{}
	for _, c := range e.Cases {
		findGaps(c, def, func(where, what string) {
			key := [2]string{where, what}
			i, known := index[key]
			if !known {
				i = len(all)
				index[key] = i
				all = append(all, Gap{Where: where, What: what})
			}
			if !slices.Contains(all[i].Cases, c.Name) {
				all[i].Cases = append(all[i].Cases, c.Name)
			}
		})
	}
	return all
}

// addGap reports one gap of a case.
type addGap func(where, what string)

func findGaps(c *resource.Case, def *workflow.Definition, add addGap) {
	if c.Recording != nil {
		findRecordingGaps(def, add)
	}
	for _, path := range c.MockedSteps() {
		s := stepAt(def, path)
		if s != nil && !sends(s) {
			continue
		}
		calls, isList := c.Sent.Get(path).([]any)
		switch {
		case isList:
			findMasked(calls, path, add)
			findInTemplates(c, s, path, add)
		case c.Sent.Has(path):
			compared := problem.Names(c.Sent.Object(path).Keys())
			add(path, fmt.Sprintf("All that it sends besides %s, unless an expectation reads it.", compared))
		default:
			add(path, "All that it sends, unless an expectation reads it.")
		}
	}
}

// findRecordingGaps adds what no captured case can see, because it plays one run with mocks.
func findRecordingGaps(def *workflow.Definition, add addGap) {
	add("", "The run's id and link, callback addresses and the time differ between runs, so fixed stand-ins take their place.")
	add("", "How it waits, retries and judges an answer: timeoutSeconds, retry with its maximumAttempts, "+
		"expectStatus, expectExit, concurrency and a loop's delaySeconds. "+
		"Also its sensitive paths, and a delay or a rule for failures that is added.")
	add("", "What its condition or loop would decide for other data, and what it would send on a path that the run did not take.")
	add("", "The inside of a credential, Model, agent, tool or saved workflow that it names. Only the name is compared.")
	add("settings", "The workflow's limits, default retry policy, budget and error workflow.")
	add("triggers", "How runs start.")
	if def == nil {
		return
	}
	if len(def.Inputs) > 0 {
		add("inputs", "Their defaults and rules, since the case has the values of its run.")
	}
	if def.Workspace != nil {
		add("workspace", "Its runner and ttlSeconds.")
	}
}

// stepAt returns the step at a path, or nil if that is neither in def nor in one of its inline workflows.
func stepAt(def *workflow.Definition, path string) *workflow.Step {
	var s *workflow.Step
	for id := range strings.SplitSeq(path, "/") {
		if def == nil {
			return nil
		}
		s = def.Step(id)
		if s == nil {
			return nil
		}
		def = s.Inline
	}
	return s
}

const secretValue = "The value of the secret or sensitive output in it."

// maskedParts says what each mask stands for. The rest of a text that holds one is compared.
var maskedParts = []struct{ mask, what string }{
	{mask: testrun.StandInRunID, what: "The run's id in it."},
	{mask: callback.Prefix + "/stand-in", what: "The callback address in it."},
	{mask: step.StandInPrefix, what: secretValue},
	{mask: template.Percent(step.StandInPrefix), what: secretValue},
	{mask: secret.Mask, what: "All that is shown as " + secret.Mask + " in it, which may be the whole of a placeholder."},
}

// findMasked adds a gap for each mask in a value. It treats all the items of a list as one place.
func findMasked(v any, where string, add addGap) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			findMasked(item, where, add)
		}
	case *value.Object:
		for key, member := range v.All() {
			findMasked(member, where+"."+key, add)
		}
	case string:
		for _, part := range maskedParts {
			if strings.Contains(v, part.mask) {
				add(where, part.what)
			}
		}
	}
}

// findInTemplates adds a gap for each time and secret that a step's templates read. A template can write those in
// any form, so they can't be found in what was sent.
func findInTemplates(c *resource.Case, s *workflow.Step, path string, add addGap) {
	if c.Recording == nil || s == nil {
		return
	}
	for _, f := range s.Type.Fields {
		if s.Templates[f.Name] == nil {
			continue
		}
		for _, ref := range s.Templates[f.Name].Refs {
			fieldStart := max(slices.Index(ref.At, f.Name), 0)
			place := path + "." + ref.At[fieldStart:].String()
			switch ref.Path[0] {
			case "now":
				add(place, "The time in it, which is always that of the saved run.")
			case template.SecretRoot:
				add(place, secretValue)
			}
		}
	}
}
