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
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// ToolKey is the secret that Tools wants.
const ToolKey = "tool-key-90c4"

// Tools starts an MCP server that lists one tool to a page, and returns its YAML, followed by a document marker.
// Each tool posts its arguments to the peer at its name, and gives the answer: an error if that is one, and JSON as a structure.
func Tools(t *testing.T, name, spec string, peer *Peer, tools ...string) string {
	server := mcp.NewServer(&mcp.Implementation{Name: name, Version: "1"}, &mcp.ServerOptions{PageSize: 1})
	for _, tool := range tools {
		server.AddTool(&mcp.Tool{Name: tool, Description: "Does " + tool, InputSchema: json.RawMessage(`{"type": "object", "properties": {"to": {"type": "string"}}}`)},
			func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return relay(ctx, peer.URL+"/"+tool, call.Params.Arguments)
			})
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
		go listener.Close() // It waits for tools that hang, which end with their peer.
	})
	return fmt.Sprintf(`
kind: ApiCredential
metadata: {name: %[1]s-key}
spec: {baseUrl: "%[2]s", auth: {type: bearer, secret: %[3]s}}
---
kind: McpServer
metadata: {name: %[1]s}
spec: {apiCredential: %[1]s-key, url: /mcp, %[4]s}
---
`, name, listener.URL, ToolKey, spec)
}

func relay(ctx context.Context, url string, arguments []byte) (*mcp.CallToolResult, error) {
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(arguments))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode == http.StatusOK && strings.HasPrefix(string(body), "{") {
		return &mcp.CallToolResult{StructuredContent: json.RawMessage(body), Content: []mcp.Content{}}, err
	}
	return &mcp.CallToolResult{IsError: response.StatusCode != http.StatusOK, Content: []mcp.Content{&mcp.TextContent{Text: cmp.Or(string(body), "done")}}}, err
}

// FromNPM is the path of a file that make installs for the tests.
func FromNPM(path string) string {
	// A test runs in its package's folder, which is somewhere below the one that holds .ci.
	root, _ := os.Getwd()
	for root != filepath.Dir(root) {
		if _, err := os.Stat(filepath.Join(root, ".ci")); err == nil {
			break
		}
		root = filepath.Dir(root)
	}
	return filepath.Join(root, ".ci/node_modules", path)
}
