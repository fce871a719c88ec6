package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"millrace/app/api"
	"millrace/app/core/field"
	"millrace/app/core/format"
	"millrace/app/core/value"
	. "millrace/app/e2e/apptest"
)

var templateFolder = RepoPath("app/service/gallery/templates")

func cloneTemplate(c Client, id, options string) api.SavedWorkflow {
	c.T.Helper()
	return Must[api.SavedWorkflow](c, "POST", "/templates/"+id+"/clone", options)
}

func TestEveryTemplateClonesAndPassesItsEvaluation(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	templates := List[api.Template](m.Client, "/templates")
	files, err := filepath.Glob(filepath.Join(templateFolder, "*.yaml"))
	NoError(t, err)
	if len(templates) != len(files) || len(templates) < 12 {
		t.Fatalf("%d templates, of %d files", len(templates), len(files))
	}

	for _, template := range templates {
		data, err := os.ReadFile(filepath.Join(templateFolder, template.ID+".yaml"))
		NoError(t, err)
		_, problems := format.Read([]format.File{{Data: data}}, field.Known{Catalog: field.Catalog{}})
		if len(problems.All()) > 0 {
			t.Errorf("%s has problems: %v", template.ID, problems.All())
		}

		clone := cloneTemplate(m.Client, template.ID, "")
		if clone.Enabled {
			t.Errorf("the clone of %s is enabled", template.ID)
		}
		result := m.Evaluate(clone.Name+"-cases", 0)
		if result.Status != "passed" {
			t.Errorf("%s fails its evaluation: %+v", template.ID, result.Cases)
		}
	}
}

func TestEveryTemplatePassesItsEvaluationWithOtherVariables(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	for _, template := range List[api.Template](m.Client, "/templates") {
		spec, _ := value.JSON(Get[api.Template](m.Client, "/templates/"+template.ID).Spec).Object()
		for name, usual := range spec.Object("variables").All() {
			for _, other := range otherValuesLike(usual) {
				clone := cloneTemplate(m.Client, template.ID, fmt.Sprintf(`{"variables": {%q: %q}}`, name, other))
				result := m.Evaluate(clone.Name+"-cases", 0)
				if result.Status != "passed" {
					t.Errorf("%s with %s = %s: %+v", template.ID, name, other, result.Cases)
				}
			}
		}
	}
}

// otherValuesLike returns what somebody might type in place of a variable's usual value.
func otherValuesLike(usual any) []string {
	switch usual.(type) {
	case value.Number:
		return []string{"0.1", "45", "500", "5000000"}
	case []any:
		return []string{`["https://one.example.com/", "https://two.example.com/up"]`}
	default:
		return []string{"other/value"}
	}
}

// expectNeeds checks what a template needs. Each need is written as its kind, its name, "met" or "missing",
// and what a clone asks for.
func expectNeeds(m *Server, template string, want ...string) {
	m.T.Helper()
	var got []string
	for _, need := range Get[api.Template](m.Client, "/templates/"+template).Needs {
		state := "missing"
		if need.Met {
			state = "met"
		}
		words := strings.Fields(fmt.Sprintln(need.Kind, need.Name, state, string(need.Asks)))
		got = append(got, strings.Join(words, " "))
	}
	Equal(m.T, strings.Join(got, "\n"), strings.Join(want, "\n"))
}

func TestACloneAsksForWhatIsMissing(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	slack := NewPeer(t, Reply(200, `{"ok": true, "ts": "1", "channel": "C1"}`))
	editor := m.AddMember("editor@example.com", "editor")
	expectNeeds(m, "fix-the-build",
		`ApiCredential github missing {"baseUrl":"https://api.github.com","secret":""}`,
		"Commands met",
		"Model missing",
	)

	const clone, secret = "/templates/issue-notice/clone", "xoxb-77120"
	options := func(baseURL, secret string) string {
		return fmt.Sprintf(`{
			"name": "news",
			"variables": {"channel": "#news"},
			"credentials": {"slack": {"baseUrl": %q, "secret": %q}}
		}`, baseURL, secret)
	}
	editor.Refused(403, "POST", clone, options(slack.URL, secret), "admin")
	m.Refused(400, "POST", clone, options("nowhere", secret), "baseUrl")
	m.Refused(400, "POST", clone, options(slack.URL, ""), "without its secret")
	m.Refused(400, "POST", "/templates/invoice-extraction/clone", `{"variables": {"reviewAbove": "lots"}}`, "reviewAbove", "number")
	m.Refused(404, "GET", "/workflows/news", "")

	m.Post(clone, options(slack.URL, secret))
	m.Refused(409, "POST", clone, `{"name": "news"}`, "taken")
	m.RunToCompletion("news", `{"repository": "a/b", "title": "t", "number": 1}`)
	sent := slack.Next()
	Contains(t, sent.Header.Get("Authorization"), secret)
	Contains(t, sent.Text, "#news")

	// A workflow can become a template of the tenant's own, and only such a template can be deleted.
	own := Must[api.Template](editor.Client, "POST", "/workflows/news/template", "")
	Equal(t, Must[api.Template](editor.Client, "POST", "/workflows/news/template", "").ID, own.ID)
	expectNeeds(m, own.ID, "ApiCredential slack met")
	Equal(t, cloneTemplate(editor.Client, own.ID, "").Name, "news-2")
	editor.Refused(409, "DELETE", "/templates/issue-notice", "", "built-in")
	editor.Delete("/templates/" + own.ID)
	m.Refused(404, "GET", "/templates/"+own.ID, "")
}
