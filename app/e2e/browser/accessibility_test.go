package browser

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

const markup = `<img src=x onerror=alert(1)><b>`

// hostile has markup wherever a person's text can go.
const hostile = `kind: AgenticWorkflow
metadata: {name: hostile, title: "%[1]s", description: "%[1]s", tags: ["%[1]s"]}
spec:
  inputs: [{name: text, label: "%[1]s", description: "%[1]s", default: "%[1]s"}]
  triggers: {chat: {enabled: true}, webhook: {enabled: true}, schedule: {enabled: true, cron: "0 9 * * *"}}
  steps:
  - {id: pick, name: "%[1]s", type: switch, switch: {value: "{{ inputs.text }}"}, onCase: {"%[1]s": ask, default: rest}}
  - {id: ask, type: approval, approval: {message: "{{ inputs.text }}"}, ifTrue: send}
  - {id: rest, type: delay, delay: {seconds: 1}}
  - {id: send, type: http, http: {method: POST, url: "%[2]s", headers: {X-A: "%[1]s"}, body: {"%[1]s": ["{{ steps.ask.output.note }}"]}}}`

func inScheme(scheme string) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, t *chromedp.Target) error {
		_, err := cdp.Call(ctx, t, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
		return err
	})
}

func TestBrowserEveryPageIsAccessibleAndShowsMarkupAsText(t *testing.T) {
	m, b := Serve(t), NewBrowser(t)
	audit := func(name string) {
		t.Helper()
		b.Do(inScheme("dark"), chromedp.EmulateViewport(390, 800))
		b.Audit(name + ", dark, on a phone")
		b.Do(inScheme("light"), chromedp.EmulateViewport(1280, 900))
		b.Audit(name)
		b.Count("b, img[src=x]", 0)
	}
	visit := func(paths ...string) {
		t.Helper()
		for _, path := range paths {
			b.Go(m.URL + path)
			audit(path)
		}
	}
	visit("/sign-in", strings.TrimPrefix(m.App.SetupURL, m.URL), "/nowhere")
	b.SetUp(m.App.SetupURL)
	visit("/", "/workflows", "/runs", "/new/workflows?part=workflow")

	peer := NewPeer(t, Reply(422, `{"`+markup+`": "`+markup+`"}`))
	m.Applyf(AssistantYAML(peer.URL)+ServeTools(t, "crm", "", peer)+"kind: Skill\nmetadata: {name: tides}\nspec: {manifest: '%[1]s', refs: {'%[1]s': x}}\n---\n"+hostile, markup, peer.URL)
	m.Evaluate(m.Apply(EvaluationYAML("cases", "hostile", fmt.Sprintf("cases: [{name: %q, mocks: {ask: {approved: false}}, expect: not inputs.text}]", markup))), 0)
	Must[any](m.Client, "POST", "/workflows/hostile/template", "")
	failed, waiting := m.StartRun("hostile", `{}`), m.StartRun("hostile", `{}`)
	m.Decide(m.WaitForApprovals(failed, 1)[0], true, markup)
	m.WaitForRun(failed, run.Failed)
	names := map[string]string{"workflows": "hostile", "playbooks": "assistant", "agents": "writer", "models": "small", "credentials": "models", "mcp-servers": "crm", "skills": "tides", "evaluations": "cases"}
	// The rest are no pages, are parts of the run's, or are the same for each kind.
	other := regexp.MustCompile(`^/(api|signals|metrics|rows)|/export|/steps/|^/(playbooks|models|credentials|mcp-servers|skills|evaluations)/.*/versions/`)
	for route, role := range RouteRoles() {
		if pattern, isRead := strings.CutPrefix(route, "GET "); isRead && role != "anyone" && !other.MatchString(pattern) {
			visit(strings.NewReplacer("{name}", names[strings.Split(pattern, "/")[1]], "{id}", waiting, "{version}", "1", "{template}", "fix-the-build").Replace(pattern))
		}
	}
	const edit = "/workflows/hostile/edit"
	visit("/runs/"+failed+"?tab=input", "/workflows/hostile/graph?step=send", edit+"?part=settings", edit+"?source=1", edit+"?step=(start)",
		"/playbooks/assistant?step=first&test=1", "/playbooks/assistant?part=overview", "/new/playbooks?part=workflow")
	b.Go(m.URL + "/runs/" + failed)
	b.See("#timeline .data", markup)
	audit("a failed run")

	b.Go(m.URL + edit + "?step=send&run=" + failed)
	b.See("#panel .preview", markup)
	audit("a step's form")
	for _, opener := range []string{"Insert data into URL", "Add step", "Keyboard shortcuts"} {
		b.Click(opener)
		b.Wait(`document.querySelector("dialog[open] :is(.choice, kbd)")`)
		audit(opener)
		b.Keys("\x1b")
	}
	b.Click("Test this step")
	b.See("#drawer .approval", markup)
	audit("a test")
}
