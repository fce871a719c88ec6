package e2e

import (
	"sync"
	"testing"

	"millrace/app/api"
	. "millrace/app/e2e/apptest"
)

func TestLosingAccessTakesEffectAtOnce(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	other := m.ServeAnother()
	boss := m.AddMember("boss@example.com", "admin")
	deputy := m.AddMember("deputy@example.com", "admin")
	name := m.Apply(ApprovalSpec(""))
	id := deputy.StartRun(name, `{}`)
	invitation := deputy.Invite("friend@example.com", "admin")

	// A lesser role, given at another server, ends the deputy's streams and voids the invitation.
	_, signalsEnded := openSignals(deputy.Session, "runs")
	other.Put("/people/Deputy@example.com", `{"role": "viewer"}`)
	<-signalsEnded
	deputy.Refused(403, "POST", "/workflows/"+name+"/runs", `{}`, "viewer")
	Equal(t, deputy.Session.Post("/runs/"+id+"/cancel", nil), "403")
	Equal(t, deputy.Session.Get("/join?token="+invitation), "404")

	// A removal also ends a call that is waiting.
	_, signalsEnded = openSignals(deputy.Session, id)
	var waiting sync.WaitGroup
	waiting.Go(func() { deputy.Refused(401, "GET", "/runs/"+id+"?wait=1h", "", "revoked") })
	other.Delete("/people/deputy@example.com")
	<-signalsEnded
	waiting.Wait()
	expectSignedOut(deputy.Session)
	Equal(t, deputy.Session.SignIn(deputy.Email, Password), "401")

	boss.Refused(409, "DELETE", "/people/boss@example.com", "", "only admin")
	m.Refused(409, "PUT", "/people/boss@example.com", `{"role": "editor"}`, "only admin")
}

func TestTheLastTwoAdminsCannotBothBeRemovedAtOnce(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	admins := []Member{m.AddMember("a@example.com", "admin"), m.AddMember("b@example.com", "admin")}
	var removals sync.WaitGroup
	for _, admin := range admins {
		removals.Go(func() { m.Call("DELETE", "/people/"+admin.Email, "") })
	}
	removals.Wait()
	Equal(t, len(List[api.Person](m.Client, "/people")), 1)
}

func TestAnInvitationWorksOnceAndOpensNoExistingAccount(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	ours := m.AddMember("ours@example.com", "editor")
	rival := m.AddRivalTenant()
	newcomer := m.NewSession()

	replaced := m.Invite("new@example.com", "admin")
	invitation := m.Invite("new@example.com", "viewer")
	Equal(t, acceptInvitation(newcomer, replaced, Password), "404")
	Equal(t, acceptInvitation(newcomer, invitation, "short"), "400")
	Equal(t, acceptInvitation(newcomer, invitation, Password), "/")
	Equal(t, acceptInvitation(newcomer, invitation, Password), "404")
	m.Refused(400, "POST", "/invitations", `{"email": "NEW@example.com", "role": "admin"}`, "a member")
	m.Refused(400, "POST", "/invitations", `{"email": "A <a@example.com>", "role": "admin"}`, "name@example.com")

	// Whoever invites a person who has an account can't use the link to choose their password.
	invitation = rival.Invite(ours.Email, "viewer")
	Equal(t, acceptInvitation(rival.Session, invitation, "the rival's choice"), "401")
	Equal(t, acceptInvitation(ours.Session, invitation, ""), "/")
	Contains(t, ours.Session.Read("/"), "Tenant: rival/main")

	expired := m.Invite("late@example.com", "viewer")
	m.Exec("UPDATE invitations SET expires_at = now()")
	Equal(t, acceptInvitation(newcomer, expired, Password), "404")
}
