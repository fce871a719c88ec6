package agent

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"millrace/app/adapter/tool"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// OpenAI's limits, which are the narrower.
const (
	maxTools      = 128
	maxNameLength = 64
)

// kit is what an agent is offered.
type kit struct {
	offers []offer
	skills []resource.Skill
}

// offer is a tool under the name that a model knows it by. One that has no ID steers the playbook instead.
type offer struct {
	tool.Tool
	name    string
	handoff *resource.Node
	exits   bool
}

func (c *conversation) equip(ctx context.Context) error {
	if c.kit != nil {
		return nil
	}
	k := &kit{}
	if err := cmp.Or(c.addTools(ctx, k), c.addSkills(ctx, k)); err != nil {
		return err
	}
	for _, child := range c.node.Children {
		name, about := c.introduce(child)
		k.add("transfer_to_"+name, offer{handoff: child, Tool: steering(fmt.Sprintf("Hands the request to %s, who then answers in your place. %s", name, about))})
	}
	if c.scene.rounds != "" {
		k.add("exit_loop", offer{exits: true, Tool: steering("Ends the loop that you work in. Call it only when no further round is needed.")})
	}
	if len(k.offers) > maxTools {
		return problem.New(problem.Invalid, "the agent %q has %d tools, and a model takes %d; name fewer, or give their server a tool_filter", c.Name, len(k.offers), maxTools)
	}
	c.kit = k
	return nil
}

func steering(description string) tool.Tool {
	return tool.Tool{Description: strings.TrimSpace(description), Parameters: tool.Parameters(value.NewObject()), Check: func(*value.Object) error { return nil }}
}

func (c *conversation) introduce(n *resource.Node) (name, about string) {
	if r := c.cast.roles[n]; r != nil {
		return r.Name, cmp.Or(n.Description, r.Description, value.Shorten(r.Instruction, 300))
	}
	return n.Name(), n.Description
}

func (c *conversation) addTools(ctx context.Context, k *kit) error {
	tools := tool.InWorkspace(c.Host.Workspace, c.Agent.Workspace, c.Masker)
	for _, entry := range c.Agent.Tools {
		found, err := c.Host.Tools.Find(ctx, entry)
		if tools = append(tools, found...); err != nil {
			return err
		}
	}
	var ids []string
	for _, t := range tools {
		server, name, _ := strings.Cut(t.ID, "/")
		if server != workflow.WorkspaceServer && t.ID != workflow.WebFetch && t.ID != workflow.WebSearch {
			name = server + "__" + name
		}
		t.Confirm = t.Confirm || t.Acts && c.Test || slices.ContainsFunc(c.Confirm, func(gated string) bool { return resource.Covers(gated, t.ID) })
		if !slices.Contains(ids, t.ID) && (server != workflow.WorkspaceServer || c.Host.Workspace != nil) {
			k.add(name, offer{Tool: t})
		}
		ids = append(ids, t.ID)
	}
	// Under server/*, a slip of the pen would leave the real tool unguarded.
	for _, gated := range c.Confirm {
		if !slices.ContainsFunc(ids, func(id string) bool { return resource.Covers(gated, id) }) {
			return problem.New(problem.Invalid, "confirm of the agent %q lists %q, which is none of its tools%s", c.Name, gated, problem.Suggest(gated, ids))
		}
	}
	return nil
}

var notInToolNames = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// add makes a name that every provider takes, and that is the same each time.
func (k *kit) add(name string, o offer) {
	if o.name = notInToolNames.ReplaceAllString(name, "_"); name[0] <= '9' {
		o.name = "_" + o.name // Gemini takes no digit at the start.
	}
	if len(o.name) > maxNameLength || k.find(o.name) != nil {
		o.name = fmt.Sprintf("%.55s_%.4x", o.name, sha256.Sum256([]byte(o.ID+cmp.Or(o.handoff, &resource.Node{}).ID)))
	}
	k.offers = append(k.offers, o)
}

func (k *kit) find(name string) *offer {
	if i := slices.IndexFunc(k.offers, func(o offer) bool { return o.name == name }); i >= 0 {
		return &k.offers[i]
	}
	return nil
}

func (k *kit) names() (names []string) {
	for _, o := range k.offers {
		names = append(names, o.name)
	}
	return names
}
