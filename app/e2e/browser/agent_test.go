package browser

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func TestBrowserFollowsATurnAndApprovesItsCall(t *testing.T) {
	m, b := signedIn(t)
	images, world, more := NewPeer(t), NewPeer(t, Reply(200, strings.Repeat("row ", 20_000)+"last")), make(chan struct{})
	piece := func(text string) http.HandlerFunc {
		return EventStream(fmt.Sprintf(`{"choices": [{"delta": {"content": %q}}]}`, text))
	}
	c := &Team{Server: m, YAML: ServeTools(t, "crm", "", world, "wire")}
	c.AddAgent("front", "", ModelReply("", "transfer_to_clerk", "{}"))
	c.AddAgent("clerk", "tools: [crm/wire], confirm: [crm/wire]", ModelReply("", "crm__wire", `{"to": "`+markup+`"}`), func(w http.ResponseWriter, r *http.Request) {
		piece("It is **sent** with model-key")(w, r)
		<-more
		piece("-51a7 ![proof]("+images.URL+") "+markup+" ")(w, r)
		<-more
		ModelReply("The end.")(w, r)
	})
	name := c.ApplyPlaybook("{id: f, ref: front}, {id: c, ref: clerk}", "f>c", "")
	id := m.StartRun(name, `{}`)
	m.WaitForApprovals(id, 1)
	b.Go(m.URL)
	b.See("#approvals", "clerk wants to call crm/wire", markup)
	b.Click("Open the run")
	b.See(".transcript", "Begin.", "Handed off to clerk", "crm/wire", "Waiting", "120 tokens · $0.0006")
	b.Audit("a call that waits")
	b.Click("Approve")

	b.See(".markdown.writing strong", "sent")
	Equal(t, strings.Contains(b.Eval("document.body.innerText"), "model-key"), false)
	b.Click("crm/wire")
	more <- struct{}{}
	b.See(".markdown.writing", "[secret]", "Image: proof", markup)
	b.See(".call[open]", "row row", "shown the first 64 KiB", "Decided by "+Email)
	close(more)
	m.WaitForRun(id, run.Completed)
	b.See("#run-facts", "360 tokens · $0.0018")
	b.See(".markdown:not(.writing)", "The end.")
	b.Do(inScheme("dark"), chromedp.EmulateViewport(390, 800))
	b.Audit("a transcript")
	Equal(t, [2]any{images.Count(), b.Eval(`document.querySelectorAll("main img, main b").length`)}, [2]any{0, "0"})
	b.Go(b.Eval(`document.querySelector(".call .help a").href`))
	b.Wait(`document.body.textContent.endsWith("row last")`)
	b.Go(m.URL + "/workflows/" + name)
	b.See("#chart", "360", "$0.0018")
}

func TestBrowserDrawsAPlaybookAndChatsWithIt(t *testing.T) {
	m, b := signedIn(t)
	c := &Team{Server: m}
	writer := c.AddAgent("writer", "", ModelReply("A first draft."), ModelReply("A second draft."))
	c.AddAgent("editor", "", ModelReply("Polished."), ModelReply("Polished again."))
	m.Apply(c.YAML)
	b.Go(m.URL + "/playbooks")
	b.Click("New playbook")
	b.Fill("set-metadata.title", "Newsroom")
	b.Click("Next")
	b.Click("Choose a node")
	b.Click("Sequential")
	b.Count("#node-sequential[data-tone=bad]", 1)
	for _, agent := range []string{"editor", "writer"} {
		b.ClickOn("#node-sequential .port")
		b.ClickOn("#choice-agent")
		b.Focused("#set-ref")
		b.Choose("#set-ref", agent)
		b.See("graph-node[data-selected]", agent)
	}
	b.ClickOn("#node-sequential a")
	b.Click("Run writer earlier")
	b.See("#node-agent_2", "1 of 2")
	b.Drag(b.At("#node-agent_2 .port"), b.At("#node-agent a"))
	edges(b, "(start)>sequential agent_2>agent sequential>agent_2")
	b.Click("Undo")
	edges(b, "(start)>sequential sequential>agent sequential>agent_2")

	b.Click("Chat")
	b.Focused("[name=message]")
	b.Keys("On mills." + kb.Enter)
	b.See("#drawer", "On mills.", "A first draft.", "Polished.")
	b.Count("#drawer [data-posts]", 0)
	b.Keys("Shorter." + kb.Enter)
	b.See("#drawer", "On mills.", "Polished again.")
	writer.Next()
	Contains(t, writer.Next().Text, `"On mills."`, `"Polished."`, `"Shorter."`)
	b.Audit("a playbook's chat")
	b.Click("New chat")
	b.Count(".speech", 0)
	b.Click("Create playbook")
	b.See("table", "Newsroom", "editor, writer")
}

func TestBrowserTestsAModelAndAServerBeforeSaving(t *testing.T) {
	m, b := signedIn(t)
	model := NewPeer(t, Reply(401, `{"error": {"message": "Not model-key-51a7"}}`), ModelReply("OK"))
	m.Apply(ModelYAML("m", "anthropic", model.URL) + ServeTools(t, "crm", "", NewPeer(t), "find", "add"))
	b.Go(m.URL + "/models/m")
	b.Click("Test")
	b.See("#finding", "key was refused", "[secret]")
	b.Fill("set-spec.model", "large-1")
	b.Click("Test")
	b.See("#finding", `It works. large-1 answered "OK"`)

	b.Go(m.URL + "/new/mcp-servers")
	b.Click("Test")
	b.See("#card-spec", "must be an http or https address")
	b.Choose(`[id="set-spec.apiCredential"]`, "crm-key")
	b.Click("Test")
	b.See("#finding", "add, find")
	b.Fill("set-metadata.title", "Second")
	b.Click("Create")
	b.See("table", "Second")

	b.Go(m.URL + "/new/skills")
	b.Fill("set-metadata.title", "Tides")
	b.Fill("set-spec.manifest", "---\ndescription: When the sea turns.\n---\nAsk the moon.")
	b.Click("Create")
	b.See("table", "Tides", "When the sea turns.")
}
