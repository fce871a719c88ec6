package e2e

import (
	"bufio"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"millrace/app"
	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
	"millrace/db/dbtest"
)

func credentials(email, password string) url.Values {
	return url.Values{"email": {email}, "password": {password}}
}

func linkToken(by Client, email, role string) string {
	_, token, _ := strings.Cut(Must[api.Invitation](by, "POST", "/invitations", fmt.Sprintf(`{"email": %q, "role": %q}`, email, role)).Link, "token=")
	return token
}

// stream returns once the signals have begun. Its channel is closed when they end.
func stream(v visitor, query string) (first string, ended chan struct{}) {
	response := v.open("GET", "/signals?"+query, nil)
	lines, ended := bufio.NewScanner(response.Body), make(chan struct{})
	lines.Scan()
	first = lines.Text()
	go func() {
		defer close(ended)
		defer response.Body.Close()
		for lines.Scan() { //nolint:revive // Only the end matters.
		}
	}()
	return first, ended
}

func TestLosingAccessTakesEffectAtOnce(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	other := Serve(t, func(s *app.Settings) { *s = m.Settings })
	boss, deputy := invited(m, m.Client, "boss@example.com", "admin"), invited(m, m.Client, "deputy@example.com", "admin")
	name := m.Applyf(approvalStep, "")
	id, backDoor := deputy.StartRun(name, `{}`), linkToken(deputy.Client, "friend@example.com", "admin")

	_, ended := stream(deputy.visitor, "topic=runs")
	Must[api.Person](other.Client, "PUT", "/people/Deputy@example.com", `{"role": "viewer"}`)
	<-ended
	deputy.Refused(403, "POST", "/workflows/"+name+"/runs", `{}`, "viewer")
	Equal(t, deputy.send("POST", "/runs/"+id+"/cancel", nil), "403")
	Equal(t, deputy.send("GET", "/join?token="+backDoor, nil), "404")

	_, ended = stream(deputy.visitor, "topic="+id)
	var waiting sync.WaitGroup
	waiting.Go(func() { deputy.Refused(401, "GET", "/runs/"+id+"?wait=1h", "", "revoked") })
	Must[any](other.Client, "DELETE", "/people/deputy@example.com", "")
	<-ended
	waiting.Wait()
	Equal(t, deputy.send("GET", "/runs", nil), "/sign-in?next=%2Fruns")
	Equal(t, deputy.send("POST", "/sign-in", credentials(deputy.email, Password)), "401")

	boss.Refused(409, "DELETE", "/people/boss@example.com", "", "only admin")
	m.Refused(409, "PUT", "/people/boss@example.com", `{"role": "editor"}`, "only admin")
}

func TestTwoAdminsCannotRemoveEachOther(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	var both sync.WaitGroup
	for _, who := range []member{invited(m, m.Client, "a@example.com", "admin"), invited(m, m.Client, "b@example.com", "admin")} {
		both.Go(func() { m.Call("DELETE", "/people/"+who.email, "") })
	}
	both.Wait()
	Equal(t, len(Must[api.List[api.Person]](m.Client, "GET", "/people", "").Items), 1)
}

func TestAnInvitationWorksOnceAndOpensNoAccount(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	ours, rival, v := invited(m, m.Client, "ours@example.com", "editor"), outsider(m), newVisitor(t, m)
	join := func(v visitor, token, password string) string {
		return v.send("POST", "/join", url.Values{"token": {token}, "password": {password}})
	}
	replaced, token := linkToken(m.Client, "new@example.com", "admin"), linkToken(m.Client, "new@example.com", "viewer")
	Equal(t, join(v, replaced, Password)+join(v, token, "short")+join(v, token, Password)+join(v, token, Password), "404400/404")
	m.Refused(400, "POST", "/invitations", `{"email": "NEW@example.com", "role": "admin"}`, "a member")
	m.Refused(400, "POST", "/invitations", `{"email": "A <a@example.com>", "role": "admin"}`, "name@example.com")

	token = linkToken(rival.Client, ours.email, "viewer")
	Equal(t, join(rival.visitor, token, "the rival's choice")+join(ours.visitor, token, ""), "401/")
	Contains(t, ours.read("GET", "/", nil), "Tenant: rival/main")

	token = linkToken(m.Client, "late@example.com", "viewer")
	execute(t, dbtest.Connect(t, m.Settings.DatabaseURL), "UPDATE invitations SET expires_at = now()")
	Equal(t, join(v, token, Password), "404")
}

func TestTenantsWithTheSameNamesStayApart(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t)
	rival := outsider(m)
	spec := named("same", "triggers: {webhook: {enabled: true}}\n"+fmt.Sprintf(httpStep, `url: "`+peer.URL+`/{{ secret.K }}"`))
	for c, key := range map[Client]string{m.Client: "our-secret", rival.Client: "their-secret"} {
		c.Apply(spec)
		Must[any](c, "PUT", "/secrets/K", `{"value": "`+key+`"}`)
		c.RunForResult("same", `{}`)
		Equal(t, peer.Next().URL.Path, "/"+key)
	}
	hook := Must[api.WebhookSecret](rival.Client, "POST", "/workflows/same/webhook-secret", "")
	Equal(t, hook.URL, m.URL+"/api/workflow-webhooks/rival/main/same")
	m.NewWebhookSecret("same")
	status, _ := m.Deliver("same", hook.Secret, "{}")
	Equal(t, status, 401)
	private := Must[api.Resource](m.Client, "GET", "/workflows/"+m.Applyf(constant, "1"), "").ID
	rival.RunToFailure(rival.Applyf("steps: [{id: a, type: subworkflow, subworkflow: {workflow: %s}}]", private), `{}`, "There is no")
	first, _ := stream(rival.visitor, "topic="+m.Runs("same")[0].ID)
	Equal(t, first, "data: ")
	rival.Refused(403, "POST", "/tenants", `{"organization": "default", "name": "wedge"}`, "Only an admin of default/default")
	m.Refused(409, "POST", "/tenants", `{"organization": "rival", "name": "wedge", "email": "a@example.com"}`, "is taken")

	// A form from a tab that was left open goes to the tenant that the tab shows.
	both := joined(m, "token="+linkToken(m.Client, rival.email, "admin"), rival.email)
	both.send("POST", "/settings/secrets?tenant=2", url.Values{"name": {"LATE"}, "value": {"v"}})
	Equal(t, [2]int{len(Must[api.List[api.Secret]](m.Client, "GET", "/secrets", "").Items), len(Must[api.List[api.Secret]](rival.Client, "GET", "/secrets", "").Items)}, [2]int{1, 2})
	Contains(t, both.read("GET", "/runs/"+m.Runs("same")[0].ID+"?tenant=2", nil), "This is in default/default")
	Equal(t, rival.send("GET", "/runs?tenant=99", nil), "/?tenant=2")
}

func TestATokenHasARoleAndAnEnd(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	conn, editor := dbtest.Connect(t, m.Settings.DatabaseURL), invited(m, m.Client, "editor@example.com", "editor")
	editor.Refused(400, "POST", "/tokens", `{"name": "up", "role": "admin"}`, "your own")
	editor.Refused(400, "POST", "/tokens", `{"name": "script"}`, "another of your tokens")
	editor.Refused(400, "POST", "/tokens", `{"name": "old", "expiresAt": "2020-01-01T00:00:00Z"}`, "next 5 years")
	made := Must[api.APIToken](editor.Client, "POST", "/tokens", `{"name": "reader", "role": "viewer"}`)
	reader := Client{T: t, URL: m.URL, Token: made.Secret}
	Equal(t, time.Until(made.ExpiresAt) < 25*time.Hour, true) // No later than the one that made it.
	reader.Refused(403, "POST", "/apply", "{}", "workflows:write")
	Equal(t, Must[api.Me](reader, "GET", "/me", "").Name, "editor@example.com (reader)")
	_, listed := m.Call("GET", "/tokens", "")
	Equal(t, strings.Contains(listed, made.Secret[4:]), false)
	Equal(t, Count(t, conn, "SELECT count(*) FROM tokens t, audit a WHERE strpos(t::text || a::text, $1) > 0", made.Secret[4:]), 0)

	execute(t, conn, "UPDATE tokens SET expires_at = now() WHERE name = 'reader'")
	reader.Refused(401, "GET", "/me", "", "has expired")
	Must[any](m.Client, "DELETE", "/tokens/"+Must[api.List[api.APIToken]](m.Client, "GET", "/tokens", "").Items[1].ID.String(), "")
	reader.Refused(401, "GET", "/me", "", "revoked")
	editor.Refused(401, "GET", "/me", "", "revoked")
}

func TestPasswordsAreThrottledAndAChangeEndsOtherSessions(t *testing.T) {
	t.Parallel()
	m := Serve(t, func(s *app.Settings) { s.TrustedProxies = []string{"127.0.0.1"} })
	who, second := invited(m, m.Client, Email, "viewer"), newVisitor(t, m)
	from := func(address, email, password string) string {
		return second.send("POST", "/sign-in", credentials(email, password), "X-Forwarded-For", address)
	}
	for _, email := range []string{Email, "nobody@example.com"} {
		answers := make([]string, 12)
		var guesses sync.WaitGroup
		for i := range answers {
			guesses.Go(func() { answers[i] = from(fmt.Sprintf("192.0.2.%d, 2001:db8::%d", i, i), email, "a guess") })
		}
		guesses.Wait()
		Equal(t, strings.Count(strings.Join(answers, " "), "429"), 7)
	}
	Equal(t, from("2001:db8::ff", Email, Password)+from("198.51.100.1", Email, Password), "429/")
	execute(t, dbtest.Connect(t, m.Settings.DatabaseURL), "UPDATE guesses SET until = now()")
	address, _ := url.Parse(m.URL)
	session := func() string {
		for _, cookie := range second.client.Jar.Cookies(address) {
			if cookie.Name == "millrace_session" {
				return cookie.Value
			}
		}
		t.Fatal("there is no session cookie")
		return ""
	}
	planted := session()
	Equal(t, from("2001:db8::ff", Email, Password), "/")
	Equal(t, session() == planted, false)

	change := func(current, password string) string {
		return who.send("POST", "/settings", url.Values{"current": {current}, "password": {password}})
	}
	_, ended := stream(second, "topic=runs")
	Equal(t, change("not it at all", "a longer password")+change(Password, "short")+change(Password, "a longer password"), "400400/settings")
	<-ended
	Equal(t, who.send("GET", "/runs", nil)+second.send("GET", "/runs", nil)[:8], "200/sign-in")
	Equal(t, from("", Email, Password)+from("", Email, "a longer password"), "401/")
}

func TestApproversNarrowWhoMayDecide(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	named, operator, editor := invited(m, m.Client, "named@example.com", "operator"), invited(m, m.Client, "other@example.com", "operator"), invited(m, m.Client, "editor@example.com", "editor")
	name := m.Applyf("inputs: [{name: who, type: any}]\n"+approvalStep, `approvers: ["{{ inputs.who }}"]`)
	for who, c := range map[string][2]Client{`"Named@example.com"`: {m.Client, named.Client}, `["editor", "x@example.com"]`: {operator.Client, editor.Client}, `"editor"`: {named.Client, m.Client}} {
		id := m.StartRun(name, `{"who": `+who+`}`)
		a := m.WaitForApprovals(id, 1)[0]
		c[0].Refused(403, "POST", "/approvals/"+a.ID, `{"approved": true}`, "Only these")
		Equal(t, strings.Contains(operator.read("GET", "/runs/"+id, nil), `value="approve"`), false)
		Equal(t, operator.send("POST", "/approvals/"+a.ID, url.Values{"decision": {"approve"}}), "403")
		c[1].Decide(a, true, "")
		m.WaitForRun(id, run.Completed)
	}
	m.RunToFailure(name, `{}`, "comes to nobody")
	m.RunToFailure(name, `{"who": "a@example.com, b@example.com"}`, "one e-mail address")
	m.Refused(400, "POST", "/apply?name=x", fmt.Sprintf(approvalStep, "approvers: [managers]"), "approvers.0", "operator, editor or admin")
}

func TestATokenRevokesNoGreaterOneAndAnEmptyTenantIsNotLost(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	who := invited(m, m.Client, Email, "admin")
	great := Must[api.List[api.APIToken]](who.Client, "GET", "/tokens", "").Items[0]
	small := Must[map[string]any](who.Client, "POST", "/tokens", `{"name": "small", "role": "viewer"}`)["token"].(string)
	Client{T: t, URL: m.URL, Token: small}.Refused(403, "DELETE", "/tokens/"+great.ID.String(), "", "more than itself")

	const tenant = `{"name": "second", "email": "first@example.com"}`
	Must[any](who.Client, "POST", "/tenants", tenant)
	m.Refused(409, "POST", "/tenants", tenant, "taken")
	Must[any](who.Client, "DELETE", "/tokens/"+great.ID.String(), "")
	Must[any](m.Client, "POST", "/tenants", tenant)
}
