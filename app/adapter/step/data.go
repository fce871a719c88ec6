package step

import (
	"time"

	"millrace/app/core/run"
	"millrace/app/core/template"
	"millrace/app/core/value"
)

// Data is the part of a run that a step's templates can see.
type Data struct {
	RunID, Workflow, URL    string
	Now                     time.Time
	Inputs, Trigger, State  any
	Variables, Secrets, Env *value.Object
	// Request is the method, the query and the headers of a webhook's delivery. It may be nil.
	Request *value.Object
	// Callbacks has the address of each wait step, by its id.
	Callbacks *value.Object
	// Part says which item and round is being worked.
	run.Part
	// Item is the value of that item.
	Item any
	// Last is the output of the round before. Output is that of this round, for until and collect.
	Last, Output any
	// Steps holds the latest visit of each step that the templates name.
	Steps []Record
}

// Record is how a step's visit ended.
type Record struct {
	Step   string
	Status run.Status
	Output any
	// Stored is set in place of Output if that is too large to load.
	Stored *template.StoredList
	Error  string
	// FailedItems is nil for a step that has no foreach.
	FailedItems *int
	// Sealed lists the encrypted sensitive values among the Stored items.
	Sealed []any
	// SensitivePaths lists where Output has sensitive values.
	SensitivePaths [][]string
}

// scope returns a new scope in which templates see the data.
func (d Data) scope() *template.Scope {
	steps := value.NewObject()
	for _, r := range d.Steps {
		steps.Set(r.Step, r.templateValue())
	}
	thisRun := value.NewObject(
		"id", d.RunID,
		"workflowId", d.RunID,
		"workflow", d.Workflow,
		"url", d.URL,
		"callbacks", d.Callbacks.Without(),
	)
	roots := value.NewObject(
		"inputs", d.Inputs,
		"input", d.Inputs,
		"steps", steps,
		"tasks", steps,
		"vars", d.Variables,
		template.SecretRoot, d.Secrets,
		"env", d.Env,
		"trigger", d.trigger(),
		"request", d.Request.Without(),
		"now", d.Now.UTC().Format(time.RFC3339),
		"run", thisRun,
		"state", orEmptyObject(d.State),
	)
	if d.Part.Item > 0 {
		roots.Set("item", d.Item)
		roots.Set("index", value.Int(d.Part.Item-1))
	}
	if d.Round > 0 {
		roots.Set("round", value.Int(d.Round))
		roots.Set("output", d.Output)
	}
	if d.Round > 1 {
		roots.Set("last", d.Last)
	}
	return &template.Scope{Roots: roots, MayLack: func(path []string) bool { return mayBeMissing(steps, path) }}
}

// templateValue returns what a template sees as steps.<id>.
func (r Record) templateValue() *value.Object {
	object := value.NewObject("status", string(r.Status))
	if r.Stored != nil {
		object.Set("output", r.Stored)
	} else if r.Output != nil || r.Status == run.Completed {
		object.Set("output", r.Output)
	}
	if r.FailedItems != nil {
		object.Set("failedItems", value.Int(*r.FailedItems))
	}
	if r.Error != "" {
		object.Set("error", r.Error)
	}
	return object
}

// trigger is null only if that was the body of a request. A run without a payload has an empty object.
func (d Data) trigger() any {
	if d.Request != nil {
		return d.Trigger
	}
	return orEmptyObject(d.Trigger)
}

func orEmptyObject(v any) any {
	if v == nil {
		return value.NewObject()
	}
	return v
}

// mayBeMissing reports whether it is normal for a path to have no value. That is so for an input that wasn't
// given, a variable that isn't in the environment, state that was never saved, last in the first round, and
// anything in a step that hasn't completed.
func mayBeMissing(steps *value.Object, path []string) bool {
	switch path[0] {
	case "inputs", "input", "env", "state":
		return len(path) == 2
	case "steps", "tasks":
		return steps.Object(path[1]).Text("status") != string(run.Completed)
	default:
		return len(path) == 1
	}
}
