package workspace

import (
	"bytes"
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
	"strings"
	"syscall"
	"time"

	"millrace/app/adapter/outbound"
	"millrace/app/core/value"
)

// The author of Millrace's commits.
const (
	authorName  = "Millrace"
	authorEmail = "millrace@localhost"
)

// recordFile is the file in a repository's folder that holds its Clone.
const recordFile = "millrace.json"

// Clone is the record of a clone. It is stored as JSON, under the names of its fields.
// One without a Repo is the baseline that Watch takes of the whole workspace.
type Clone struct {
	// Path is the clone's folder in the workspace.
	Path       string
	Repo       string
	Ref        string
	Credential string
	// Commit is the commit that was cloned, and Head the last one that was pushed.
	Commit string
	Head   string
	// Key identifies the work of the step that made the clone, so that a repeat of it gets the same answer.
	Key string
	// Pushed is the result of the latest push, kept for the same reason.
	Pushed Pushed
	// Tips holds the commit that was last pushed to each branch.
	Tips map[string]string
}

// repository is Millrace's own Git folder for a folder of the workspace. The .git that
// commands see is a copy, which Millrace never reads, since a command may have changed it.
type repository struct {
	Clone
	gitDir string
	// origin is set while the repository is connected to its server.
	origin *gitProxy
	// extraEnv holds further variables for Git.
	extraEnv []string
	// nested lists the other repositories inside this one, which snapshots have left out.
	nested []string
}

// repositoryAt returns the repository for a folder of the workspace. It need not exist yet.
func (w *Workspace) repositoryAt(path string) *repository {
	name := fmt.Sprintf("%.8x", sha256.Sum256([]byte(path)))
	return &repository{Clone: Clone{Path: path}, gitDir: w.path(gitFolder, name)}
}

// repositories returns the workspace's repositories. It skips a folder without a record, which is an unfinished clone.
func (w *Workspace) repositories() ([]*repository, error) {
	folders, err := os.ReadDir(w.path(gitFolder))
	if err != nil {
		return nil, err
	}
	var all []*repository
	for _, folder := range folders {
		r := &repository{gitDir: w.path(gitFolder, folder.Name())}
		if err := r.load(); err == nil {
			all = append(all, r)
		}
	}
	return all, nil
}

func (r *repository) recordPath() string { return filepath.Join(r.gitDir, recordFile) }

func (r *repository) load() error {
	data, err := os.ReadFile(r.recordPath())
	if err != nil {
		return err
	}
	return json.Unmarshal(data, &r.Clone)
}

// save replaces the repository's record atomically.
func (r *repository) save() error {
	data, err := json.Marshal(r.Clone)
	if err != nil {
		return err
	}
	temp := r.recordPath() + ".new"
	if err := os.WriteFile(temp, data, 0o600); err != nil {
		return explainFileError(err)
	}
	return os.Rename(temp, r.recordPath())
}

// create makes an empty repository, in place of any that is there.
func (r *repository) create(ctx context.Context) error {
	if err := os.RemoveAll(r.gitDir); err != nil {
		return explainFileError(err)
	}
	info := filepath.Join(r.gitDir, "info")
	if err := os.MkdirAll(info, 0o755); err != nil {
		return explainFileError(err)
	}
	// With these attributes off, files are checked out and committed byte for byte.
	const attributes = "* -text -filter -ident -working-tree-encoding\n"
	if err := os.WriteFile(filepath.Join(info, "attributes"), []byte(attributes), 0o644); err != nil {
		return explainFileError(err)
	}
	_, err := r.git(ctx, "init", "--bare", "--template=")
	return err
}

// git runs Git, and returns its output without the last line break.
func (r *repository) git(ctx context.Context, args ...string) (string, error) {
	var out strings.Builder
	if err := r.gitPipe(ctx, nil, &out, args...); err != nil {
		return "", err
	}
	return strings.TrimSuffix(out.String(), "\n"), nil
}

var gitDiskFull = regexp.MustCompile(`No space left|Disk quota|unable to write (?:file|new index|loose)`)

// gitPipe runs Git with the given input and output, either of which may be nil.
func (r *repository) gitPipe(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = r.gitDir
	cmd.Env = r.gitEnvironment()
	cmd.Stdin = stdin
	cmd.Stdout = stdout
	cmd.Stderr = &stderr
	// Git starts helpers, so cancelling kills its whole process group.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second

	err := cmd.Run()
	switch {
	case err == nil:
		return nil
	case errors.Is(err, exec.ErrNotFound):
		return outbound.Refusal("this server has no git on its PATH; install Git 2.32 or later")
	case gitDiskFull.Match(stderr.Bytes()):
		return errors.New(DiskFullMessage)
	default:
		return gitError(err, stderr.String())
	}
}

// gitError returns what Git has written about a failure or, if that is nothing, how it exited.
func gitError(exitErr error, stderr string) error {
	message := value.Shorten(strings.TrimSpace(stderr), 1500)
	if message == "" {
		message = exitErr.Error()
	}
	return errors.New("git: " + message)
}

// gitSetting is one entry of Git's configuration.
type gitSetting struct {
	key   string
	value string
}

// gitEnvironment returns variables under which Git uses our settings, and none of the machine's.
func (r *repository) gitEnvironment() []string {
	settings := []gitSetting{
		{key: "gc.auto", value: "0"},
		{key: "maintenance.auto", value: "false"},
		{key: "core.quotePath", value: "false"},
		{key: "core.hooksPath", value: os.DevNull},
	}
	if r.origin != nil {
		settings = append(settings, r.origin.gitSettings()...)
	}

	env := []string{
		"PATH=" + os.Getenv("PATH"),
		"GIT_DIR=" + r.gitDir,
		"LC_ALL=C",
		"GIT_TERMINAL_PROMPT=0",
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_CONFIG_GLOBAL=" + os.DevNull,
		fmt.Sprintf("GIT_CONFIG_COUNT=%d", len(settings)),
	}
	for i, setting := range settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, setting.key))
		env = append(env, fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, setting.value))
	}
	return append(env, r.extraEnv...)
}

// checkRefName refuses a branch or a tag that breaks Git's rules, or that Git would read as an option
// or a forced refspec. field names the step's field for the message.
func (r *repository) checkRefName(ctx context.Context, field, name string) error {
	_, err := r.git(ctx, "check-ref-format", "refs/heads/"+name)
	if _, gitIsMissing := errors.AsType[outbound.Refusal](err); gitIsMissing {
		return err
	}
	if err != nil && ctx.Err() != nil {
		return err
	}
	if err != nil || strings.HasPrefix(name, "-") || strings.HasPrefix(name, "+") {
		return outbound.Refusal(fmt.Sprintf("%s is %q, which Git doesn't take as a name", field, value.Shorten(name, 200)))
	}
	return nil
}
