package workspace

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"millrace/app/adapter/outbound"
	"millrace/app/core/value"
)

// repository is Millrace's own Git folder for a folder of the workspace. The one that commands see is a copy, which is never read again.
type repository struct {
	Clone
	dir string
	// settings holds keys and values in turn.
	settings []string
	env      []string
	// nested lists the other repositories that the last snapshot passed over.
	nested []string
}

// Clone is what is known of one. With no Repo, it only stands for the workspace as an agent found it.
type Clone struct {
	Path, Repo, Ref, Credential string
	// Commit is the one that was cloned, and Head the last that was pushed.
	Commit, Head string
	// Key is that of the step's work that made it, and Pushed that of the latest push, so that a repeat of either gives the same answer.
	Key    string
	Pushed Pushed
	// Tips has the commit that was last pushed to each branch.
	Tips map[string]string
}

func (w *Workspace) repository(path string) *repository {
	return &repository{Clone: Clone{Path: path}, dir: w.private("git", fmt.Sprintf("%.8x", sha256.Sum256([]byte(path))))}
}

const recordName = "millrace.json"

func (w *Workspace) repositories() (all []*repository, _ error) {
	folders, err := os.ReadDir(w.private("git"))
	for _, folder := range folders {
		r := &repository{dir: w.private("git", folder.Name())}
		if data, err := os.ReadFile(filepath.Join(r.dir, recordName)); err == nil && json.Unmarshal(data, &r.Clone) == nil {
			all = append(all, r)
		}
	}
	return all, err
}

func (r *repository) save() error {
	data, err := json.Marshal(r.Clone)
	name := filepath.Join(r.dir, recordName)
	if err = cmp.Or(err, os.WriteFile(name+".new", data, 0o600)); err != nil {
		return explain(err)
	}
	return os.Rename(name+".new", name)
}

// create turns attributes off, so that files are checked out and committed byte for byte.
func (r *repository) create(ctx context.Context) error {
	if err := cmp.Or(os.RemoveAll(r.dir), os.MkdirAll(filepath.Join(r.dir, "info"), 0o755),
		os.WriteFile(filepath.Join(r.dir, "info", "attributes"), []byte("* -text -filter -ident -working-tree-encoding\n"), 0o644)); err != nil {
		return explain(err)
	}
	_, err := r.git(ctx, "init", "--bare", "--template=")
	return err
}

func (r *repository) git(ctx context.Context, args ...string) (string, error) {
	var out strings.Builder
	err := r.pipe(ctx, nil, &out, args...)
	return strings.TrimSuffix(out.String(), "\n"), err
}

// pipe runs Git with none of the machine's settings.
func (r *repository) pipe(ctx context.Context, in io.Reader, out io.Writer, args ...string) error {
	cmd, complaints := exec.CommandContext(ctx, "git", args...), &bytes.Buffer{}
	settings := append([]string{"gc.auto", "0", "maintenance.auto", "false", "core.quotePath", "false", "core.hooksPath", os.DevNull}, r.settings...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "GIT_DIR=" + r.dir, "LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_CONFIG_COUNT=" + strconv.Itoa(len(settings)/2)}, r.env...)
	for i := 0; i < len(settings); i += 2 {
		cmd.Env = append(cmd.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i/2, settings[i]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i/2, settings[i+1]))
	}
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr, cmd.WaitDelay = r.dir, in, out, complaints, &syscall.SysProcAttr{Setpgid: true}, time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	switch err := cmd.Run(); {
	case errors.Is(err, exec.ErrNotFound):
		return outbound.Refusal("this server has no git on its PATH; install Git 2.32 or later")
	case err != nil && outOfRoom.Match(complaints.Bytes()):
		return errors.New(DiskFull)
	case err != nil:
		return errors.New("git: " + cmp.Or(value.Shorten(strings.TrimSpace(complaints.String()), 1500), err.Error()))
	}
	return nil
}

var outOfRoom = regexp.MustCompile(`No space left|Disk quota|unable to write (?:file|new index|loose)`)

// checkName holds a branch or a tag to Git's own rules, and keeps it from being read as an option or a pattern.
func (r *repository) checkName(ctx context.Context, field, name string) error {
	if _, err := r.git(ctx, "check-ref-format", "refs/heads/"+name); err != nil || strings.ContainsAny(name[:1], "-+") {
		if _, missing := errors.AsType[outbound.Refusal](err); missing || ctx.Err() != nil {
			return err
		}
		return outbound.Refusal(fmt.Sprintf("%s is %q, which Git doesn't take as a name", field, value.Shorten(name, 200)))
	}
	return nil
}
