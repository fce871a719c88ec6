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

func TestEveryTemplateClonesAndPassesItsEvaluation(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	all := Must[api.List[api.Template]](m.Client, "GET", "/templates", "").Items
	files, _ := filepath.Glob(RepoPath("app/service/gallery/templates/*.yaml"))
	if len(all) != len(files) || len(all) < 12 {
		t.Fatalf("%d templates, of %d files", len(all), len(files))
	}
	for _, listed := range all {
		data, _ := os.ReadFile(RepoPath("app/service/gallery/templates/" + listed.ID + ".yaml"))
		if _, problems := format.Read([]format.File{{Data: data}}, field.Known{Catalog: field.Catalog{}}); len(problems.All()) > 0 {
			t.Errorf("%s: %v", listed.ID, problems.All())
		}
		clone := Must[api.SavedWorkflow](m.Client, "POST", "/templates/"+listed.ID+"/clone", "")
		if result := evaluated(m.Client, clone.Name+"-cases", 0); clone.Enabled || result.Status != "passed" {
			t.Errorf("%s: enabled %t, %+v", listed.ID, clone.Enabled, result.Cases)
		}
	}
}

func TestACloneAsksForWhatIsMissing(t *testing.T) {
	t.Parallel()
	m, slack := Serve(t), NewPeer(t, Reply(200, `{"ok": true, "ts": "1", "channel": "C1"}`))
	editor := invited(m, m.Client, "editor@example.com", "editor")
	needs := func(id string) (text string) {
		for _, n := range Must[api.Template](m.Client, "GET", "/templates/"+id, "").Needs {
			text += fmt.Sprintf("%s %s %t %s; ", n.Kind, n.Name, n.Met, string(n.Asks))
		}
		return text
	}
	Equal(t, needs("fix-the-build"), `ApiCredential github false {"baseUrl":"https://api.github.com","secret":""}; Commands  true ; Model  false ; `)

	order := `{"name": "news", "variables": {"channel": "#news"}, "credentials": {"slack": {"baseUrl": "` + slack.URL + `", "secret": "xoxb-77120"}}}`
	editor.Refused(403, "POST", "/templates/issue-notice/clone", order, "admin")
	m.Refused(400, "POST", "/templates/issue-notice/clone", strings.Replace(order, slack.URL, "nowhere", 1), "baseUrl")
	m.Refused(400, "POST", "/templates/invoice-extraction/clone", `{"variables": {"reviewAbove": "lots"}}`, "reviewAbove", "number")
	m.Refused(400, "POST", "/templates/issue-notice/clone", strings.Replace(order, "xoxb-77120", "", 1), "without its secret")
	m.Refused(404, "GET", "/workflows/news", "")
	Must[any](m.Client, "POST", "/templates/issue-notice/clone", order)
	m.Refused(409, "POST", "/templates/issue-notice/clone", `{"name": "news"}`, "taken")
	m.RunForResult("news", `{"repository": "a/b", "title": "t", "number": 1}`)
	sent := slack.Next()
	Contains(t, sent.Header.Get("Authorization")+sent.Text, "xoxb-77120", "#news")

	own := Must[api.Template](editor.Client, "POST", "/workflows/news/template", "")
	Equal(t, Must[api.Template](editor.Client, "POST", "/workflows/news/template", "").ID, own.ID)
	Equal(t, needs(own.ID), "ApiCredential slack true ; ")
	Equal(t, Must[api.SavedWorkflow](editor.Client, "POST", "/templates/"+own.ID+"/clone", "").Name, "news-2")
	editor.Refused(409, "DELETE", "/templates/issue-notice", "", "built-in")
	Must[any](editor.Client, "DELETE", "/templates/"+own.ID, "")
	m.Refused(404, "GET", "/templates/"+own.ID, "")
}

func TestEveryTemplatePassesItsEvaluationWithOtherVariables(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	for _, listed := range Must[api.List[api.Template]](m.Client, "GET", "/templates", "").Items {
		spec, _ := value.JSON(Must[api.Template](m.Client, "GET", "/templates/"+listed.ID, "").Spec).Object()
		for name, usual := range spec.Object("variables").All() {
			others := []string{"other/value"}
			switch usual.(type) {
			case value.Number:
				others = []string{"0.1", "45", "500", "5000000"}
			case []any:
				others = []string{`["https://one.example.com/", "https://two.example.com/up"]`}
			}
			for _, other := range others {
				clone := Must[api.SavedWorkflow](m.Client, "POST", "/templates/"+listed.ID+"/clone", fmt.Sprintf(`{"variables": {%q: %q}}`, name, other))
				if result := evaluated(m.Client, clone.Name+"-cases", 0); result.Status != "passed" {
					t.Errorf("%s with %s = %s: %+v", listed.ID, name, other, result.Cases)
				}
			}
		}
	}
}
