package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"millrace/app"
	"millrace/app/api"
	"millrace/app/core/file"
	"millrace/app/core/value"
	. "millrace/app/e2e/apptest"
)

// commandWith is a step that runs a script, and has further fields.
func commandWith(script, fields string) string {
	return fmt.Sprintf("type: command, command: {command: %q, %s}", script, fields)
}

// valueInputT gives the input t a value.
func valueInputT(v any) string { return string(value.Encode(value.NewObject("t", v))) }

type commandResult struct {
	Stdout string
	Files  []file.File
}

func commandResultOf(t *testing.T, r api.Run) commandResult {
	t.Helper()
	var outputs map[string]commandResult
	NoError(t, json.Unmarshal(r.Outputs, &outputs))
	return outputs["s1"]
}

func (r commandResult) names() string {
	var names []string
	for _, f := range r.Files {
		names = append(names, f.Name)
	}
	return strings.Join(names, ",")
}

func TestACommandGetsCopiesOfItsFiles(t *testing.T) {
	t.Parallel()
	m := Serve(t, func(s *app.Settings) { s.Runners = append(s.Runners, "host") })
	const name = "-a $(b) 'c'.txt"
	first, second := m.Upload(name, "one "), m.Upload(name, "two ")
	inputs := valueInputT([]any{first.Value(), nil, []any{second.Value()}})

	const script = `cat {{ inputs.t }} {{ ['--', inputs.t[0]] }} "$ONE" "${FLAG#--in=}"
while read -r f; do cat "$f"; done <<< "$ALL"; basename {{ inputs.t[0] }}; ls -A`
	const env = `env: {ONE: "{{ inputs.t[0] }}", FLAG: "--in={{ inputs.t[2][0] }}", ALL: "{{ inputs.t }}", N: 1, E: ""}`
	for _, runner := range []string{"sandbox", "host"} {
		id := m.StartRun(m.Apply(WorkspaceSpec("runner: "+runner, commandWith(script, env), ApprovalStep)), inputs)
		m.WaitForApproval(id)
		Equal(t, commandResultOf(t, m.GetRun(id)).Stdout, "one two one one two one two "+name+"\n")
		left, err := os.ReadDir(filepath.Join(workspaceFolder(m, id), "copies"))
		NoError(t, err)
		Equal(t, len(left), 0)
	}

	writes := m.Apply(commandSpec("cp {{ inputs.t }} mine && echo more >> mine && echo more >> {{ inputs.t }}"))
	m.RunToFailure(writes, valueInputT(first.Value()), "/files/1/")
	first.Size++
	m.RunToFailure(writes, valueInputT(first.Value()), "not that of the stored file")
}

func TestACommandReadsItsInput(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	reading := func(script string) string {
		return m.Apply(WorkspaceSpec("", commandWith(script, `stdin: "{{ inputs.t }}"`)))
	}
	stdout := func(workflow, inputs string) string {
		return commandResultOf(t, m.RunToCompletion(workflow, inputs)).Stdout
	}

	echoes := reading("cat /dev/stdin")
	Equal(t, stdout(echoes, inputT("a $b\n")), "a $b\n")
	Equal(t, stdout(echoes, `{"t": {"id": 9007199254740993}}`), `{"id":9007199254740993}`)
	Equal(t, stdout(echoes, `{}`), "")

	large := m.Upload("a.bin", strings.Repeat("\x00\xff\n", 1<<20))
	Equal(t, stdout(reading("sha256sum"), valueInputT(large.Value())), large.SHA256+"  -\n")
	Equal(t, stdout(reading("echo unread"), valueInputT(large.Value())), "unread\n")
}

func TestACommandKeepsTheFilesThatMatch(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	keeping := func(script, files string) string {
		return m.Apply(WorkspaceSpec("", commandWith(script, "files: "+files)))
	}

	const script = `mkdir -p d/e .git; printf '\0\377' > b.bin; touch d/e/a.bin .git/x.bin 'scan [1].pdf'; mkfifo p.bin`
	r := m.RunToCompletion(keeping(script, `["{{ inputs.t }}", "**/*.bin", b.bin, "*.png"]`), inputT("scan [1].pdf"))
	kept := commandResultOf(t, r)
	Equal(t, kept.names(), "scan [1].pdf,b.bin,a.bin")
	Equal(t, m.Download(kept.Files[1]), "\x00\xff")
	Contains(t, fmt.Sprint(firstVisit(m, r.ID).Attempts.Items[0].Notes), `"*.png" matched no file`)

	inFolder := WorkspaceSpec("",
		CommandStep("mkdir '[id]'; touch top.txt"),
		commandWith("touch in.txt", `workdir: "[id]", files: "*"`),
	)
	result := m.RunForResult(m.Apply(inFolder), `{}`)
	Contains(t, result, "in.txt")
	NotContains(t, result, "top.txt")

	failed := m.RunToFailure(keeping("touch report.xml; exit 3", "[absent.pdf, report.xml]"), `{}`, "exited with 3")
	Equal(t, commandResultOf(t, failed).names(), "report.xml")

	m.RunToFailure(keeping("true", "absent.pdf"), `{}`, `command.files: the command left no file "absent.pdf"`)
	m.RunToFailure(keeping("ln -s ../sealed a.txt", `"*.txt"`), `{}`, "leads out of the workspace")
	m.RunToFailure(keeping("true", `"{{ inputs.t }}"`), inputT("../*"), "outside the workspace")
	m.RunToFailure(keeping("touch {0..1000}", `"*"`), `{}`, "more than 1000 files")
	m.RunToFailure(keeping("truncate -s 1025M big", "big"), `{}`, `"big" is larger than the limit`)
	m.ApplyRefused(WorkspaceSpec("", commandWith("true", `files: "a[.txt"`)), "bracket")
	m.ApplyRefused(WorkspaceSpec("", commandWith("true", `files: /tmp/a`)), "outside the workspace")
}

func TestACommandsFilesHoldNoSecret(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	m.SetSecret("KEY", "hush-hush-77")
	writing := func(script string) string {
		return m.Apply(WorkspaceSpec("", commandWith(script, `env: {KEY: "{{ secret.KEY }}"}, files: "*"`)))
	}

	// The first secret lies across the end of the first MiB.
	const script = `{ yes | head -c 1048570; printf '%s \351 %s' $KEY $KEY; } > $KEY.log; printf '\0\1' > z.bin`
	kept := commandResultOf(t, m.RunToCompletion(writing(script), `{}`))
	Equal(t, kept.names(), "[secret].log,z.bin")
	Equal(t, m.Download(kept.Files[0])[1048568:], "y\n[secret] \xe9 [secret]")
	Equal(t, m.Download(kept.Files[1]), "\x00\x01")

	m.RunToFailure(writing(`printf '\0%s' $KEY > a.bin`), `{}`, `"a.bin" holds a secret`)
}
