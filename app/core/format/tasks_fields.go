package format

import (
	"time"

	"millrace/app/core/field"
	"millrace/app/core/resource"
	"millrace/app/core/workflow"
)

const (
	tasksVersionPrefix = "agent-workflow/"
	tasksVersion       = tasksVersionPrefix + "v1"
	maxDelayMs         = float64(workflow.MaxWait / time.Millisecond)
	maxTimeoutMs       = float64(workflow.MaxTimeout / time.Millisecond)
)

// tasksFields declares the top of a tasks file, and a workflow that is written inside a task.
var tasksFields = []field.Field{
	{Name: "version", Kind: field.Choice, Options: []string{tasksVersion}},
	{Name: "title", Pattern: resource.Printable},
	{Name: "description"},
	{
		Name: "inputs", Kind: field.Map, Item: anyItem,
		Help: "By name, a default value or {type, description, default, required}.",
	},
	{
		Name: "tasks", Kind: field.Map, Required: true, Item: objectOf(taskFields),
		Help: "Give the tasks, each under its id.",
	},
}

// taskFields declares one task.
var taskFields = []field.Field{
	{Name: "title", Help: "What pages call the task."},
	{Name: "description", Help: "Ignored."},
	{
		Name: "needs", Kind: field.List, Item: &field.Field{}, Single: true,
		Help: "The tasks to wait for; by default, the one above.",
	},
	{Name: "run_when", Kind: field.Choice, Options: []string{"all", "any", "always"}},
	{Name: "if", Kind: field.Any},
	{Name: "else_of"},
	{Name: "foreach", Kind: field.Any},
	{Name: "concurrency", Kind: field.Integer, Min: 1, Max: 1000},
	{Name: "loop", Kind: field.Object, Fields: []field.Field{
		{Name: "until", Kind: field.Any},
		{Name: "maxRounds", Kind: field.Integer, Min: 1, Max: workflow.MaxRounds},
		{Name: "delayMs", Kind: field.Number, Max: maxDelayMs},
	}},
	{Name: "retries", Kind: field.Any, Help: "How often to try again, or {maxAttempts, delayMs}."},
	{Name: "required", Kind: field.Bool, Help: "With false, the run goes on when this task fails."},
	{Name: "timeoutMs", Kind: field.Number, Min: 1, Max: maxTimeoutMs},

	// The rest say what the task does. taskKinds has the ones that go together.
	{Name: "command"},
	{Name: "run"},
	{Name: "prompt"},
	{Name: "agent"},
	{Name: "message"},
	{Name: "provider"},
	{Name: "model"},
	{Name: "output_schema", Kind: field.Map, Item: anyItem},
	{Name: "tool"},
	{Name: "params", Kind: field.Map, Item: anyItem},
	{Name: "uses", Kind: field.Choice, Options: []string{"transform", "workflow"}},
	{Name: "value", Kind: field.Any},
	{Name: "workflowId"},
	{Name: "workflow", Kind: field.Any},
	{Name: "inputs", Kind: field.Map, Item: anyItem},
}

// retriesFields declares a task's retries when they are written as an object.
var retriesFields = []field.Field{
	{
		Name: "maxAttempts", Kind: field.Integer, Required: true, Min: 1, Max: 1000,
		Help: "Say how many attempts to make, the first included.",
	},
	{Name: "delayMs", Kind: field.Number, Max: maxDelayMs},
}
