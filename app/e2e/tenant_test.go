package e2e

import (
	"net/url"
	"testing"

	"millrace/app/api"
	. "millrace/app/e2e/apptest"
)

func TestTenantsWithTheSameNamesStayApart(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t)
	rival := m.AddRivalTenant()
	file := WorkflowYAML("same", webhookTrigger+getSpec(peer.URL+"/{{ secret.K }}"))
	for secret, c := range map[string]Client{"our-secret": m.Client, "their-secret": rival.Client} {
		c.Apply(file)
		c.SetSecret("K", secret)
		c.RunToCompletion("same", `{}`)
		Equal(t, peer.Next().URL.Path, "/"+secret)
	}
	ourRun := m.Runs("same")[0].ID

	// Their webhook secret doesn't open our webhook.
	theirs := Must[api.WebhookSecret](rival.Client, "POST", "/workflows/same/webhook-secret", "")
	Equal(t, theirs.URL, m.URL+"/api/workflow-webhooks/rival/main/same")
	m.NewWebhookSecret("same")
	status, _ := m.Deliver("same", theirs.Secret, "{}")
	Equal(t, status, 401)

	// Our ids lead them nowhere.
	ourWorkflow := Get[api.Resource](m.Client, "/workflows/"+m.Apply(ConstantSpec("1"))).ID
	rival.RunToFailure(rival.Apply(oneStepSpec(childStep(ourWorkflow))), `{}`, "There is no")
	topics, _ := openSignals(rival.Session, ourRun)
	Equal(t, topics, "data: ")

	// Neither can add a tenant to the other's organization.
	rival.Refused(403, "POST", "/tenants", `{"organization": "default", "name": "wedge"}`, "Only an admin of default/default")
	m.Refused(409, "POST", "/tenants", `{"organization": "rival", "name": "wedge", "email": "a@example.com"}`, "is taken")

	// A form from a tab that was left open goes to the tenant that the tab shows.
	inBoth := m.AddMember(rival.Email, "admin").Session
	inBoth.Post("/settings/secrets?tenant=2", url.Values{"name": {"LATE"}, "value": {"v"}})
	Equal(t, len(List[api.Secret](m.Client, "/secrets")), 1)
	Equal(t, len(List[api.Secret](rival.Client, "/secrets")), 2)
	Contains(t, inBoth.Read("/runs/"+ourRun+"?tenant=2"), "This is in default/default")
	Equal(t, rival.Session.Get("/runs?tenant=99"), "/?tenant=2")
}

func TestAnAddressOfALostTenantLeadsToTheRemainingOne(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	rival := m.AddRivalTenant()
	person := m.AddMember("both@example.com", "editor")
	acceptInvitation(person.Session, rival.Invite(person.Email, "editor"), "")
	rival.Delete("/people/" + person.Email)

	Equal(t, person.Session.Post("/example?tenant=2", nil), "/")
	Contains(t, person.Session.Read("/"), "don't belong to the tenant", "default/default", "Nothing was done")
	Equal(t, person.Session.Post("/example", nil, "HX-Request", "true", "X-Tenant", "2"), "403")
	Equal(t, countRuns(m), 0)

	// The same holds for the address that a sign-in leads to.
	s := m.NewSession()
	next := s.Post("/sign-in", url.Values{"email": {person.Email}, "password": {Password}, "next": {"/runs?tenant=2"}})
	Equal(t, s.Get(next), "/")
	Contains(t, s.Read("/"), "don't belong to the tenant", "default/default")
}

func TestAnEmptyTenantCanBeCreatedAgainOnceItsInvitationIsVoid(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	admin := m.AddMember(Email, "admin")
	const tenant = `{"name": "second", "email": "first@example.com"}`
	admin.Post("/tenants", tenant)
	m.Refused(409, "POST", "/tenants", tenant, "taken")

	// The invitation ends with the token that made it.
	admin.Delete(tokenPath(List[api.APIToken](admin.Client, "/tokens")[0]))
	m.Post("/tenants", tenant)
}
