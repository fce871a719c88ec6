// Package tool finds and calls what agents and tool steps use: the tools of MCP
// servers, the web, and workflows. A workflow is only described here; the engine runs it.
package tool

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"millrace/app/adapter/outbound"
	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// Tool is one that can be called.
type Tool struct {
	// ID is server/name.
	ID, Description string
	// Parameters is the JSON Schema of its arguments.
	Parameters *value.Object
	// Acts is set if a call may change something outside, and Confirm if its server wants each call approved.
	Acts, Confirm bool
	// Once is set if a call that a crash has cut off must not be made again.
	Once bool
	// Check says what is wrong with some arguments, before anyone is asked to approve them.
	Check func(arguments *value.Object) error
	// Call is nil for a workflow.
	Call     func(ctx context.Context, arguments *value.Object) (any, error)
	Workflow string
}

// Failure is a tool's own report that it failed.
type Failure string

func (f Failure) Error() string { return string(f) }

// Box holds the connections of one job. It is safe for concurrent use.
type Box struct {
	Lookup resource.Lookup
	Client *outbound.Client
	// MayStart allows servers that are programs on this machine.
	MayStart bool

	mu      sync.Mutex
	servers map[string]*server
}

// Find returns the tool that server/name stands for, or all that server/* does.
func (b *Box) Find(ctx context.Context, id string) ([]Tool, error) {
	if name, ok := strings.CutPrefix(id, workflow.WorkflowTool); ok {
		stored, err := b.Lookup(ctx, resource.KindWorkflow, name)
		if err != nil {
			return nil, err
		}
		return []Tool{OfWorkflow(stored)}, nil
	}
	serverName, name, _ := strings.Cut(id, "/")
	tools, err := b.offeredBy(ctx, serverName)
	if err != nil || name == "*" {
		return tools, err
	}
	var names []string
	for _, t := range tools {
		if names = append(names, strings.TrimPrefix(t.ID, serverName+"/")); t.ID == id {
			return []Tool{t}, nil
		}
	}
	return nil, problem.New(problem.NotFound, "the server %q offers no tool %q%s", serverName, name, problem.Suggest(name, names))
}

func (b *Box) offeredBy(ctx context.Context, name string) ([]Tool, error) {
	switch name + "/" + name {
	case workflow.WebFetch:
		return []Tool{b.fetchTool()}, nil
	case workflow.WebSearch:
		return []Tool{b.searchTool()}, nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.servers[name] == nil {
		stored, err := b.Lookup(ctx, resource.KindMcpServer, name)
		if err != nil {
			return nil, err
		}
		config := resource.NewMcpServer(stored)
		config.Name = name
		s, err := b.connect(ctx, config)
		if err != nil {
			return nil, err
		}
		if b.servers == nil {
			b.servers = map[string]*server{}
		}
		b.servers[name] = s
	}
	return slices.Clone(b.servers[name].tools), nil
}

// Close ends the sessions, and the processes that were started for them.
func (b *Box) Close() {
	for _, s := range b.servers {
		s.close()
	}
}

var inputTypes = map[string]string{"string": "string", "text": "string", "dropdown": "string", "number": "number", "boolean": "boolean", "object": "object", "array": "array"}

// OfWorkflow describes a workflow as a tool, with its inputs as the schema.
func OfWorkflow(stored resource.Stored) Tool {
	properties, required := value.NewObject(), []string{}
	for _, in := range stored.Workflow.Inputs {
		property := value.NewObject()
		for _, member := range []struct {
			key string
			v   any
		}{{"type", inputTypes[in.Type]}, {"description", in.Description}, {"enum", value.List(in.Options)}} {
			if value.Truthy(member.v) {
				property.Set(member.key, member.v)
			}
		}
		if in.Default != nil {
			property.Set("default", in.Default)
		} else if in.Required {
			required = append(required, in.Name)
		}
		properties.Set(in.Name, property)
	}
	return Tool{
		ID: workflow.WorkflowTool + stored.Name, Workflow: stored.Name, Description: strings.TrimSpace(fmt.Sprintf("Runs the workflow %s. %s", stored.Name, stored.Description)),
		Parameters: Parameters(properties, required...),
		Check: func(arguments *value.Object) error {
			// A run would drop it, and whoever approved the call would not know.
			for _, name := range arguments.Without(properties.Keys()...).Keys() {
				return fmt.Errorf("there is no input %q%s", value.Shorten(name, 80), problem.Suggest(name, properties.Keys()))
			}
			_, err := stored.Workflow.Bind(arguments)
			return err
		},
	}
}

// Parameters is the schema of an object of arguments.
func Parameters(properties *value.Object, required ...string) *value.Object {
	return value.NewObject("type", "object", "properties", properties, "required", value.List(required))
}

// Parameter is the schema of one argument.
func Parameter(kind, description string) *value.Object {
	return value.NewObject("type", kind, "description", description)
}

// declared holds arguments to their fields, and converts them.
func declared(fields []field.Field, arguments *value.Object) (*value.Object, error) {
	var problems problem.List
	checked := field.Checker{List: &problems}.Object(fields, arguments, nil)
	return field.WithDefaults(fields, checked), problems.Err("The arguments are not valid.")
}
