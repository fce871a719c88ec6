package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"millrace/app/adapter/llm"
	"millrace/app/adapter/secret"
	"millrace/app/adapter/tool"
	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
)

// A local server may have to load its model first.
const probeTimeout = time.Minute

// Finding is what came of trying a resource.
type Finding struct {
	Works   bool
	Message string
}

// Probe asks a Model for a word, or an McpServer for its tools. The resource need not be saved.
func (e *Engine) Probe(ctx context.Context, tenant access.Tenant, kind string, stored resource.Stored) (Finding, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	var masker secret.Masker
	lookup := e.lookup(tenant.ID, time.Time{}, nil).Masking(masker.Add)

	var message string
	var err error
	switch kind {
	case resource.KindModel:
		message, err = e.probeModel(ctx, lookup, stored)
	case resource.KindMcpServer:
		var names []string
		names, err = (&tool.Box{Lookup: lookup, Client: e.Client, MayStart: e.MayStartPrograms}).Offered(ctx, resource.NewMcpServer(stored))
		message = fmt.Sprintf("It works. Its tools (%d): %s", len(names), strings.Join(names, ", "))
	default:
		return Finding{}, problem.New(problem.Invalid, "Only a Model or an McpServer can be tested in this way.")
	}
	if ctx.Err() != nil {
		message = fmt.Sprintf("No answer came within %s. Check the address, and that the server is up.", probeTimeout)
	} else if err != nil {
		message = err.Error()
	}
	return Finding{Works: err == nil, Message: value.Printable(value.Shorten(masker.Message(message), 3000))}, nil
}

func (e *Engine) probeModel(ctx context.Context, lookup resource.Lookup, stored resource.Stored) (string, error) {
	model, err := e.Models.Stored(ctx, lookup, stored, "")
	if err != nil {
		return "", err
	}
	began := time.Now()
	reply, err := model.Ask(ctx, llm.Request{Messages: []llm.Message{{User: "Reply with the one word OK."}}, OnText: func(string) {}})
	if errors.Is(err, llm.ErrCutOff) { // The address, the key and the id were all good.
		err = nil
	}
	return fmt.Sprintf("It works. %s answered %q in %s.", model.ID, value.Shorten(reply.Text, 80), time.Since(began).Round(time.Millisecond)), err
}
