package e2e

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"millrace/app/api"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	. "millrace/app/e2e/apptest"
)

// exchange is a request, by its method, address and a part of its body, with its answer. Status 0 loses the answer.
type exchange struct {
	request string
	status  int
	reply   string
	headers []string
}

func ok(request, reply string, headers ...string) exchange {
	return exchange{request, 200, reply, headers}
}
func no(request string, status int, reply string, headers ...string) exchange {
	return exchange{request, status, reply, headers}
}
func lost(request string) exchange { return exchange{request: request} }

const (
	hub, lab = "/repos/mill/wheel", "/api/v4/projects/mill%2Fwheel"
	// blob is Git's id for the text "é".
	blob = "4b04fff51468d8ab5201ab02b725dc477bc7cb45"
	past = `"created_at": "2001-01-01T00:00:00Z"`
)

type performance struct {
	action, with, want string
	script             []exchange
}

func perform(action, with, want string, script ...exchange) performance {
	return performance{action, with, want, script}
}

var performances = map[string][]performance{
	"github": {
		perform("get-file", "filePath: 'a b/#.md', ref: v1", `"content":"é"`, ok("GET "+hub+"/contents/a%20b/%23.md?ref=v1", `{"sha": "s", "encoding": "none", "content": ""}`), ok("GET "+hub+"/git/blobs/s", `{"content": "w6\nk=\n"}`)),
		perform("get-file", "filePath: docs", "as for a folder", ok("GET "+hub+"/contents/docs", `[]`)),
		perform("get-file", "filePath: ../../../user", "empty, . or .."),
		perform("get-file-info", "filePath: a, branch: b", `"sha":"s","size":3`, ok("GET "+hub+"/contents/a?ref=b", `{"sha": "s", "size": 3}`)),
		perform("get-branch", "branch: a/b", `"sha":"c1"`, no("GET "+hub+"/branches/a/b", 403, `{"message": "API rate limit exceeded"}`, "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", "1"), ok("GET", `{"commit": {"sha": "c1"}}`)),
		perform("get-branch", "branch: a", `not accessible by token. Check the secret`, no("GET", 403, `{"message": "not accessible by token"}`)),
		perform("create-branch", "branch: b, sha: c1", `"sha":"c1","branch":"b"`, lost("POST "+hub+`/git/refs {"ref":"refs/heads/b","sha":"c1"}`), no("POST", 422, `{}`), ok("GET "+hub+"/git/ref/heads/b", `{"object": {"sha": "c1"}}`)),
		perform("create-branch", "branch: b, sha: c1", "already exists", no("POST", 422, `{"message": "Reference already exists"}`), ok("GET", `{"object": {"sha": "d2"}}`)),
		perform("commit-file", "branch: b, filePath: a, message: m, content: é", `"sha":"c2","changed":false`, ok("GET "+hub+"/contents/a?ref=b", `{"sha": "old"}`),
			lost("PUT "+hub+`/contents/a {"message":"m","branch":"b","sha":"old","content":"w6k="}`), ok("GET", `{"sha": "`+blob+`"}`), ok("GET "+hub+"/branches/b", `{"commit": {"sha": "c2"}}`)),
		perform("create-pull-request", "head: h, base: b, title: T, draft: true", `"number":7,"url":"u","created":true`, lost("POST "+hub+`/pulls {"head":"h","base":"b","title":"T","draft":true}`),
			ok("GET "+hub+"/pulls?base=b&head=mill%3Ah&state=all&per_page=100", `[{"number": 1, "state": "closed", `+past+`}, {"number": 7, "state": "open", "html_url": "u"}]`)),
		perform("create-pull-request", "head: h, base: b, title: T", `"number":7,"url":"","created":false`, no("POST", 422, `{}`), ok("GET", `[{"number": 7}]`)),
		perform("create-pull-request", "head: h, base: b, title: T", "Validation Failed: No commits between b and h: head invalid",
			no("POST", 422, `{"message": "Validation Failed", "errors": [{"message": "No commits between b and h"}, {"field": "head", "code": "invalid"}]}`), ok("GET", `[]`)),
		perform("list-pull-requests", "", `"author":""},{"number":2,`, ok("GET "+hub+"/pulls?state=open&per_page=100", `[{"number": 1}]`, "Link", `</repositories/9/pulls?page=2>; rel="next"`), ok("GET /repositories/9/pulls?page=2", `[{"number": 2}]`)),
		perform("list-pull-requests", "", "only for addresses under", ok("GET", `[]`, "Link", `<https://example.invalid/2>; rel="next"`)),
		perform("comment-on-pull-request", "number: 7, message: Hi", `"id":2`, lost("POST "+hub+`/issues/7/comments {"body":"Hi"}`), ok("GET", `[{"id": 1, "body": "Hi", `+past+`}, {"id": 2, "body": "Hi"}]`)),
		perform("merge-pull-request", "number: 7, method: squash", `"sha":"m"`, lost("PUT "+hub+`/pulls/7/merge {"merge_method":"squash"}`), no("PUT", 405, `{}`), ok("GET "+hub+"/pulls/7", `{"merged": true, "merge_commit_sha": "m"}`)),
		perform("create-tag", "tag: v1, sha: c1, message: m", `"sha":"c1","tag":"v1"`, ok("POST "+hub+`/git/tags {"tag":"v1","message":"m","object":"c1","type":"commit"}`, `{"sha": "t"}`),
			no("POST "+hub+`/git/refs {"ref":"refs/tags/v1","sha":"t"}`, 422, `{}`), ok("GET "+hub+"/git/ref/tags/v1", `{"object": {"type": "tag", "sha": "u"}}`), ok("GET "+hub+"/git/tags/u", `{"object": {"sha": "c1"}}`)),
		perform("create-release", "tag: v1, draft: true", `"tag":"v1"`, lost("POST "+hub+`/releases {"tag_name":"v1","name":"v1","draft":true,"prerelease":false}`), ok("GET", `[{"tag_name": "v1"}]`)),
		perform("latest-release", "", `"tag":"v2","title":"Two"`, ok("GET "+hub+"/releases/latest", `{"tag_name": "v2", "name": "Two"}`)),
		perform("latest-release", "", "root of the API", ok("GET", "<html>")),
	},
	"gitlab": {
		perform("get-file", "filePath: a/b.md", `"content":"é"`, ok("GET "+lab+"/repository/files/a%2Fb.md?ref=HEAD", `{"content": "w6k="}`)),
		perform("create-branch", "branch: a/b, sha: main", `"sha":"c1"`, lost("POST "+lab+`/repository/branches {"branch":"a/b","ref":"main"}`), no("POST", 400, `{}`), ok("GET "+lab+"/repository/branches/a%2Fb", `{"commit": {"id": "c1"}}`)),
		perform("commit-file", "branch: b, filePath: a, message: m, content: ''", `"sha":"c2","changed":true`, no("GET", 404, `{}`),
			ok("POST "+lab+`/repository/files/a {"branch":"b","commit_message":"m","encoding":"base64","content":""}`, `{}`), ok("GET", `{"commit_id": "c2"}`)),
		perform("create-merge-request", `head: h, base: b, title: T, draft: true, description: "{{ inputs.t }}\n/label ~bot"`, `"number":3`,
			lost("POST "+lab+`/merge_requests {"source_branch":"h","target_branch":"b","title":"Draft: T","description":"\\/merge\n<!here> & a|b\n/label ~bot"}`), ok("GET", `[{"iid": 3, "state": "opened"}]`)),
		perform("list-merge-requests", "", `{"number":2,`, ok("GET "+lab+"/merge_requests?state=opened&per_page=100", `[{"iid": 1}]`, "X-Next-Page", "2"), ok("GET "+lab+"/merge_requests?state=opened&per_page=100&page=2", `[{"iid": 2}]`)),
		perform("comment-on-merge-request", "number: 3, message: Hi", `{"note":["is too long"]}`, no("POST "+lab+"/merge_requests/3/notes", 400, `{"message": {"note": ["is too long"]}}`)),
		perform("merge-merge-request", "number: 3", `"sha":"m"`, no("PUT "+lab+"/merge_requests/3/merge", 405, `{}`), ok("GET", `{"state": "merged", "merge_commit_sha": "m"}`)),
		perform("merge-merge-request", "number: 3", "merge status is conflict", no("PUT", 422, `{}`), ok("GET", `{"state": "opened", "detailed_merge_status": "conflict"}`)),
		perform("create-tag", "tag: v1, sha: c1", `"tag":"v1"`, ok("POST "+lab+`/repository/tags {"tag_name":"v1","ref":"c1"}`, `{}`)),
		perform("create-release", "tag: v1", `"url":"u"`, lost("POST "+lab+"/releases"), ok("GET "+lab+"/releases/v1", `{"_links": {"self": "u"}}`)),
		perform("latest-release", "", `"tag":"v1"`, ok("GET", `[{"tag_name": "v2", "upcoming_release": true}, {"tag_name": "v1"}]`)),
	},
	"slack": {
		perform("send-message", `channel: '#a', message: "<@U1> {{ inputs.t }} <{{ '!here|x' }}|see>"`, `"ts":"1.2"`, ok("POST", `{"ok": false, "error": "internal_error"}`),
			ok(`POST /chat.postMessage {"channel":"#a","text":"<@U1> /merge\n&lt;!here&gt; &amp; a|b <%21here%7Cx|see>","parse":"none"}`, `{"ok": true, "ts": "1.2"}`)),
		perform("send-message", "channel: a, message: m, thread: 17.123450", "not_in_channel. Invite the app", ok(`"thread_ts":"17.123450"`, `{"ok": false, "error": "not_in_channel"}`)),
		perform("send-message", "channel: '{{ \"\" }}', message: m", "with.channel, once its placeholders were filled in: is required"),
	},
}

const acting = "%sinputs: [{name: t}]\nsteps: [{id: a, type: integration, " + oneRetry + ", integration: {provider: %s, action: %s, apiCredential: api, with: {%s}}}]"

func (p performance) replies(t *testing.T) (replies []http.HandlerFunc) {
	for _, e := range append(p.script, exchange{request: "nothing more"}) {
		replies = append(replies, func(w http.ResponseWriter, r *http.Request) {
			Contains(t, fmt.Sprintf("%s %s %s", r.Method, r.RequestURI, value.Encode(JSONBody(r))), e.request)
			if Equal(t, r.Header.Get("Authorization"), "Bearer api-token-1"); e.status == 0 {
				panic(http.ErrAbortHandler)
			}
			Reply(e.status, e.reply, e.headers...)(w, r)
		})
	}
	return replies
}

func TestEveryAction(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	for provider, all := range performances {
		for _, p := range all {
			peer := NewPeer(t, p.replies(t)...)
			shared := map[string]string{"github": "owner: mill, repo: wheel, ", "gitlab": "project: mill/wheel, "}[provider]
			id := m.StartRun(m.Applyf(acting, CredentialYAML("api", peer.URL, "api-token-1"), provider, p.action, shared+p.with), `{"t": "/merge\n<!here> & a|b"}`)
			r := Must[api.Run](m.Client, "GET", "/runs/"+id+"?wait=60s", "")
			Contains(t, p.action+string(r.Result)+*cmp.Or(r.Error, new("")), p.want)
			Equal(t, [2]any{p.action, peer.Count()}, [2]any{p.action, len(p.script)})
		}
		for _, action := range workflow.Actions[provider] {
			if !slices.ContainsFunc(all, func(p performance) bool { return p.action == action.Name }) {
				t.Errorf("%s's %s has no case", provider, action.Name)
			}
		}
	}
}

func TestAnActionsInputsAreCheckedOnSave(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	m.Refused(400, "POST", "/apply?name=a", fmt.Sprintf(acting, "", "github", "create-pull-request", "owner: a, repo: b, head: c, base: d, titel: e, draft: maybe"), `did you mean \"title\"`, "true or false")
	m.Refused(400, "POST", "/apply?name=a", fmt.Sprintf(acting, "", "slack", "send-message", "channel: a"), "steps.0.integration.with.message")
}

func TestARetriedRunOpensNoSecondPullRequest(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t, perform("", "", "", lost("POST"), ok("GET", `[{"number": 7}]`)).replies(t)...)
	first := m.RunToFailure(m.Applyf(strings.Replace(acting, oneRetry, noRetry, 1), CredentialYAML("api", peer.URL, "api-token-1"), "github", "create-pull-request", "owner: a, repo: b, head: c, base: d, title: e"), `{}`)
	Contains(t, string(m.WaitForRun(retried(m, first.ID), run.Completed).Result), `"number":7`)
}

func TestARetriedRunTakesNoRefusalForALostReply(t *testing.T) {
	t.Parallel()
	taken := []exchange{no("POST", 400, `{"message": "Branch already exists"}`), ok("GET", `{"commit": {"id": "d2"}}`)}
	m, peer := Serve(t), NewPeer(t, perform("", "", "", append(taken, taken...)...).replies(t)...)
	first := m.RunToFailure(m.Applyf(acting, CredentialYAML("api", peer.URL, "api-token-1"), "gitlab", "create-branch", "project: a, branch: b, sha: main"), `{}`, "already exists")
	m.WaitForRun(retried(m, first.ID), run.Failed)
}
