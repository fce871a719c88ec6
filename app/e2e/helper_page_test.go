package e2e

import (
	"bufio"
	"io"
	"net/url"
	"strings"

	"millrace/app/api"
	. "millrace/app/e2e/apptest"
)

// setupForm is the form that creates the first admin.
func setupForm(m *Server, email, password string) url.Values {
	return url.Values{"token": {LinkToken(m.App.SetupURL)}, "email": {email}, "password": {password}}
}

// acceptInvitation submits the form behind an invitation's link, and returns the outcome.
func acceptInvitation(s Session, token, password string) string {
	s.T.Helper()
	return s.Post("/join", url.Values{"token": {token}, "password": {password}})
}

// approveOnPage submits the form that grants an approval, and returns the outcome.
func approveOnPage(s Session, approval api.Approval) string {
	s.T.Helper()
	return s.Post("/approvals/"+approval.ID, url.Values{"decision": {"approve"}})
}

// expectSignedOut checks that a page leads the session to the sign-in form.
func expectSignedOut(s Session) {
	s.T.Helper()
	Equal(s.T, s.Get("/runs"), "/sign-in?next=%2Fruns")
}

// openSignals opens the stream that keeps pages up to date. It returns the stream's first line,
// and a channel that is closed when the stream ends.
func openSignals(s Session, topic string) (firstLine string, ended <-chan struct{}) {
	s.T.Helper()
	response := s.Do("GET", "/signals?topic="+topic, nil)
	stream := bufio.NewReader(response.Body)
	line, _ := stream.ReadString('\n')

	done := make(chan struct{})
	go func() {
		defer close(done)
		defer response.Body.Close()
		_, _ = io.Copy(io.Discard, stream)
	}()
	return strings.TrimSuffix(line, "\n"), done
}
