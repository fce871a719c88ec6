package workflow

import (
	"slices"
	"time"

	"millrace/app/core/field"
	"millrace/app/core/value"
)

// The runners.
const (
	Host    = "host"
	Sandbox = "sandbox"
	Offline = "offline"
)

// Workspace is what a workflow asks of its folder.
type Workspace struct {
	// Runner is empty for the server's default.
	Runner string `json:"runner,omitempty"`
	// TTL is 0 for a workspace that lasts as long as its run.
	TTL time.Duration `json:"ttl"`
}

var workspaceFields = []field.Field{
	{Name: "runner", Kind: field.Choice, Options: []string{Sandbox, Offline, Host}, Help: "How commands are confined.",
		Form: field.Form{Words: map[string]string{Sandbox: "Sandbox, with the allowed hosts", Offline: "Sandbox, with no network", Host: "Unconfined, on the server"}}},
	{Name: "ttlSeconds", Kind: field.Integer, Min: 60, Max: day, Form: field.Form{Label: "Reclaim after (seconds)"},
		Help: "When the folder is reclaimed at the latest. Without this, it lasts as long as its run."},
}

func newWorkspace(given *value.Object) *Workspace {
	if given == nil {
		return nil
	}
	o := field.WithDefaults(workspaceFields, given)
	return &Workspace{Runner: o.Text("runner"), TTL: Seconds(o.Float("ttlSeconds"))}
}

// Stricter is whichever of two runners confines more, or the first.
func Stricter(a, b string) string {
	if order := []string{Sandbox, Offline}; slices.Index(order, b) > slices.Index(order, a) {
		return b
	}
	return a
}

// UsesWorkspace is true of a clone, a push or a command, and of a step that has one inline.
func (s *Step) UsesWorkspace() bool {
	return s.Type.Workspace || s.Inline != nil && slices.ContainsFunc(s.Inline.Steps, (*Step).UsesWorkspace)
}

// CommandSecrets names the secrets that commands are given, and so may leave in the workspace.
func (d *Definition) CommandSecrets() []string {
	names := []string{}
	for _, s := range d.Steps {
		if s.Type == Command {
			names = append(names, s.Reads.Secrets...)
		} else if s.Inline != nil {
			names = append(names, s.Inline.CommandSecrets()...)
		}
	}
	return distinct(names)
}

// WantsOwnFolder reports whether the workflow clones or names a runner, and so can't work in the user's folder.
func (d *Definition) WantsOwnFolder() bool {
	return d.Workspace != nil && d.Workspace.Runner != "" ||
		slices.ContainsFunc(d.Steps, func(s *Step) bool { return s.Type == Clone || s.Inline != nil && s.Inline.WantsOwnFolder() })
}

// checkClones holds that the first command seals the workspace, so that no credential is ever within its reach.
func (c *compiler) checkClones() {
	for _, s := range c.def.Steps {
		if !s.has(Clone) {
			continue
		}
		for earlier := range c.def.In(s.Joins()) {
			if earlier.has(Command) && c.hasWorkspace() {
				c.Errorf(c.paths[s], "clones after the command %q, which seals the workspace; clone before any command", earlier.ID)
				break
			}
		}
	}
}

func (s *Step) has(t *StepType) bool {
	return s.Type == t || s.Inline != nil && slices.ContainsFunc(s.Inline.Steps, func(inner *Step) bool { return inner.has(t) })
}
