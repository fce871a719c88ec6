package step

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"millrace/app/adapter/secret"
	"millrace/app/core/run"
	"millrace/app/core/value"
)

// In a case that was saved from a run, a mocked step gets a stand-in for each secret and sensitive value.
// It sees nothing real, so nothing is masked, and all that a template makes of one can be compared.

// StandInPrefix begins each such stand-in. Stored cases hold them, so they never change.
const StandInPrefix = "[secret:"

// StandIn is the text that takes the place of one secret value.
func StandIn(name string) string { return StandInPrefix + name + "]" }

// performWithStandIns reports false if the step's templates don't work on stand-ins.
func (m Mocker) performWithStandIns(ctx context.Context, outcome mockOutcome) (run.Trace, run.Outcome, bool) {
	whole, shaped := value.NewObject(), value.NewObject()
	for _, name := range m.Step.Reads.Secrets {
		whole.Set(name, StandIn(name))
		shaped.Set(name, m.shapedStandIn(name))
	}
	for _, secrets := range []*value.Object{whole, shaped} {
		x := m.executionWith(secrets)
		result, err := x.guarded(ctx, func(context.Context, *execution) (run.Outcome, error) {
			if err := x.fillIn(); err != nil {
				return nil, err
			}
			return outcome(x)
		})
		if err != nil {
			continue
		}
		trace := run.Trace{}
		if x.rendered.Len() > 0 {
			trace.Input = value.Encode(x.rendered)
		}
		for _, note := range x.scope.Notes {
			trace.Notes = append(trace.Notes, x.message(note))
		}
		return trace, result, true
	}
	return run.Trace{}, nil, false
}

// executionWith has the given secrets, and no sensitive value that is real. Those in mocks are stand-ins already.
func (m Mocker) executionWith(secrets *value.Object) *execution {
	a := m.Attempt
	a.Data.Secrets = secrets
	x := &execution{Attempt: a, renderer: newRenderer(a.Step, a.hidden(masked))}
	if a.Step.CalledAsTool() != "" { // A child run is given masks.
		return x
	}
	a.Data.Steps = slices.Clone(a.Data.Steps)
	for i, r := range a.Data.Steps {
		if !m.Recorded.Step(r.Step).Type.Pure {
			continue
		}
		for _, path := range secret.SealedPaths(r.Output) {
			a.Data.Steps[i].Output = value.Replace(a.Data.Steps[i].Output, path, m.digestStandIn)
		}
	}
	x.outward = a.hidden(maskIfSealed).scope().Roots
	return x
}

// maskIfSealed hides what a live step has fetched.
func maskIfSealed(v any) any {
	if text, _ := v.(string); secret.IsSealed(text) {
		return secret.Mask
	}
	return v
}

// digestStandIn is for a sensitive value that a transform has computed, which it did from the case's own data.
func (m Mocker) digestStandIn(sealed any) any {
	return m.standInsFor(m.Vault.Open(sealed), "", func(_ string, leaf any) string {
		return fmt.Sprintf("%.4x", sha256.Sum256([]byte(value.Encode(leaf))))
	})
}

// shapedStandIn is for a template that reads a secret as JSON.
func (m Mocker) shapedStandIn(name string) string {
	parsed, err := value.Parse([]byte(m.Data.Secrets.Text(name)))
	if err != nil {
		return StandIn(name)
	}
	return value.Text(m.standInsFor(parsed, name, func(path string, _ any) string { return path }))
}

// standInsFor has the shape of v, with a stand-in for each single value.
// A key may be a secret too, so it keeps only those that the step spells out. One more member stands for the rest.
func (m Mocker) standInsFor(v any, path string, name func(path string, leaf any) string) any {
	switch v := v.(type) {
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = m.standInsFor(item, path+"."+strconv.Itoa(i), name)
		}
		return list
	case *value.Object:
		object, written := value.NewObject(), string(value.Encode(m.Step.Block))
		for key, member := range v.All() {
			if strings.Contains(written, key) {
				object.Set(key, m.standInsFor(member, path+"."+key, name))
			}
		}
		if object.Len() < v.Len() {
			object.Set("…", StandIn(name(path, v)))
		}
		return object
	default:
		return StandIn(name(path, v))
	}
}
