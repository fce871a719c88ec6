package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"millrace/app/adapter/outbound"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/schema"
	"millrace/app/core/value"
)

// maxTools also ends a list whose pages never do.
const maxTools = 2000

// server is a session with an MCP server. It takes one call at a time, so that its wire shows that call alone.
type server struct {
	resource.McpServer
	box     *Box
	session *mcp.ClientSession
	tools   []Tool
	wire    *wire
	calling sync.Mutex
	// lost is set once the session has failed, so that the next call opens another.
	lost bool
}

// Offered connects to a server that need not be in the catalog, and lists the names of its tools.
func (b *Box) Offered(ctx context.Context, config resource.McpServer) (names []string, _ error) {
	s, err := b.connect(ctx, config)
	if err != nil {
		return nil, err
	}
	defer s.close()
	for _, t := range s.tools {
		names = append(names, strings.TrimPrefix(t.ID, config.Name+"/"))
	}
	for _, name := range config.Filter {
		if !slices.Contains(names, name) {
			return nil, problem.New(problem.NotFound, "the filter lists %q, which the server doesn't offer", name)
		}
	}
	return names, nil
}

func (b *Box) connect(ctx context.Context, config resource.McpServer) (*server, error) {
	s := &server{McpServer: config, box: b}
	err := s.open(ctx)
	if err == nil {
		err = s.list(ctx)
	}
	if err != nil {
		s.close()
		return nil, s.explain(err)
	}
	return s, nil
}

func (s *server) open(ctx context.Context) error {
	s.wire, s.session = &wire{}, nil
	transport, err := s.box.transport(ctx, s.McpServer, s.wire)
	if err == nil {
		client := mcp.NewClient(&mcp.Implementation{Name: "millrace", Version: "1"}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
		s.session, err = client.Connect(ctx, transport, nil)
	}
	return err
}

func (s *server) list(ctx context.Context) error {
	seen := map[string]bool{}
	for t, err := range s.session.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		if len(seen) == maxTools || seen[t.Name] {
			return Failure(fmt.Sprintf("its list of tools repeats itself, or has more than %d", maxTools))
		}
		if seen[t.Name] = true; len(s.Filter) == 0 || slices.Contains(s.Filter, t.Name) {
			s.tools = append(s.tools, s.tool(t))
		}
	}
	return nil
}

func (s *server) tool(t *mcp.Tool) Tool {
	given, _ := asValue(t.InputSchema).(*value.Object)
	// Providers refuse a schema that lacks these.
	parameters := given.Without("$schema")
	parameters.Set("type", "object")
	parameters.Set("properties", given.Object("properties").Without())
	return Tool{
		ID: s.Name + "/" + t.Name, Description: cmp.Or(t.Description, t.Title), Parameters: parameters,
		Acts: t.Annotations == nil || !t.Annotations.ReadOnlyHint, Confirm: s.Confirm,
		Check: func(arguments *value.Object) error {
			if compiled, err := schema.Compile(given.Without()); err == nil { // Or else the server is left to judge.
				return compiled.Check(arguments)
			}
			return nil
		},
		Call: func(ctx context.Context, arguments *value.Object) (any, error) { return s.call(ctx, t.Name, arguments) },
	}
}

func asValue(decoded any) any {
	encoded, _ := json.Marshal(decoded) // It was decoded from JSON.
	v, _ := value.Parse(encoded)
	return v
}

func (s *server) call(ctx context.Context, name string, arguments *value.Object) (any, error) {
	s.calling.Lock()
	defer s.calling.Unlock()
	call := &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(value.Encode(arguments.Without()))}
	result, err := s.send(ctx, call)
	if status, ok := errors.AsType[*outbound.StatusError](err); ok && status.Response.StatusCode == http.StatusNotFound {
		result, err = s.send(ctx, call) // The server has forgotten the session, and so did nothing.
	}
	if err != nil {
		return nil, err
	}
	structured, text := s.wire.structuredContent(), contentText(result.Content)
	if structured == nil {
		structured = asValue(result.StructuredContent)
	}
	switch parsed, err := value.Parse([]byte(text)); {
	case result.IsError:
		return nil, Failure(cmp.Or(text, value.Text(structured), "the tool failed, and did not say why"))
	case structured != nil:
		return structured, nil
	case err == nil && strings.ContainsAny(text, "{["):
		return parsed, nil
	default:
		return text, nil
	}
}

func (s *server) send(ctx context.Context, call *mcp.CallToolParams) (result *mcp.CallToolResult, err error) {
	if s.lost {
		s.close()
		err = s.open(ctx)
	}
	if err == nil {
		s.wire.reset()
		result, err = s.session.CallTool(ctx, call)
	}
	if err != nil {
		err = s.explain(err)
	}
	_, answered := errors.AsType[Failure](err)
	s.lost = err != nil && !answered || s.session == nil
	return result, err
}

func contentText(content []mcp.Content) string {
	var parts []string
	for _, c := range content {
		switch c := c.(type) {
		case *mcp.TextContent:
			parts = append(parts, c.Text)
		case *mcp.ResourceLink:
			parts = append(parts, strings.TrimSpace(fmt.Sprintf("[%s](%s) %s", c.Name, c.URI, c.Description)))
		case *mcp.EmbeddedResource:
			if c.Resource != nil {
				parts = append(parts, cmp.Or(c.Resource.Text, leftOut(c.Resource.MIMEType, c.Resource.Blob)))
			}
		case *mcp.ImageContent:
			parts = append(parts, leftOut(c.MIMEType, c.Data))
		case *mcp.AudioContent:
			parts = append(parts, leftOut(c.MIMEType, c.Data))
		}
	}
	return strings.Join(parts, "\n")
}

func leftOut(mediaType string, data []byte) string {
	return fmt.Sprintf("[%d bytes of %s are left out, since only text is passed on]", len(data), cmp.Or(mediaType, "data"))
}

// explain prefers what the wire saw, because the SDK keeps neither a status nor its Retry-After.
func (s *server) explain(err error) error {
	if cause := s.wire.trouble(); cause != nil {
		err = cause
	} else if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code >= jsonrpc.CodeInternalError && refusal.Code <= jsonrpc.CodeInvalidRequest {
		return Failure(refusal.Message)
	}
	return fmt.Errorf("the MCP server %q: %w%s", s.Name, err, s.wire.lastWords())
}

func (s *server) close() {
	s.wire.hangUp()
	if s.session != nil {
		_ = s.session.Close() // The work is done, however the server takes its leave.
	}
}
