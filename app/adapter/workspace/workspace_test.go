package workspace_test

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/google/uuid"

	"millrace/app/adapter/outbound"
	"millrace/app/adapter/secret"
	"millrace/app/adapter/workspace"
	"millrace/app/core/shell"
	. "millrace/app/e2e/apptest"
)

// fixture is an open workspace on a host of its own.
type fixture struct {
	*workspace.Workspace
	t      *testing.T
	host   *workspace.Host
	id     uuid.UUID
	masker secret.Masker
}

func newFixture(t *testing.T, runner string, allowedHosts ...string) *fixture {
	rules, err := outbound.ParseRules(allowedHosts)
	NoError(t, err)
	host := &workspace.Host{
		DataDir:       t.TempDir(),
		AllowCommands: true,
		Runners:       []string{runner},
		Client:        outbound.New(rules, outbound.NoProxy),
	}
	host.Prepare()
	id := uuid.New()
	NoError(t, host.Make(id))
	w, err := host.Open(id, runner, "", nil)
	NoError(t, err)

	t.Cleanup(func() {
		w.Close()
		removed, err := host.Remove(id)
		NoError(t, err)
		Equal(t, removed, true)
	})
	return &fixture{Workspace: w, t: t, host: host, id: id}
}

func ignoreText(string) {}

// run runs a command line in a folder of the workspace.
func (f *fixture) run(ctx context.Context, dir, line string, onText func(string)) (int, workspace.Printed, error) {
	output := f.NewOutput(&f.masker, onText)
	exitCode, err := f.Run(ctx, workspace.Command{Script: shell.Script{Code: line}, Dir: dir, Output: output})
	return exitCode, output.End(), err
}

// sh runs a command line that must start, and returns its log.
func (f *fixture) sh(format string, args ...any) string {
	f.t.Helper()
	_, printed, err := f.run(f.t.Context(), "", fmt.Sprintf(format, args...), ignoreText)
	NoError(f.t, err)
	return printed.Log
}

func TestSandboxFilesCannotLeadOut(t *testing.T) {
	f := newFixture(t, "offline")
	outside := t.TempDir()
	NoError(t, os.WriteFile(outside+"/key", []byte("k"), 0o644))
	f.sh("ln -s %s out; ln -s .. up; mkfifo pipe; mkdir .git", outside)
	for _, name := range []string{"out/key", "up/sealed", "../sealed", outside + "/key", "pipe"} {
		if _, err := f.Read(name); err == nil {
			t.Errorf("%s was read", name)
		}
		if _, _, err := f.run(t.Context(), name+"/", "true", ignoreText); err == nil {
			t.Errorf("a command ran in %s", name)
		}
		if err := f.Write(name, "x"); err == nil {
			t.Errorf("%s was written", name)
		}
	}
	Contains(t, fmt.Sprint(f.Write(".git/hooks/pre-push", "x")), ".git folder")

	// A command can change what Millrace has written, and an edit keeps a file's line breaks.
	f.sh(`printf 'a\r\nb\r\n' > dos; echo hush-hush-77 > note`)
	NoError(t, f.Write("/workspace/new/deep/f", "one\n"))
	NoError(t, f.Edit("dos", "a\nb", "c\nd"))
	Equal(t, f.sh("echo two >> new/deep/f; touch new/deep/g; cat new/deep/f dos"), "one\ntwo\nc\r\nd\r\n")

	// A search finds neither the file behind the link nor the secret.
	f.masker.Add("hush-hush-77")
	found, err := f.Search(t.Context(), "", regexp.MustCompile("^k|two|^hush"), &f.masker)
	NoError(t, err)
	Equal(t, found, "new/deep/f:2:two")
}

func TestConcurrentEditsAreAllKept(t *testing.T) {
	f := newFixture(t, "offline")
	NoError(t, f.Write("f", "a b c d e f g h"))
	var editing sync.WaitGroup
	for letter := range strings.FieldsSeq("a b c d e f g h") {
		editing.Go(func() { Equal(t, f.Edit("f", letter, strings.ToUpper(letter)), nil) })
	}
	editing.Wait()
	Equal(t, f.sh("cat f"), "A B C D E F G H")
}

func TestAReportHidesSecretsAndSaysWhatItLeavesOut(t *testing.T) {
	f := newFixture(t, "offline")
	token := strings.Repeat("tok3n", 19)
	f.UseMasker(&f.masker)
	otherJob, err := f.host.Open(f.id, "offline", "", []string{token})
	NoError(t, err)
	otherJob.Close()

	f.sh("(echo KEY=%s; seq 10) > f", token)
	f.Watch(t.Context())
	Equal(t, f.sh("echo last >> f; git init -q inner; echo %s | base64", token), "[secret]\n[secret]4K\n")

	var report workspace.Report
	NoError(t, f.Report(t.Context(), &f.masker, func(r workspace.Report) error {
		report = r
		return nil
	}))
	Contains(t, report.Diff, "@@\n 8", "+last")
	Contains(t, report.Note, `"inner" has a .git`)
}

func TestOutputIsMaskedAndBounded(t *testing.T) {
	f := newFixture(t, "offline")
	f.masker.Add("schlüssel-1234")
	f.masker.Add("first line of the key\nsecond line of the key")
	const splitInACharacter = `printf 'a schl\303'; sleep 0.05; printf '\274ssel-1234 b\n+second line of the key'`
	Equal(t, f.sh(splitInACharacter), "a [secret] b\n+[secret]")

	const flood = `echo head; yes schlüssel-1234 | head -n 2500000 | tr -d '\n'; echo tail; head -c 4000000 /dev/zero >&2`
	_, printed, err := f.run(t.Context(), "", flood, ignoreText)
	NoError(t, err)
	Equal(t, printed.Truncated, true)
	Equal(t, strings.Count(printed.Stdout, "schl"), 0)
	Equal(t, len(printed.Stdout)+len(printed.Stderr) < 3<<20, true)
	Contains(t, printed.Stdout, "head\n[secret]", "bytes are left out", "[secret]tail\n")
}
