package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
	"millrace/db/dbtest"
)

const oauthCredential = "{kind: ApiCredential, metadata: {name: crm}, spec: {baseUrl: %q, auth: {type: oauth2, tokenUrl: %q, clientId: app, scopes: [a, b], secret: '%s'}}}\n---\n"

func accessToken(token string, seconds int) http.HandlerFunc {
	return Reply(200, fmt.Sprintf(`{"access_token": %q, "expires_in": %d}`, token, seconds))
}

func TestAnOAuthTokenIsSharedRenewedAndMasked(t *testing.T) {
	t.Parallel()
	m, tokens := Serve(t), NewPeer(t, accessToken("revoked-11aa", 3600), accessToken("brief-22bb99", 1), accessToken("lasting-33cc", 3600))
	crm := NewPeer(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		Reply(map[bool]int{true: 401, false: 200}[strings.Contains(r.Header.Get("Authorization"), "revoked") || r.URL.Path == "/never"], r.Header.Get("Authorization")+string(body))(w, r)
	})
	many := m.Applyf(oauthCredential+"steps: [{id: a, type: http, foreach: '{{ range(100) }}', concurrency: 100, http: {apiCredential: crm, method: POST, url: /, body: '!'}}]", crm.URL, tokens.URL, "s3cret+key/9")
	Equal(t, strings.Count(m.RunForResult(many, `{}`), `"Bearer [secret]!"`), 100)
	Contains(t, tokens.Next().Text, "grant_type=client_credentials", "scope=a+b")
	one := m.Applyf(httpStep, "apiCredential: crm, url: /")
	Until(t, "the brief token to be renewed", func() bool { return m.RunForResult(one, `{}`) != "" && tokens.Count() == 3 })
	before := crm.Count()
	m.RunToFailure(m.Applyf(httpStep, "apiCredential: crm, url: /never"), `{}`, "401")
	Equal(t, [2]int{crm.Count() - before, tokens.Count()}, [2]int{2, 4})

	echo := NewPeer(t, func(w http.ResponseWriter, r *http.Request) {
		Reply(400, `{"error": "invalid_client", "seen": "`+r.Header.Get("Authorization")+r.FormValue("client_secret")+`"}`)(w, r)
	})
	m.Refused(400, "POST", "/apply?name=w", fmt.Sprintf(oauthCredential+constant, crm.URL, echo.URL, "", "1"), "given again")
	m.Applyf(oauthCredential, crm.URL, echo.URL, "s3cret+key/9")
	m.RunToFailure(one, `{}`, `"crm" got no token`, "invalid_client", `"seen": "[secret]"`)
	m.Applyf(oauthCredential, crm.URL, strings.Replace(echo.URL, "127.0.0.1", "127.0.0.2", 1), "s3cret+key/9")
	m.RunToFailure(one, `{}`, "MILLRACE_ALLOW_HOSTS")
}

func TestQueriesFormsAndPages(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t, Reply(200, `{"items": [1, [2]], "next": "é &=+"}`), Reply(200, `{"items": null, "next": "b"}`), Reply(200, `{"items": [3], "next": "again"}`))
	paged := "steps: [{id: a, type: http, http: {method: POST, url: '" + peer.URL + "?z=1', query: {c: '{{ last.body.next }}', n: [0, null, false]}, form: {'a[b]': 'x y', e: ''}}, loop: {%s}}]"
	Equal(t, m.RunForResult(m.Applyf(paged, "maxRounds: 3, collect: '{{ output.body.items }}'"), `{}`), "[1,[2],3]")
	first, second := peer.Next(), peer.Next()
	Equal(t, first.URL.RawQuery+" "+first.Text+" "+first.Header.Get("Content-Type"), "z=1&n=0&n=false a%5Bb%5D=x%20y&e= application/x-www-form-urlencoded")
	Equal(t, second.URL.Query().Get("c"), "é &=+")
	m.RunToFailure(m.Applyf(paged, "maxRounds: 4, until: not output.body.next, collect: '{{ output.body.items }}'"), `{}`, "all 4 of its rounds")
	m.RunToFailure(m.Applyf(paged, "collect: '{{ output.body.itmes }}'"), `{}`, "after round 1", "itmes")
	m.RunToFailure(m.Applyf(paged, "collect: '{{ output.body }}'"), `{}`, "needs a list")
	m.Refused(400, "POST", "/apply?name=w", fmt.Sprintf(httpStep, "url: 'https://a.test', query: {a: {b: 1}}"), "a[name]")
	m.Refused(400, "POST", "/apply?name=w", fmt.Sprintf(httpStep, "url: 'https://a.test', form: {a: 1}, body: b"), "keep one")
}

func TestTooManyFailedItemsFailTheStep(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const spec = "steps: [{id: a, type: transform, foreach: [1, 0, 0, 1], continueOnError: true, transform: {value: '{{ 1 / item }}'}, %s}, {id: b, type: transform, transform: {value: handled}, needs: %s}]"
	Equal(t, m.RunForResult(m.Applyf(spec, "maxFailures: 2", "[a]"), `{}`), `"handled"`)
	Equal(t, Statuses(m.RunToFailure(m.Applyf(spec, "maxFailures: 1", "[a]"), `{}`, "than the 1 that maxFailures")), "a:failed b:skipped")
	Equal(t, Statuses(m.WaitForRun(m.StartRun(m.Applyf(spec, "maxFailures: 0, onError: b", "null"), `{}`), run.Completed)), "a:failed b:completed")
	m.Refused(400, "POST", "/apply?name=w", "steps: [{id: a, type: delay, delay: {seconds: 0}, maxFailures: 1}]", "needs foreach")
}

func TestAnApproverEditsButNotTheirOwnRun(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	starter, other := invited(m, m.Client, "starter@example.com", "operator"), invited(m, m.Client, "other@example.com", "operator")
	const fields = `fields: [{name: text, required: true, default: "{{ 'dra' ~ 'ft' }}"}, {name: n, type: number, default: "{{ 2 + 3 }}"}, {name: why}]`
	const loneApproval = "steps: [{id: ask, type: approval, approval: {%s}}]"
	child := m.Applyf(loneApproval, "allowSelf: false, "+fields)
	id := starter.StartRun(m.Applyf("steps: [{id: a, type: tool, tool: {tool: workflow/%s}}]", child), `{}`)
	path := "/approvals/" + m.WaitForApprovals(id, 1)[0].ID
	starter.Refused(403, "POST", path, `{"approved": true}`, "You started this run")
	Equal(t, starter.send("POST", path, url.Values{"decision": {"approve"}}), "403")
	for values, words := range map[string]string{`{"txet": "a"}`: "did you mean", `{"text": ""}`: "is required", `{"n": "1,5"}`: "values.n", `[1]`: "must be an object"} {
		other.Refused(400, "POST", path, `{"approved": true, "values": `+values+`}`, words)
	}
	Contains(t, other.read("POST", path, url.Values{"decision": {"approve"}, "note": {"my note"}, "input.text": {"my edit"}, "input.n": {"many"}}), "This must be a number", "my note", "my edit")
	other.send("POST", path, url.Values{"decision": {"approve"}, "input.text": {"a\r\nb"}, "input.n": {"5"}, "input.why": {""}})
	Contains(t, string(m.WaitForRun(id, run.Completed).Result), `"values":{"text":"a\nb","n":5}`)
	Contains(t, m.RunForResult(m.Applyf(loneApproval, "timeoutSeconds: 0.01, onTimeout: approve, "+fields), `{}`), `"reason":"timeout","values":{"text":"draft","n":5}`)
	m.RunToFailure(m.Applyf(approvalStep, `fields: [{name: n, type: number, default: "{{ 'x' }}"}]`), `{}`, "fields.0.default", "must be a number")
	m.Refused(400, "POST", "/apply?name=w", fmt.Sprintf(approvalStep, "fields: [{name: n, type: number, default: x}, {name: n}]"), "must be a number", "already named")
}

func TestACallbackEndsItsWaitExactlyOnce(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t)
	steps := "steps: [{id: tell, type: http, http: {method: POST, url: " + peer.URL + ", body: '{{ run.callbacks.w }}'}, next: w}, {id: w, type: wait, wait: {%s}}]"
	post := func(address, body string, headers ...string) int {
		status, _ := m.Send("POST", strings.TrimPrefix(address, m.URL), body, headers...)
		return status
	}
	// Each callback races the step's beginning.
	plain := m.Applyf(steps, "")
	for i := range 30 {
		id, address := m.StartRun(plain, `{}`), peer.Next().Text
		Equal(t, [2]int{post(address, fmt.Sprint("[", i, "]")), post(address, "{}")}, [2]int{202, 409})
		Equal(t, string(m.WaitForRun(id, run.Completed).Result), fmt.Sprintf(`{"body":[%d]}`, i))
	}
	id, address := m.StartRun(plain, `{}`), peer.Next().Text
	Until(t, "the wait", func() bool { return m.GetRun(id).Status == run.Waiting })
	Equal(t, m.GetRun(id).Steps[1].Callback+invited(m, m.Client, Email, "viewer").GetRun(id).Steps[1].Callback, address)
	Equal(t, len(m.WaitForApprovals(id, 0)), 0)
	Equal(t, [4]int{post(address+"A", ""), post(address[:len(address)-20], ""), post(address, strings.Repeat("x", 17<<20)), post(address, "{", "Content-Type", "application/json")}, [4]int{404, 404, 413, 400})
	Must[any](m.Client, "POST", "/runs/"+id+"/cancel", "")
	Equal(t, post(address, ""), 409)

	// The retry of a parent takes up its child, whose callback came while both had failed.
	parent := m.Applyf("steps: [{id: c, type: subworkflow, subworkflow: {inline: {"+steps+"}}}]", "timeoutSeconds: 0.01")
	failed := m.RunToFailure(parent, `{}`, "no callback came")
	Equal(t, post(peer.Next().Text, "late"), 202)
	Contains(t, string(m.WaitForRun(Must[api.Run](m.Client, "POST", "/runs/"+failed.ID+"/retry", "").ID, run.Completed).Result), `"result":{"body":"late"}`)

	for spec, words := range map[string]string{
		"start: w\nsteps: [{id: w, type: wait, next: w}]": "on a cycle", "steps: [{id: w, type: wait, foreach: [1]}]": "can't repeat", fmt.Sprintf(constant, `"{{ run.callbacks.v }}"`): "no wait step",
	} {
		m.Refused(400, "POST", "/apply?name=w", spec, words)
	}
}

func TestOnlyARealRunThatCompletesSavesState(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t, OK, Reply(400, ""), OK, OK, Reply(400, ""), OK)
	name := m.Applyf(`
inputs: [{name: extra}]
saveState: {n: "{{ steps.n.output }}", extra: "{{ inputs.extra }}"}
steps: [{id: n, type: transform, transform: {value: "{{ state.n | default(0) + 1 }}"}, next: call}, {id: call, type: http, http: {url: %q}}]`, peer.URL)
	path := "/workflows/" + name
	state := func() string { return string(Must[api.State](m.Client, "GET", path+"/state", "").Values) }
	retry := func(r api.Run) {
		m.WaitForRun(Must[api.Run](m.Client, "POST", "/runs/"+r.ID+"/retry", "").ID, run.Completed)
	}
	Contains(t, m.RunForResult(name, `{"extra": "kept"}`), `"status":200`)
	failed := m.RunToFailure(name, `{}`)
	Equal(t, state(), `{"n":1,"extra":"kept"}`)
	retry(failed)
	Equal(t, state(), `{"n":2,"extra":"kept"}`)
	m.RunForResult(name, `{}`)
	overtaken := m.RunToFailure(name, `{"extra": "stale"}`)
	m.RunForResult(name, `{}`)
	retry(overtaken)
	m.WaitForRun(Must[api.Run](m.Client, "POST", path+"/draft/runs", `{"inputs": {}}`).ID, run.Completed)
	Must[any](m.Client, "PUT", path+"/environments/dev", `{"version": 1}`)
	m.WaitForRun(Must[api.Run](m.Client, "POST", path+"/runs?environment=dev", "").ID, run.Completed)
	m.RunToFailure(name, `{"extra": "`+strings.Repeat("x", 1<<20)+`"}`, "limit is 1 MiB")
	Equal(t, state(), `{"n":4,"extra":"kept"}`)
	Must[any](m.Client, "DELETE", path+"/state", "")
	m.RunForResult(name, `{}`)
	Equal(t, state(), `{"n":1}`)
}

func TestASensitiveValueIsStoredNowhereInTheClear(t *testing.T) {
	t.Parallel()
	const token = "session-5be19c40"
	m, login := Serve(t), NewPeer(t, Reply(200, `{"token": "`+token+`", "link": "/?t=`+token+`", "pin": 731904}`))
	use := NewPeer(t, Reply(400, token), Reply(200, `{"echo": "`+token+`"}`))
	spec := fmt.Sprintf(`
steps:
- {id: in, type: http, foreach: [1], http: {url: %q}, sensitive: [body.token, body.pin], next: use}
- {id: use, type: http, http: {method: POST, url: %q, headers: {A: "{{ steps.in.output.0.body.token | reverse }}"}, body: "{{ steps.in.output.0.body }}"}, next: later}
- {id: later, type: http, http: {url: %[2]q}}
result: ["{{ steps.in.output.0.body }}", "{{ steps.later.output.body }}"]`, login.URL, use.URL)
	failed := m.RunToFailure(m.Apply(spec), `{}`, "[secret]")
	done := m.WaitForRun(Must[api.Run](m.Client, "POST", "/runs/"+failed.ID+"/retry", "").ID, run.Completed)
	Equal(t, string(done.Result), `[{"token":"[secret]","link":"/?t=[secret]","pin":"[secret]"},{"echo":"[secret]"}]`)
	use.Next()
	sent := use.Next()
	Contains(t, sent.Header.Get("A")+sent.Text, "04c91eb5-noisses", `"token":"`+token, `"pin":731904`)
	for _, path := range []string{"", "/steps/1", "/steps/1?index=0"} {
		_, text := m.Call("GET", "/runs/"+failed.ID+path, "")
		Equal(t, strings.Contains(text, "sealed"), false)
	}
	conn := dbtest.Connect(t, m.Settings.DatabaseURL)
	for _, table := range []string{"runs", "visits", "attempts", "parts", "items"} {
		Equal(t, Count(t, conn, "SELECT count(*) FROM "+table+" r WHERE r::text ~ '5be19c40|04c91eb5|: ?731904'"), 0)
	}
	m.Refused(400, "POST", "/apply?name=w", strings.Replace(spec, "output.0.body }}\", \"", "output.0.body.token }}\", \"", 1), "is sensitive")
	m.Refused(400, "POST", "/apply?name=w", strings.Replace(spec, "[body.token", "[token", 1), "nothing would be hidden")
	m.Refused(400, "POST", "/apply?name=w", "steps: [{id: a, type: prompt, prompt: {prompt: p}, sensitive: a}]", "can't keep")
}

func TestASensitiveObjectSparesShortValuesAndSurvivesAnEdit(t *testing.T) {
	t.Parallel()
	token := strings.Repeat("0123456789abcdef", 150)
	m, login := Serve(t), NewPeer(t, Reply(500, `{"token": "`+token+`"}`), Reply(200, `{"token": "`+token+`", "user": 1}`))
	use := NewPeer(t, Reply(400, "{}"), Reply(200, `{"count": 1}`))
	const spec = `
kind: AgenticWorkflow
metadata: {name: w}
spec:
  steps:
  - {id: in, type: http, http: {url: %q}, retry: {initialIntervalSeconds: 0}, sensitive: [%s], next: use}
  - {id: use, type: http, http: {url: %q, headers: {A: "{{ steps.in.output.body.token }}"}}}
  result: "{{ steps.use.output.body }}"`
	failed := m.RunToFailure(m.Applyf(spec, login.URL, "body", use.URL), `{}`)
	m.Applyf(spec, login.URL, "", use.URL)
	Equal(t, string(m.WaitForRun(Must[api.Run](m.Client, "POST", "/runs/"+failed.ID+"/retry", "").ID, run.Completed).Result), `{"count":1}`)
	Equal(t, use.Next().Header.Get("A")+use.Next().Header.Get("A"), token+token)
	m.RunToFailure(m.Applyf("workspace: {}\nsteps: [{id: c, type: command, retry: {maximumAttempts: 1}, sensitive: stdout, command: {command: 'printf %%0900x 81985529216486895; exit 3'}}]"), `{}`, "[secret]")
	Equal(t, Count(t, dbtest.Connect(t, m.Settings.DatabaseURL), "SELECT count(*) FROM attempts a WHERE a::text LIKE '%123456789abcdef%'"), 0)
}

func TestACallbackThatWasStoredInTimeOutlastsAnOutage(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	conn, id := dbtest.Connect(t, m.Settings.DatabaseURL), m.StartRun(m.Apply("steps: [{id: w, type: wait}]"), `{}`)
	Until(t, "the wait", func() bool { return m.GetRun(id).Status == run.Waiting })
	execute(t, conn, `CREATE FUNCTION unheard() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
		CREATE TRIGGER unheard BEFORE INSERT ON river_job FOR EACH ROW WHEN (NEW.queue = 'callback') EXECUTE FUNCTION unheard()`)
	status, _ := m.Send("POST", strings.TrimPrefix(m.GetRun(id).Steps[0].Callback, m.URL), "paid")
	Equal(t, status, 202)
	execute(t, conn, "UPDATE river_job SET scheduled_at = now() WHERE kind = 'timer'")
	Equal(t, string(m.WaitForRun(id, run.Completed).Result), `{"body":"paid"}`)
}

func TestASensitivePathCoversRepliesOfAnotherShape(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	for reply, want := range map[string]string{
		`token=session-5be19c40&x=1`: `"[secret]"`, `[{"token": "session-5be19c40"}]`: `"[secret]"`,
		`{"keys": ["session-5be19c40"], "n": 2}`: `{"keys":["[secret]"],"n":2}`,
	} {
		use := NewPeer(t)
		id := m.StartRun(m.Applyf(`
steps:
- {id: in, type: http, http: {url: %q}, sensitive: [body.token, "body.keys[0]"], next: copy}
- {id: copy, type: transform, transform: {value: "{{ steps.in.output.body }}"}, next: use}
- {id: use, type: http, http: {method: POST, url: %q, body: ["{{ steps.in.output.body }}", "{{ steps.copy.output }}"]}}
result: "{{ steps.copy.output }}"`, NewPeer(t, Reply(200, reply)).URL, use.URL), `{}`)
		Equal(t, string(m.WaitForRun(id, run.Completed).Result), want)
		Contains(t, use.Next().Text, "session-5be19c40", want)
		_, text := m.Call("GET", "/runs/"+id+"/steps/3", "")
		Contains(t, text, "not the value behind it")
	}
}

func TestAnApprovalsValuesCanBeEmptiedAndNeverHoldUpARefusal(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Apply("steps: [{id: a, type: approval, approval: {fields: [{name: n, type: number, default: 5}]}}]\nresult: '{{ steps.a.output.values }}'")
	for decision, want := range map[string]string{`{"approved": true, "values": {"n": ""}}`: `{}`, `{"approved": false, "values": {"n": "x"}}`: `{"n":5}`} {
		id := m.StartRun(name, `{}`)
		Must[any](m.Client, "POST", "/approvals/"+m.WaitForApprovals(id, 1)[0].ID, decision)
		Equal(t, string(m.WaitForRun(id, run.Completed).Result), want)
	}
	m.Refused(400, "POST", "/apply?name=w", "steps: [{id: a, type: approval, approval: {onTimeout: approve, fields: [{name: n, required: true}]}}]", "approve without it")
}
