package resource_test

import (
	"testing"

	"millrace/app/core/resource"
)

func TestMcpServerProblems(t *testing.T) {
	testSpecs(t, resource.KindMcpServer, []specTest{
		{`{"url": "https://a.test/mcp?team=1"}`, ""},
		{`{"apiCredential": "c", "url": "/mcp"}`, ""},
		{`{"apiCredential": "c"}`, ""},
		{`{"type": "stdio", "command": "npx", "args": ["files"]}`, ""},
		{`{}`, "url: must be an http or https address"},
		{`{"url": "/mcp"}`, "url: must be an http or https address"},
		{`{"apiCredential": "c", "url": "https://ann@a.test"}`, "url: must be an http or https address"},
		{`{"type": "stdio"}`, "command: is required"},
		{`{"type": "stdio", "command": "npx", "apiCredential": "c"}`, "apiCredential: is only for the other type"},
		{`{"url": "https://a.test", "args": ["files"]}`, "args: is only for the other type"},
	})
}
