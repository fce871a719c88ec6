package workflow

import (
	"cmp"
	"strings"
	"time"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/template"
	"millrace/app/core/value"
)

// PollTrigger fetches a list at intervals, and starts a run for each new item.
var PollTrigger = &TriggerType{
	Name:           "poll",
	Label:          "poll",
	Fields:         pollFields,
	StartsByItself: true,
	compile:        (*compiler).compilePoll,
}

// Poll returns the settings of the workflow's poll, or nil if it has none.
func (t Triggers) Poll() *Poll { return settingsOf[Poll](t, "poll") }

// Poll holds the settings of a PollTrigger.
type Poll struct {
	// Request is an HTTP step outside the graph, which fetches the list.
	Request *Step
	// Items finds the list in the reply, and Key tells one item from another.
	Items, Key *template.Tree
	Interval   time.Duration
	// List encodes the settings that give keys their meaning: the credential, the address and the key's template.
	// It changes if an edit makes the poll watch another list.
	List value.JSON
	// Selection encodes the other settings that decide which items the list has, such as the query.
	Selection value.JSON
}

var pollFields = []field.Field{
	enabledField(false, "Whether each new item of a list starts a run."),
	{
		Name:   "http",
		Kind:   field.Object,
		Fields: httpFields,
		Help:   "The request that fetches the list.",
		Form:   field.Form{Label: "Request"},
	},
	{
		Name:    "items",
		Default: "{{ output.body }}",
		Help:    "Where the list is in the reply.",
	},
	{
		Name:    "key",
		Default: "{{ item.id }}",
		Help:    "What tells one item from another.",
	},
	{
		Name:    "intervalSeconds",
		Kind:    field.Number,
		Default: value.Int(60),
		Min:     1,
		Max:     secondsPerYear,
		Help:    "How often to ask.",
	},
}

func (c *compiler) compilePoll(spec *value.Object, at problem.Path) any {
	if !spec.Has("http") && spec.Bool("enabled") {
		c.Errorf(at.Key("http", "url"), "is required. Give the address that answers with the list.")
	}
	p := &Poll{Interval: Seconds(spec.Float("intervalSeconds"))}
	p.Request = c.compilePollRequest(spec, at.Key("http"))
	p.Items = template.Compile(strings.TrimSpace(spec.Text("items")), at.Key("items"), c.List)
	p.Key = c.compileKey(spec.Text("key"), at.Key("key"), "item", "vars", "env")
	c.refsBeforeRun("output", "vars", "env", "now").check(p.Items)
	if !p.Items.Template().IsWhole() {
		c.Errorf(at.Key("items"), `must be one placeholder that gives a list, such as "{{ output.body.results }}"`)
	}

	http := p.Request.Block
	address, query, _ := strings.Cut(http.Text("url"), "?")
	p.List = c.encodeWithVariables(http.Get(CredentialField), address, spec.Get("key"))
	form := cmp.Or(http.Get("form"), http.Get("multipart"))
	p.Selection = c.encodeWithVariables(query, http.Get("query"), http.Get("body"), form, spec.Get("items"))
	return p
}

func (c *compiler) compilePollRequest(spec *value.Object, at problem.Path) *Step {
	request := newStepOutsideGraph("(poll)", HTTP)
	request.Spec = spec
	request.Block = field.WithDefaults(httpFields, spec.Object("http"))
	c.compileBlock(request, at)

	refs := c.refsBeforeRun("secret", "vars", "env", "now")
	refs.reads = &request.Reads
	refs.outward = true
	for _, f := range httpFields {
		refs.check(request.Templates[f.Name])
	}
	return request
}

// encodeWithVariables encodes templates together with the values of the variables that they read.
func (c *compiler) encodeWithVariables(templates ...any) value.JSON {
	for _, ref := range template.Compile(templates, nil, &problem.List{}).Refs {
		if ref.Path[0] == "vars" && len(ref.Path) > 1 {
			templates = append(templates, c.def.Variables.Get(ref.Path[1]))
		}
	}
	return value.Encode(templates)
}
