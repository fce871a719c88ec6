package apptest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// ToolKey is the secret that a server from ServeTools wants.
const ToolKey = "tool-key-90c4"

// ServeTools starts an MCP server, and returns the YAML of its credential and of an McpServer with the given fields.
// Each tool posts its arguments to the peer, at the tool's name, and gives the peer's answer as its result.
// The server lists one tool to a page, so that every test also covers paging.
func ServeTools(t *testing.T, name, fields string, peer *Peer, tools ...string) string {
	server := mcp.NewServer(&mcp.Implementation{Name: name, Version: "1"}, &mcp.ServerOptions{PageSize: 1})
	schema := json.RawMessage(`{"type": "object", "properties": {"to": {"type": "string"}}}`)
	for _, tool := range tools {
		server.AddTool(&mcp.Tool{Name: tool, Description: "Does " + tool, InputSchema: schema}, forwardTo(peer.URL+"/"+tool))
	}

	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+ToolKey {
			http.Error(w, "who are you?", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		listener.CloseClientConnections()
		go listener.Close() // Close waits for tools that hang, and those end only with their peer.
	})

	return CredentialYAML(name+"-key", listener.URL, ToolKey) + fmt.Sprintf(`kind: McpServer
metadata: {name: %[1]s}
spec: {apiCredential: %[1]s-key, url: /mcp, %[2]s}
---
`, name, fields)
}

// forwardTo is a tool that posts its arguments to url. An answer that is a JSON object becomes structured content,
// and a status other than 200 becomes the tool's error.
func forwardTo(url string) mcp.ToolHandler {
	return func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(call.Params.Arguments))
		if err != nil {
			return nil, err
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return nil, err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if err != nil {
			return nil, err
		}

		failed := response.StatusCode != http.StatusOK
		if !failed && bytes.HasPrefix(body, []byte("{")) {
			return &mcp.CallToolResult{StructuredContent: json.RawMessage(body), Content: []mcp.Content{}}, nil
		}
		text := &mcp.TextContent{Text: cmp.Or(string(body), "done")}
		return &mcp.CallToolResult{IsError: failed, Content: []mcp.Content{text}}, nil
	}
}
