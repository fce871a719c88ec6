package tool_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"millrace/app/core/resource"
)

// serveMCP starts an MCP server with a tool for each of the results, and returns its address.
func serveMCP(t *testing.T, results map[string]*mcp.CallToolResult) string {
	server := mcp.NewServer(&mcp.Implementation{Name: "test"}, nil)
	for name, result := range results {
		declared := &mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type": "object"}`)}
		server.AddTool(declared, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) { return result, nil })
	}
	return serve(t, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
}

func text(content string) []mcp.Content { return []mcp.Content{&mcp.TextContent{Text: content}} }

func TestMCPResults(t *testing.T) {
	address := serveMCP(t, map[string]*mcp.CallToolResult{
		"text":       {Content: text("12")},
		"json":       {Content: text(`{"a": 1}`)},
		"structured": {Content: text("ignored"), StructuredContent: json.RawMessage(`{"id": 12345678901234567890}`)},
		"image":      {Content: []mcp.Content{&mcp.ImageContent{MIMEType: "image/png", Data: []byte("abc")}}},
		"failure":    {Content: text("out of stock"), IsError: true},
	})
	toolbox := newToolbox(t, object(`{"url": %q}`, address))

	tests := map[string]string{
		"text":       `"12"`,
		"json":       `{"a":1}`,
		"structured": `{"id":12345678901234567890}`,
		"image":      `"[3 bytes of image/png are left out, since only text is passed on]"`,
		"failure":    "error: out of stock",
		"missing":    `error: the server "shop" offers no tool "missing"`,
	}
	for name, want := range tests {
		if got := call(t, toolbox, "shop/"+name, nil); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestAFilterLimitsAServersTools(t *testing.T) {
	config := resource.McpServer{Name: "shop", URL: serveMCP(t, map[string]*mcp.CallToolResult{"buy": {}, "sell": {}})}
	toolbox := newToolbox(t, nil)

	config.Filter = []string{"sell"}
	if names, err := toolbox.ListTools(t.Context(), config); err != nil || !slices.Equal(names, config.Filter) {
		t.Errorf("got %v, %v", names, err)
	}
	config.Filter = []string{"rent"}
	if _, err := toolbox.ListTools(t.Context(), config); !strings.Contains(fmt.Sprint(err), `the filter lists "rent"`) {
		t.Errorf("got %v", err)
	}
}

func TestAServerThatIsAProgram(t *testing.T) {
	config := resource.McpServer{Name: "local", Command: "/bin/sh", Args: []string{"-c", "echo no settings >&2"}}
	toolbox := newToolbox(t, nil)
	if _, err := toolbox.ListTools(t.Context(), config); !strings.Contains(fmt.Sprint(err), "adding host to MILLRACE_RUNNERS") {
		t.Errorf("while programs are not allowed: %v", err)
	}
	toolbox.MayStartPrograms = true
	if _, err := toolbox.ListTools(t.Context(), config); !strings.HasSuffix(fmt.Sprint(err), ". It wrote: no settings") {
		t.Errorf("once they are: %v", err)
	}
}
