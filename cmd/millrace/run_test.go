package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"

	. "millrace/app/e2e/apptest"
)

func TestRunWithoutAServer(t *testing.T) {
	t.Parallel()
	tempDir := t.TempDir()
	sh := newShell(t, "TMPDIR="+tempDir)
	sh.write("good.yaml", greetingSpec)
	sh.write("bad.yaml", misspeltSpec)
	sh.write("ask.yaml", askingSpec)

	// An earlier run was killed, and has left its folder behind.
	abandoned := filepath.Join(tempDir, "millrace-temporary-1")
	NoError(t, os.Mkdir(abandoned, 0o700))
	NoError(t, os.WriteFile(filepath.Join(abandoned, "postgres.log"), nil, 0o600))

	out, progress := sh.run(0, "run", "good.yaml", "-i", "who=a,b=c", "-i", "times=8202522731445525542", "-i", "tims=2")
	Equal(t, out, "{\n  \"to\": \"a,b=c\",\n  \"times\": 8202522731445525542\n}\n")
	Contains(t, progress, "Greet: completed", `no input "tims"`)

	out, progress = sh.run(exitFailed, "run", "ask.yaml", "--json")
	Contains(t, out, `"status": "failed"`)
	Contains(t, progress, "needs a terminal")
	_, progress = sh.run(exitInvalid, "run", "good.yaml", "-i", "times=few")
	Contains(t, progress, "inputs.who: is required", "inputs.times: must be a number")
	_, progress = sh.run(exitInvalid, "run", "bad.yaml")
	Contains(t, progress, "bad.yaml:5")

	left, err := os.ReadDir(tempDir)
	NoError(t, err)
	Equal(t, len(left), 0)
	if _, err := os.Stat(sh.path("data")); err == nil {
		t.Error("the data folder was created")
	}
}

// exchange is a prompt to wait for on a terminal, and the keys to answer it with.
type exchange struct{ prompt, keys string }

// runOnTerminal runs a command to its end with a terminal as its input, and returns all that the terminal has shown.
func runOnTerminal(t *testing.T, cmd *exec.Cmd, dialogue []exchange) string {
	t.Helper()
	terminal, err := pty.Start(cmd)
	NoError(t, err)
	defer terminal.Close()
	var screen bytes.Buffer
	output := bufio.NewReader(io.TeeReader(terminal, &screen))
	for _, next := range dialogue {
		for !strings.Contains(screen.String(), next.prompt) {
			if _, err := output.ReadByte(); err != nil {
				t.Fatalf("no %q in: %s", next.prompt, &screen)
			}
		}
		_, err := terminal.WriteString(next.keys)
		NoError(t, err)
	}
	_, _ = io.Copy(io.Discard, output) // A terminal's output ends with an error.
	_ = cmd.Wait()                     // The caller reads the exit code.
	return screen.String()
}

func TestRunAsksOnTheTerminal(t *testing.T) {
	t.Parallel()
	const controlC = "\x03"
	tests := []struct {
		name       string
		dialogue   []exchange
		wantCode   int
		wantResult string
	}{
		{
			name:       "approve",
			dialogue:   []exchange{{"[y/n]", "maybe\n"}, {"y or n:", "Y\n"}, {"(optional):", "looks fine\n"}},
			wantResult: "shipped: looks fine\n",
		},
		{
			name:       "refuse",
			dialogue:   []exchange{{"[y/n]", "no\n"}, {"(optional):", "\n"}},
			wantResult: `"approved": false`,
		},
		{
			name:     "interrupt",
			dialogue: []exchange{{"[y/n]", controlC}},
			wantCode: exitFailed,
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			sh := newShell(t)
			sh.write("ask.yaml", askingSpec)
			var stdout bytes.Buffer
			cmd := sh.command("run", "ask.yaml")
			cmd.Stdout = &stdout

			screen := runOnTerminal(t, cmd, test.dialogue)
			Equal(t, cmd.ProcessState.ExitCode(), test.wantCode)
			Contains(t, stdout.String(), test.wantResult)
			Contains(t, screen, "Ship it?\uFFFD[2J") // The escape character never reaches the terminal.
		})
	}
}

func TestRunTakesSecretsFromTheEnvironment(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	peer := NewPeer(t)
	sh.write("crm.yaml", fmt.Sprintf(`
kind: ApiCredential
metadata: {name: my-crm}
spec: {baseUrl: %q, auth: {type: bearer}}`, peer.URL))
	sh.write("call.yaml", "start: a\nsteps: [{id: a, type: http, http: {apiCredential: my-crm, url: /}}]")

	_, stderr := sh.run(exitInvalid, "run", "call.yaml", "crm.yaml")
	Contains(t, stderr, "MILLRACE_SECRET_MY_CRM")

	sh.setEnv("MILLRACE_SECRET_MY_CRM=key-9e41")
	sh.run(0, "run", "call.yaml", "crm.yaml")
	Equal(t, peer.Next().Header.Get("Authorization"), "Bearer key-9e41")
}
