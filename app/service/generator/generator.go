// Package generator has a model write or change a workflow. What it writes goes
// into the caller's draft as a proposal, and is never saved, enabled or run from here.
package generator

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"regexp"
	"strings"
	"time"

	"millrace/app/adapter/agent"
	"millrace/app/adapter/llm"
	"millrace/app/core/access"
	"millrace/app/core/draft"
	"millrace/app/core/format"
	"millrace/app/core/journal"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/service/catalog"
)

const (
	// MaxRequest is in bytes.
	MaxRequest = 16 << 10
	// Corrections is how often a model is told what is wrong with its workflow.
	Corrections = 3
	timeout     = 5 * time.Minute
)

// Generator asks the default model for drafts.
type Generator struct {
	Catalog *catalog.Catalog
	Agents  agent.Standalone
}

// Ready says why there is no model to ask; nil if there is one.
func (g Generator) Ready(ctx context.Context, tenant access.Tenant) error {
	_, err := g.Agents.Model(ctx, tenant, "")
	return err
}

// Generate changes the caller's draft of a workflow or, with no name, of a new one.
// If no answer is valid, the last is proposed all the same, and the draft has its problems.
func (g Generator) Generate(ctx context.Context, caller access.Caller, name, request string) error {
	d, err := g.Catalog.Draft(ctx, caller, resource.KindWorkflow, name)
	if request = strings.TrimSpace(request); err != nil {
		return err
	} else if request == "" || len(request) > MaxRequest {
		return problem.New(problem.Invalid, "Say what the workflow should do, in up to %d KiB of text.", MaxRequest>>10)
	}
	ask, err := g.Agents.Model(ctx, caller.Tenant, "")
	if err != nil {
		return err
	}
	edit, err := converse(ctx, ask, d, request)
	if err == nil {
		// As from a page of its own, so that it is refused if the draft has changed meanwhile.
		_, err = g.Catalog.EditDraft(ctx, caller, d.Kind, name, catalog.Change{Edit: edit, Key: rand.Text() + ".1", Seen: d.Stamp, Base: d.Base})
	}
	return err
}

func converse(ctx context.Context, ask agent.AskModel, d *catalog.Draft, request string) (last draft.Edit, _ error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it took more than %s", timeout))
	defer cancel()
	task, err := opening(d, request)
	system, messages := instructions(d.Known), []llm.Message{{User: task}}
	for round := 0; round <= Corrections && err == nil; round++ {
		var reply string
		if reply, err = ask(ctx, system, messages); err != nil {
			break
		}
		edit := draft.Edit{Op: draft.Propose, Text: fileIn(reply), Request: request}
		faults, usable := review(d, edit)
		if usable || last.Op == "" {
			last = edit
		}
		if faults == "" {
			break
		}
		messages = append(messages, llm.Message{Reply: &journal.Entry{Text: cmp.Or(strings.TrimSpace(reply), "(no answer)")}},
			llm.Message{User: "That file has these problems:\n" + faults + "\nAnswer with the whole file, corrected."})
	}
	if last.Op != "" { // What was written before the model fell silent is still worth seeing.
		err = nil
	}
	return last, err
}

func opening(d *catalog.Draft, request string) (string, error) {
	document := d.Object()
	document.Set("spec", format.WithoutPositions(document.Object("spec")))
	text, err := format.YAML(document)
	if d.Unread {
		text = d.Source
	}
	return "The file so far:\n\n```yaml\n" + text + "\n```\n\nChange it as follows, and leave the rest as it is:\n\n" + request, err
}

// review lists what a save would refuse. An answer is usable if it can be drawn.
func review(d *catalog.Draft, edit draft.Edit) (faults string, usable bool) {
	next, _, err := d.Apply(edit)
	if err != nil {
		return "- " + err.Error() + "\n", false
	}
	_, problems := next.Check(d.Known, "")
	for _, p := range problems.All() {
		if !p.Warning {
			faults += "- " + p.String() + "\n"
		}
	}
	return faults, !next.Unread
}

// A fence inside the file is indented, as part of a text. A reply that was cut short has no closing one.
var (
	thinking = regexp.MustCompile(`(?s)^\s*<think>.*?</think>`)
	fenced   = regexp.MustCompile("(?ms)^```+[ \t]*(\\w*)[^\n]*\n(.*?)(?:^```|\\z)")
)

// fileIn takes the longest block of a reply that looks like a workflow, or else all of it.
func fileIn(reply string) string {
	reply, file := thinking.ReplaceAllString(reply, ""), ""
	for _, block := range fenced.FindAllStringSubmatch(reply, -1) {
		if strings.Contains(block[2], "steps") && len(block[2]) > len(file) {
			file = block[2]
		}
	}
	return cmp.Or(file, strings.TrimSpace(reply))
}
