package resource

import (
	"net/url"
	"slices"
	"strings"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// McpServer offers tools. It is reached at URL or, if it has a Command, started as a process.
type McpServer struct {
	Name, URL, Credential, Command string
	Args                           []string
	// Filter lists the tools that may be used; all, if it is empty.
	Filter  []string
	Confirm bool
}

const (
	overHTTP  = "streamable_http"
	overStdio = "stdio"
)

var mcpServerFields = []field.Field{
	{Name: "type", Kind: field.Choice, Default: overHTTP, Options: []string{overHTTP, overStdio},
		Form: field.Form{Words: map[string]string{overHTTP: "Streamable HTTP", overStdio: "A program on this machine (stdio)"}}},
	{Name: "url", Form: field.Form{Example: "https://mcp.example.com/mcp", Applies: field.When("type", "", overHTTP)}, Help: "The server's address. With a credential, it may be a path under that one's."},
	{Name: "apiCredential", Ref: KindCredential, Form: field.Form{Applies: field.When("type", "", overHTTP)}, Help: "The credential to send."},
	{Name: "command", Pattern: oneLine, Form: field.Form{Example: "npx", Applies: field.When("type", overStdio)}, Help: "The program to start. It runs unconfined, and only if MILLRACE_RUNNERS has host."},
	{Name: "args", Kind: field.List, Item: &field.Field{Pattern: Printable}, Form: field.Form{Label: "Arguments", Applies: field.When("type", overStdio)}},
	{Name: "tool_filter", Kind: field.List, Item: &field.Field{}, Form: field.Form{Label: "Only these tools"}, Help: "The names of the tools that may be used; by default all."},
	{Name: "require_confirmation", Kind: field.Bool, Default: false, Form: field.Form{Label: "A person approves each call"}},
}

func checkMcpServer(raw any, check field.Checker) *value.Object {
	spec, stdio := check.Object(mcpServerFields, raw, nil), []string{"command", "args"}
	foreign := stdio
	if spec.Text("type") == overStdio {
		foreign = []string{"url", "apiCredential"}
		if !spec.Has("command") {
			check.Errorf(problem.Path{"command"}, "is required. Name the program to start.")
		}
	} else if address := spec.Text("url"); !spec.Has("apiCredential") || strings.Contains(address, "://") {
		if u, err := url.Parse(address); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil {
			check.Errorf(problem.Path{"url"}, "must be an http or https address with no user name, such as https://mcp.example.com/mcp")
		}
	}
	for _, name := range slices.DeleteFunc(foreign, func(name string) bool { return !spec.Has(name) }) {
		check.Errorf(problem.Path{name}, "is only for the other type of server; remove it, or change the type")
	}
	return spec
}

// NewMcpServer reads a stored spec.
func NewMcpServer(s Stored) McpServer {
	return McpServer{
		Name: s.Name, URL: s.Spec.Text("url"), Credential: s.Spec.Text("apiCredential"), Command: s.Spec.Text("command"),
		Args: s.Spec.Texts("args"), Filter: s.Spec.Texts("tool_filter"), Confirm: s.Spec.Bool("require_confirmation"),
	}
}
