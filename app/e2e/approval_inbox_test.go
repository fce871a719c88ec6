package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func TestHomeListsOwnApprovalsFirstByExpiry(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Apply(QuestionSpec)
	operator := m.AddMember("operator@example.com", "operator")
	m.Askf(name, `{"n": "late", "seconds": 9000}`)
	m.Askf(name, `{"n": "soon", "seconds": 5000, "who": %q}`, operator.Email)
	want := []string{"soon", "late"}
	for i := range 31 {
		m.Askf(name, `{"n": "other%d", "who": "admin"}`, i)
		want = append(want, fmt.Sprint("other", i))
	}

	firstPage := operator.Session.Read("/")
	Contains(t, firstPage, "2 for you", "31 for others", "Only these may decide this: admin")
	nextLink := regexp.MustCompile(`/\?cursor=[\w-]+`).FindString(firstPage)
	secondPage := operator.Session.Read(nextLink)

	var got []string
	for _, match := range regexp.MustCompile(`Question (\w+)\.`).FindAllStringSubmatch(firstPage+secondPage, -1) {
		got = append(got, match[1])
	}
	Equal(t, strings.Join(got, " "), strings.Join(want, " "))
}

func TestATestRunAsksOnlyItsAuthorBeforeSending(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	author := m.AddMember("author@example.com", "editor")
	boss := m.AddMember("boss@example.com", "admin")
	startTest := func(spec string) string {
		author.Post("/workflows/-/draft", WorkflowYAML("private", spec))
		return author.StartTestRun("-")
	}
	sends := oneStepSpec(fmt.Sprintf("type: http, http: {method: POST, url: %q}", NewPeer(t).URL))
	sendsInAChild := oneStepSpec(childStep(m.Apply(sends)))

	for _, spec := range []string{sends, sendsInAChild} {
		id := startTest(spec)
		approval := author.WaitForApproval(id)
		Contains(t, author.Session.Read("/"), "Send it", "1 for you")

		NotContains(t, boss.Session.Read("/"), approval.ID)
		Contains(t, boss.Session.Read("/runs/"+id), "only its author")
		Equal(t, len(List[api.Approval](boss.Client, "/approvals")), 0)
		Equal(t, len(boss.OpenApprovals(id)), 0)
		Equal(t, approveOnPage(boss.Session, approval), "403")
		m.Refused(403, "POST", "/approvals/"+approval.ID, `{"approved": true}`, author.Email)

		author.Decide(approval, true, "")
		m.WaitForRun(id, run.Completed)
	}

	// A test is no way past the people whom a step names.
	approval := boss.WaitForApproval(startTest(ApprovalSpec("approvers: [admin]")))
	author.Refused(403, "POST", "/approvals/"+approval.ID, `{"approved": true}`, "admin")
	boss.Decide(approval, true, "")
}

func TestTheMigrationFindsWhoMayDecideEachOpenApproval(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	editor := m.AddMember("editor@example.com", "editor")

	// Four approvals, each for other people.
	m.Askf(m.Apply(QuestionSpec), `{}`)
	m.Askf(m.Apply(ApprovalSpec(`fields: [{name: odd, default: "a\u0000b"}]`)), `{}`)
	editor.Askf(m.Apply(ApprovalSpec("allowSelf: false")), `{}`)
	editor.Post("/workflows/-/draft", WorkflowYAML("private", ApprovalSpec("")))
	editor.WaitForApproval(editor.StartTestRun("-"))

	// The migration's UPDATE has to work out what the engine has written.
	migration, err := os.ReadFile(RepoPath("migrations/00009_pages.sql"))
	NoError(t, err)
	m.Exec("CREATE TEMPORARY TABLE written AS SELECT id, audience FROM approvals")
	m.Exec("UPDATE approvals SET audience = '{}'")
	m.Exec(regexp.MustCompile(`UPDATE approvals[^;]*`).FindString(string(migration)))
	restored := m.Count(`SELECT count(DISTINCT a.audience) FROM approvals a JOIN written w USING (id)
		WHERE a.audience::jsonb = w.audience::jsonb`)
	Equal(t, restored, 4)
}
