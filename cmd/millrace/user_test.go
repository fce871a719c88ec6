package main

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	. "millrace/app/e2e/apptest"
)

func TestUserSetsALostPasswordWithOrWithoutTheServer(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	_, refusal := sh.run(exitFailed, "user")
	Contains(t, refusal, "no database", "MILLRACE_DATA_DIR")
	setPassword := func(password string, args ...string) string {
		cmd := sh.command(append([]string{"user", Email}, args...)...)
		cmd.Stdin = strings.NewReader(password)
		out, _ := cmd.CombinedOutput() // The output says whether it worked.
		return string(out)
	}

	// With the server running, the command creates the admin, who then gets the password wrong too often.
	m := sh.serve()
	Contains(t, setPassword(Password), "--role")
	Contains(t, setPassword(Password+"\r\n", "--role", "admin"), "is set")
	Equal(t, signIn(m.Client, Password), http.StatusSeeOther)
	for range 6 {
		signIn(m.Client, "forgotten")
	}

	// With the server stopped, it sets a new password, which works at once.
	m.stop(syscall.SIGTERM)
	Contains(t, setPassword("short"), "at least 10")
	Contains(t, setPassword("another password"), "is set")
	listed, _ := sh.run(0, "user")
	Contains(t, listed, Email, "default/default", "admin")
	m = sh.serve()
	Equal(t, signIn(m.Client, Password), http.StatusUnauthorized)
	Equal(t, signIn(m.Client, "another password"), http.StatusSeeOther)
}
