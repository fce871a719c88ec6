package workflow

import (
	"slices"
	"time"

	"millrace/app/core/field"
	"millrace/app/core/value"
)

// A runner says how commands are confined.
const (
	// Host runs them unconfined, on the server.
	Host = "host"
	// Sandbox confines them, and lets them reach the allowed hosts.
	Sandbox = "sandbox"
	// Offline confines them, with no network.
	Offline = "offline"
)

// Workspace holds a workflow's settings for the folder that its runs work in.
type Workspace struct {
	// Runner is empty for the server's default.
	Runner string `json:"runner,omitempty"`
	// TTL is 0 for a workspace that lasts as long as its run.
	TTL time.Duration `json:"ttl"`
}

var workspaceFields = []field.Field{
	{
		Name:    "runner",
		Kind:    field.Choice,
		Options: []string{Sandbox, Offline, Host},
		Help:    "How commands are confined.",
		Form: field.Form{OptionLabels: map[string]string{
			Sandbox: "Sandbox, with the allowed hosts",
			Offline: "Sandbox, with no network",
			Host:    "Unconfined, on the server",
		}},
	},
	{
		Name: "ttlSeconds",
		Kind: field.Integer,
		Min:  60,
		Max:  secondsPerDay,
		Help: "When the folder is reclaimed at the latest. Without this, it lasts as long as its run.",
		Form: field.Form{Label: "Reclaim after (seconds)"},
	},
}

func newWorkspace(given *value.Object) *Workspace {
	if given == nil {
		return nil
	}
	spec := field.WithDefaults(workspaceFields, given)
	return &Workspace{Runner: spec.Text("runner"), TTL: Seconds(spec.Float("ttlSeconds"))}
}

// StricterRunner returns whichever of two runners confines more, or a if they confine equally.
func StricterRunner(a, b string) string {
	byStrictness := []string{Sandbox, Offline} // Any other runner has the index -1.
	if slices.Index(byStrictness, b) > slices.Index(byStrictness, a) {
		return b
	}
	return a
}

// CommandSecrets names the secrets that commands are given, and so may leave in the workspace.
func (d *Definition) CommandSecrets() []string {
	names := []string{}
	for _, s := range d.Steps {
		if s.Type.RunsCommands {
			names = append(names, s.Reads.Secrets...)
		} else if s.Inline != nil {
			names = append(names, s.Inline.CommandSecrets()...)
		}
	}
	return distinct(names)
}

// WantsOwnFolder reports whether the workflow clones or names a runner, and so can't work in the user's folder.
func (d *Definition) WantsOwnFolder() bool {
	if d.Workspace != nil && d.Workspace.Runner != "" {
		return true
	}
	return slices.ContainsFunc(d.Steps, func(s *Step) bool {
		return s.Type.ClonesRepository || s.Inline != nil && s.Inline.WantsOwnFolder()
	})
}

// hasWorkspace reports whether the workflow, or one that it is written inside, declares a workspace.
func (c *compiler) hasWorkspace() bool {
	return c.def.Spec.Has("workspace") || c.outer != nil && c.outer.hasWorkspace()
}

// checkClones refuses a clone after a command. What a command leaves in the workspace could read the clone's credential.
func (c *compiler) checkClones() {
	if !c.hasWorkspace() {
		return
	}
	clones := func(t *StepType) bool { return t.ClonesRepository }
	runsCommands := func(t *StepType) bool { return t.RunsCommands }
	for _, s := range c.def.Steps {
		if !s.containsType(clones) {
			continue
		}
		for earlier := range c.def.In(s.Joins()) {
			if earlier.containsType(runsCommands) {
				const message = "clones after the command %q, which seals the workspace; clone before any command"
				c.Errorf(c.paths[s], message, earlier.ID)
				break
			}
		}
	}
}
