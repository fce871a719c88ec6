package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

// serveGit starts a GitServer, and saves the credential "git" for it.
func serveGit(m *Server, script string) *GitServer {
	m.T.Helper()
	origin := NewGitServer(m.T, script)
	m.Apply(CredentialYAML("git", origin.URL, GitToken))
	return origin
}

// inputT gives the input t of a WorkspaceSpec a text.
func inputT(text string) string { return fmt.Sprintf(`{"t": %q}`, text) }

func TestCloneTakesABranchATagOrACommit(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	origin := NewGitServer(t, `
		echo one > f; git add f; git commit -qm One
		git tag -am One v1
		git branch old/line
		echo two > f`)
	firstCommit := origin.Sh("git rev-parse main~")
	m.Apply(CredentialYAML("git", origin.URL+"/api/v4", GitToken))
	name := m.Apply(WorkspaceSpec("",
		CloneStep("ref: '{{ inputs.t }}', path: a/b"),
		CommandStep("cd a/b; cat f; git status --short; git rev-parse HEAD"),
	))

	for _, ref := range []string{"old/line", "v1", firstCommit, firstCommit[:9]} {
		Contains(t, m.RunForResult(name, inputT(ref)), `"stdout":"one\n`+firstCommit+`\n"`)
	}
	Contains(t, string(m.RunToCompletion(name, `{}`).Outputs), `"ref":"main"`, `"stdout":"two\n`)

	wholeHistory := m.Apply(WorkspaceSpec("",
		CloneStep("depth: 0"),
		CommandStep("git describe --abbrev=0; git rev-list --count origin/main"),
	))
	Contains(t, m.RunForResult(wholeHistory, `{}`), `"stdout":"v1\n2\n"`)

	m.RunToFailure(name, inputT("gone"), `no branch, tag or commit "gone"`)
	m.RunToFailure(name, inputT(strings.Repeat("a", 40)), "no branch, tag or commit")
	m.RunToFailure(name, inputT("--upload-pack=id"), "doesn't take as a name")
}

func TestACloneStaysOnItsHostAndInItsFolder(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	origin := serveGit(m, "ln -s .. up")

	anyRepo := m.Apply(WorkspaceSpec("", "type: clone, clone: {apiCredential: git, repo: '{{ inputs.t }}'}"))
	otherHost := NewPeer(t)
	m.RunToFailure(anyRepo, inputT(otherHost.URL+"/a"), "not an address")
	Equal(t, otherHost.Count(), 0)
	m.RunToFailure(anyRepo, inputT("mill/gone.git"), "there is no repository")
	m.RunToFailure(anyRepo, inputT("mill/../mill/wheel.git"), "must be a path")
	m.RunToFailure(anyRepo, inputT("a?b"), "must be a path")
	m.RunToFailure(anyRepo, inputT(""), "not allowed")

	anyPath := m.Apply(WorkspaceSpec("", CloneStep("path: first"), CloneStep("path: '{{ inputs.t }}'")))
	m.RunToFailure(anyPath, inputT("../x"), "outside the workspace")
	m.RunToFailure(anyPath, inputT(filepath.Join(t.TempDir(), "x")), "outside the workspace")
	m.RunToFailure(anyPath, inputT("first/up/x"), "symbolic link")
	m.RunToFailure(anyPath, inputT("first"), "not empty")

	clones := m.Apply(WorkspaceSpec("", CloneStep("")))
	clonesAfterACommand := m.Apply(WorkspaceSpec("", CommandStep("true"), childStep(clones)))
	m.RunToFailure(clonesAfterACommand, `{}`, "Clone before any command")

	m.Apply(CredentialYAML("git", origin.URL, "wrong-token-1"))
	name := m.Apply(WorkspaceSpec("", CloneStep(""), CommandStep("true")))
	r := m.RunToFailure(name, `{}`, `"git" was refused`, "not with [secret]")
	Equal(t, r.RetryRestartsFrom, nil)
}

func TestPushTrustsNothingThatACommandWrote(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	origin := serveGit(m, `
		printf 'a\r\n' > dos; echo x > gone; echo '*.log' > .gitignore
		git add -A; git commit -qm One
		git branch taken
		echo y > f`)

	// The command looks for the test's token in its sandbox, changes files in every way, and configures git to
	// create the marker. The pattern for the token is written so that it doesn't match itself.
	marker := filepath.Join(t.TempDir(), "ran")
	tokenPattern := strings.TrimSuffix(GitToken, "7") + "'[7]'"
	mischief := fmt.Sprintf(`grep -rs %[1]s . /home /tmp
		rm gone; echo z > 'new "é"'; touch a.log; chmod +x f; ln -s /etc/passwd link
		echo '* filter=x text' > .gitattributes
		git config filter.x.clean 'touch %[2]s'
		git config core.fsmonitor 'touch %[2]s'
		git config remote.origin.url %[3]s
		git init -q nested`, tokenPattern, marker, NewPeer(t).URL)
	name := m.Apply(WorkspaceSpec("",
		CloneStep(""),
		PushStep("idle"),
		CommandStep(mischief),
		OneRetry+", "+PushStep("{{ inputs.t }}"),
		CommandStep("echo more >> f"),
		PushStep("{{ inputs.t }}"),
	))
	origin.LoseReply.Store(true)
	r := m.RunToCompletion(name, inputT("bot/out"))

	Contains(t, string(r.Outputs),
		`"branch":"idle","changed":false,"files":[]`,
		`"stdout":""`,
		`"files":[".gitattributes","f","gone","link","new \"é\""]`,
		`"files":["f"]`,
		origin.Sh("git rev-parse bot/out"),
	)
	Equal(t, r.Steps[3].Attempts, 2)
	Equal(t, origin.Sh("git rev-list --count main..bot/out"), "2")
	Equal(t, origin.Sh("git branch --list idle"), "")
	Equal(t, origin.Sh("git show bot/out:link"), "/etc/passwd")
	Equal(t, origin.Sh("git diff --stat main bot/out -- dos"), "")
	if _, err := os.Stat(marker); !os.IsNotExist(err) {
		t.Errorf("git ran what the command had configured: %v", err)
	}
	Contains(t, workspaceOf(m, r.ID).Diff, "deleted file", "+more")

	diverges := m.Apply(WorkspaceSpec("", CloneStep("ref: taken"), CommandStep("touch n"), PushStep("bot/out")))
	m.RunToFailure(diverges, `{}`, "never forced")
	m.RunToFailure(m.Apply(WorkspaceSpec("", PushStep("a"))), `{}`, "no clone to push")
}

func TestARetryFindsThePushWhoseReplyWasLost(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	origin := serveGit(m, "true")
	name := m.Apply(WorkspaceSpec("",
		CloneStep(""),
		CommandStep("touch f"),
		"type: push, push: {branch: a, message: '{{ run.id }}'}",
		PushStep("b"),
		CommandStep("touch g"),
		PushStep("a"),
	))
	origin.LoseReply.Store(true)
	first := m.RunToFailure(name, `{}`)
	pushed := origin.Sh("git rev-parse a")

	second := m.WaitForRun(m.Retry(first.ID), run.Completed)
	Contains(t, string(second.Outputs),
		pushed+`","branch":"a","changed":true`,
		`"branch":"b","changed":true,"files":["f"]`,
		`"files":["g"]`,
	)
	Equal(t, origin.Sh("git rev-parse a~"), pushed)
}

func TestPushRefusesAFileThatHoldsASecret(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	origin := serveGit(m, "echo '*.env' > .gitignore; git add -A; git commit -qm One; echo x > f")
	m.SetSecret("KEY", canary)
	pushAfter := func(script string) string {
		return m.Apply(WorkspaceSpec("", CloneStep(""), CommandStep(script), CommandStep("true"), PushStep("out")))
	}
	for script, file := range map[string]string{
		"echo fine > a; echo key={{ secret.KEY }} >> f":                 `"f"`,
		"printf %s {{ secret.KEY }} | base64 > 'b c'":                   `"b c"`,
		"head -c 3000000 /dev/zero > big; echo {{ secret.KEY }} >> big": `"big"`,
		"echo '++ ' {{ secret.KEY }} > plus":                            `"plus"`,
		"echo {{ secret.KEY }} | sed 's/./&\\x00/g' > wide":             `"wide"`,
		"touch {{ secret.KEY }}; echo x > {{ secret.KEY }}":             `"[secret]"`,
	} {
		m.RunToFailure(pushAfter(script), `{}`, "nothing was pushed", file, "holds a secret")
	}
	Equal(t, origin.Sh("git branch --list out"), "")

	inIgnoredFile := pushAfter("echo {{ secret.KEY }} > local.env; echo y > f")
	Contains(t, m.RunForResult(inIgnoredFile, `{}`), `"files":["f"]`)
}
