package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/google/uuid"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"millrace/app/adapter/tool"
	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/service/engine"
	"millrace/app/service/history"
	"millrace/app/service/trigger"
)

// MCPPath is where workflows are served as tools.
const MCPPath = "/mcp"

const (
	// outcomeTool has a capital, which no workflow's name can.
	outcomeTool = "getRun"
	// callPatience is well within the minute that clients and proxies wait by default.
	callPatience = 30 * time.Second
)

// toolCall is one request of an MCP client's.
type toolCall struct {
	*server
	request *http.Request
	caller  access.Caller
}

// NewMCP returns the handler of MCPPath. It keeps no sessions, so each request is held to its token, and any server can answer it.
func NewMCP(services Services) chi.Router {
	s, router := &server{Services: services}, chi.NewRouter()
	serve := func(w http.ResponseWriter, r *http.Request) {
		caller, err := s.authorize(r, access.Trigger)
		var tools *mcp.Server
		if err == nil {
			tools, err = toolCall{s, r, caller}.tools()
		}
		if err != nil {
			s.turnAway(w, err)
			return
		}
		// The SDK's guard against DNS rebinding would refuse a reverse proxy. A page that rebinds has no token.
		options := &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, DisableLocalhostProtection: true, MaxRequestBodyBytes: trigger.MaxBody}
		mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, options).ServeHTTP(w, r)
	}
	router.Post(MCPPath, serve)
	return router
}

func (c toolCall) tools() (*mcp.Server, error) {
	tools := mcp.NewServer(&mcp.Implementation{Name: "millrace", Version: c.Version}, nil)
	offered, err := c.Catalog.MCPWorkflows(c.request.Context(), c.caller.Tenant)
	for _, w := range offered {
		t := tool.OfWorkflow(resource.Stored{Name: w.Name, Description: w.Description, Workflow: w.Definition})
		tools.AddTool(&mcp.Tool{Name: w.Name, Title: w.Title, Description: t.Description, InputSchema: raw(value.Encode(t.Parameters))},
			c.handler(func(ctx context.Context, arguments *value.Object) (uuid.UUID, error) {
				if err := t.Check(arguments); err != nil {
					return uuid.Nil, problem.New(problem.Invalid, "%v", err)
				}
				return c.Engine.Launch(ctx, engine.Launch{Workflow: w, Inputs: arguments, Trigger: run.TriggerMCP, By: &c.caller})
			}))
	}
	parameters := tool.Parameters(value.NewObject("runId", tool.Parameter("string", "The id that the workflow's tool gave.")), "runId")
	tools.AddTool(&mcp.Tool{
		Name: outcomeTool, Description: "Gets the outcome of a workflow's run that had not ended when its tool answered.",
		InputSchema: raw(value.Encode(parameters)), Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
	}, c.handler(func(ctx context.Context, arguments *value.Object) (uuid.UUID, error) {
		id := IDPath{arguments.Text("runId")}.id()
		_, err := c.History.Run(ctx, c.caller.Tenant, id, history.Brief)
		return id, err
	}))
	return tools, err
}

// handler answers with the outcome of the run that find names. A refusal is a result too, so that the model reads it.
func (c toolCall) handler(find func(context.Context, *value.Object) (uuid.UUID, error)) mcp.ToolHandler {
	return func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		var id uuid.UUID
		arguments, err := object("arguments", call.Params.Arguments)
		if err == nil {
			id, err = find(ctx, arguments)
		}
		if err != nil {
			return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: c.Explain(err).Error()}}}, nil
		}
		outcome, status := c.outcome(id)
		text := value.Encode(outcome)
		return &mcp.CallToolResult{
			IsError: status == run.Failed || status == run.Cancelled, StructuredContent: raw(text), Content: []mcp.Content{&mcp.TextContent{Text: string(text)}},
		}, nil
	}
}

// outcome never fails: the run exists, and an error would invite the client to start another.
func (c toolCall) outcome(id uuid.UUID) (*value.Object, run.Status) {
	r := &history.Run{Summary: history.Summary{Status: run.Running}}
	err := c.while(c.request, c.caller, func(ctx context.Context) error {
		return c.History.AwaitEndOrPause(ctx, c.caller.Tenant, id, callPatience)
	})
	if err == nil {
		read, _ := c.History.Run(c.request.Context(), c.caller.Tenant, id, history.WithResult)
		r = cmp.Or(read, r)
	}
	outcome := value.NewObject("runId", id.String(), "status", string(r.Status), "url", c.URL+"/runs/"+id.String())
	switch result, _ := r.Result.Value(); {
	case r.ResultNote != "":
		outcome.Set("resultNote", r.ResultNote)
	case r.Status == run.Completed:
		outcome.Set("result", result)
	case r.Status.Ended():
		outcome.Set("error", r.Stop.String())
	default:
		outcome.Set("next", "The run goes on, and may be waiting for a person. Don't start it again; call "+outcomeTool+" later with this runId.")
	}
	return outcome, r.Status
}
