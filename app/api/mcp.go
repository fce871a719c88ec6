package api

import (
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
	"millrace/app/service/catalog"
	"millrace/app/service/engine"
	"millrace/app/service/history"
	"millrace/app/service/trigger"
)

// MCPPath is where workflows are served as tools.
const MCPPath = "/mcp"

const (
	// getRunTool names the tool that reads a run's outcome. It has a capital, which no workflow's name can have.
	getRunTool = "getRun"
	// maxToolWait is how long a tool waits for its run. Clients and proxies wait a minute by default.
	maxToolWait = 30 * time.Second
)

// NewMCP returns the handler of MCPPath. It keeps no sessions, so each request's token is checked, and any
// server can answer it.
func NewMCP(services Services) chi.Router {
	s := &server{Services: services}
	router := chi.NewRouter()
	router.Post(MCPPath, s.serveMCP)
	return router
}

func (s *server) serveMCP(w http.ResponseWriter, r *http.Request) {
	caller, err := s.authorize(r, access.Trigger)
	if err != nil {
		s.writeError(w, err)
		return
	}
	tools, err := mcpRequest{server: s, request: r, caller: caller}.tools()
	if err != nil {
		s.writeError(w, err)
		return
	}
	options := &mcp.StreamableHTTPOptions{
		Stateless:           true,
		JSONResponse:        true,
		MaxRequestBodyBytes: trigger.MaxBody,
		// The SDK's guard against DNS rebinding would refuse a reverse proxy. A page that rebinds has no token.
		DisableLocalhostProtection: true,
	}
	mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, options).ServeHTTP(w, r)
}

// mcpRequest is one request from an MCP client.
type mcpRequest struct {
	*server
	request *http.Request
	caller  access.Caller
}

// tools returns an MCP server with a tool for each workflow that the caller's tenant offers, and getRunTool.
func (m mcpRequest) tools() (*mcp.Server, error) {
	workflows, err := m.Catalog.MCPWorkflows(m.request.Context(), m.caller.Tenant)
	if err != nil {
		return nil, err
	}
	tools := mcp.NewServer(&mcp.Implementation{Name: "millrace", Version: m.Version}, nil)
	for _, w := range workflows {
		m.addWorkflowTool(tools, w)
	}
	m.addGetRunTool(tools)
	return tools, nil
}

func (m mcpRequest) addWorkflowTool(tools *mcp.Server, w catalog.Workflow) {
	t := tool.FromWorkflow(resource.Stored{Name: w.Name, Description: w.Description, Workflow: w.Definition})
	declaration := &mcp.Tool{
		Name:        w.Name,
		Title:       w.Title,
		Description: t.Description,
		InputSchema: rawJSON(value.Encode(t.Parameters)),
	}
	tools.AddTool(declaration, m.toolHandler(func(ctx context.Context, arguments *value.Object) (uuid.UUID, error) {
		if err := t.Check(arguments); err != nil {
			return uuid.Nil, problem.New(problem.Invalid, "%v", err)
		}
		return m.Engine.Launch(ctx, engine.Launch{Workflow: w, Inputs: arguments, Trigger: run.TriggerMCP, By: &m.caller})
	}))
}

func (m mcpRequest) addGetRunTool(tools *mcp.Server) {
	runID := tool.Parameter("string", "The id that the workflow's tool gave.")
	declaration := &mcp.Tool{
		Name:        getRunTool,
		Description: "Gets the outcome of a workflow's run that had not ended when its tool answered.",
		InputSchema: rawJSON(value.Encode(tool.Parameters(value.NewObject("runId", runID), "runId"))),
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
	}
	tools.AddTool(declaration, m.toolHandler(func(ctx context.Context, arguments *value.Object) (uuid.UUID, error) {
		id := parseID(arguments.Text("runId"))
		if _, err := m.History.Run(ctx, m.caller.Tenant, id, history.Brief); err != nil {
			return uuid.Nil, err
		}
		return id, nil
	}))
}

// toolHandler returns a handler that answers with the outcome of the run which getRun starts or finds.
func (m mcpRequest) toolHandler(getRun func(context.Context, *value.Object) (uuid.UUID, error)) mcp.ToolHandler {
	return func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		arguments, err := parseObject("arguments", call.Params.Arguments)
		if err != nil {
			return m.errorResult(err), nil
		}
		id, err := getRun(ctx, arguments)
		if err != nil {
			return m.errorResult(err), nil
		}
		return m.runResult(id, m.awaitRun(id)), nil
	}
}

// errorResult makes a refusal the result of the tool, and not an error of the protocol, so that the model reads it.
func (m mcpRequest) errorResult(err error) *mcp.CallToolResult {
	return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: m.Explain(err).Error()}}}
}

// awaitRun returns a run once it has ended or paused, or maxToolWait has passed. If the run can't be read, it is
// reported as still running: it does exist, and an error would invite the client to start another.
func (m mcpRequest) awaitRun(id uuid.UUID) *history.Run {
	running := &history.Run{Summary: history.Summary{Status: run.Running}}
	err := m.whileAuthorized(m.request, m.caller, func(ctx context.Context) error {
		return m.History.AwaitEndOrPause(ctx, m.caller.Tenant, id, maxToolWait)
	})
	if err != nil {
		return running
	}
	r, err := m.History.Run(m.request.Context(), m.caller.Tenant, id, history.WithResult)
	if err != nil {
		return running
	}
	return r
}

func (m mcpRequest) runResult(id uuid.UUID, r *history.Run) *mcp.CallToolResult {
	outcome := value.NewObject("runId", id.String(), "status", string(r.Status), "url", m.URL+"/runs/"+id.String())
	switch {
	case r.ResultNote != "":
		outcome.Set("resultNote", r.ResultNote)
	case r.Status == run.Completed:
		result, _ := r.Result.Value() // It was written by value.Encode.
		outcome.Set("result", result)
	case r.Status.Ended():
		outcome.Set("error", r.Stop.String())
	default:
		outcome.Set("next", "The run goes on, and may be waiting for a person. "+
			"Don't start it again; call "+getRunTool+" later with this runId.")
	}
	text := value.Encode(outcome)
	return &mcp.CallToolResult{
		IsError:           r.Status == run.Failed || r.Status == run.Cancelled,
		StructuredContent: rawJSON(text),
		Content:           []mcp.Content{&mcp.TextContent{Text: string(text)}},
	}
}
