package workflow

import (
	"slices"
	"strings"
	"time"

	"millrace/app/core/cron"
	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/template"
	"millrace/app/core/value"
)

// Triggers says how runs may start. One that is not enabled is nil.
type Triggers struct {
	Manual, Chat, MCP bool
	Webhook           *Webhook
	Schedule          *Schedule
	Poll              *Poll
}

// Webhook starts a run for each delivery.
type Webhook struct {
	// ByToken takes the secret itself instead of a signature.
	ByToken bool
	// KeepPayload makes the body the run's trigger data.
	KeepPayload bool
	// If and Key may be nil.
	If, Key *template.Tree
}

// Schedule starts a run at each tick.
type Schedule struct {
	cron.Schedule
	Cron            string
	Paused, Overlap bool
	Inputs          *value.Object
}

// Poll starts a run for each new item of a list.
type Poll struct {
	// Request is a step outside the graph.
	Request    *Step
	Items, Key *template.Tree
	Interval   time.Duration
	// List is what gives keys their meaning, and Selection the rest of what decides which items there are.
	List, Selection value.JSON
}

var triggerFields = []field.Field{
	{Name: "manual", Kind: field.Object, Form: field.Form{Label: "Run button in this website"}, Fields: []field.Field{
		{Name: "enabled", Kind: field.Bool, Default: true, Help: "Whether people may start a run by hand."},
	}},
	{Name: "webhook", Kind: field.Object, Form: field.Form{Label: "REST webhook"}, Fields: []field.Field{
		{Name: "enabled", Kind: field.Bool, Default: false, Help: "Whether a request from another system starts a run."},
		{Name: "auth", Kind: field.Choice, Default: "signature", Options: []string{"signature", "token"}, Help: "A token is for senders that can't sign.",
			Form: field.Form{Label: "Senders prove themselves by", Words: map[string]string{"signature": "A signature, as GitHub does", "token": "The secret as a token, as GitLab does"}}},
		{Name: "payload", Kind: field.Bool, Default: false, Form: field.Form{Label: "Keep the payload"}, Help: "Keep the whole body, for templates to read as trigger."},
		{Name: "if", Form: field.Form{Label: "Only if", Example: "trigger.action == 'opened'"}, Help: "A condition on the body. A delivery that fails it starts no run."},
		{Name: "key", Form: field.Form{Example: "{{ trigger.order.id }}"}, Help: "Deliveries with the same key share one run."},
	}},
	{Name: "schedule", Kind: field.Object, Fields: []field.Field{
		{Name: "enabled", Kind: field.Bool, Default: false, Help: "Whether runs start on the schedule."},
		{Name: "cron", Form: field.Form{Example: "0 9 * * 1-5"}, Help: "Minute, hour, day of the month, month and weekday."},
		{Name: "timezone", Default: "UTC", Form: field.Form{Label: "Time zone", Suggestions: cron.Zones}, Help: "Type a city to find its zone."},
		{Name: "paused", Kind: field.Bool, Default: false, Help: "Keep the schedule without firing it. Pause and Resume, on the Schedules tab, hold until this changes."},
		{Name: "overlap", Kind: field.Bool, Default: false, Form: field.Form{Label: "Allow overlap"}, Help: "Start a run even while the previous scheduled one is going."},
		{Name: "inputs", Kind: field.Map, Item: anything, Help: "The inputs of each scheduled run."},
	}},
	{Name: "poll", Kind: field.Object, Fields: []field.Field{
		{Name: "enabled", Kind: field.Bool, Default: false, Help: "Whether each new item of a list starts a run."},
		{Name: "http", Kind: field.Object, Fields: HTTP.Fields, Form: field.Form{Label: "Request"}, Help: "The request that fetches the list."},
		{Name: "items", Default: "{{ output.body }}", Help: "Where the list is in the reply."},
		{Name: "key", Default: "{{ item.id }}", Help: "What tells one item from another."},
		{Name: "intervalSeconds", Kind: field.Number, Default: value.Int(60), Min: 1, Max: year, Help: "How often to ask."},
	}},
	{Name: "chat", Kind: field.Object, Form: field.Form{Label: "Chat page"}, Fields: []field.Field{
		{Name: "enabled", Kind: field.Bool, Default: false, Help: "Whether members can chat with it. Each message is a run, and goes into the input named message, or the first that is text."},
	}},
	{Name: "mcp", Kind: field.Object, Form: field.Form{Label: "Tool for MCP clients"}, Fields: []field.Field{
		{Name: "enabled", Kind: field.Bool, Default: false, Help: "Whether it is one of the tools at /mcp."},
	}},
}

// TriggerFields declares the settings of one kind of trigger.
func TriggerFields(kind string) []field.Field {
	trigger, _ := field.Find(triggerFields, kind)
	return trigger.Fields
}

// compileTriggers checks those that are off too, but asks for what is missing only of those that are on.
func (c *compiler) compileTriggers(triggers *value.Object) {
	c.def.Triggers = Triggers{
		Manual:   field.WithDefaults(TriggerFields("manual"), triggers.Object("manual")).Bool("enabled"),
		Chat:     triggers.Object("chat").Bool("enabled"),
		MCP:      triggers.Object("mcp").Bool("enabled"),
		Webhook:  ifEnabled(triggers, "webhook", c.compileWebhook),
		Schedule: ifEnabled(triggers, "schedule", c.compileSchedule),
		Poll:     ifEnabled(triggers, "poll", c.compilePoll),
	}
	if c.def.Triggers.Chat && c.def.Message() == "" && c.outer == nil && !c.stored {
		c.Errorf(problem.Path{"triggers", "chat", "enabled"}, `needs an input that takes the message. Add one of type text, named "message"`)
	}
}

func ifEnabled[T any](triggers *value.Object, kind string, compile func(*value.Object, problem.Path) *T) *T {
	if !triggers.Has(kind) {
		return nil
	}
	o := field.WithDefaults(TriggerFields(kind), triggers.Object(kind))
	if compiled := compile(o, problem.Path{"triggers", kind}); o.Bool("enabled") {
		return compiled
	}
	return nil
}

func (c *compiler) compileWebhook(o *value.Object, at problem.Path) *Webhook {
	hook := &Webhook{ByToken: o.Text("auth") == "token", KeepPayload: o.Bool("payload"), If: c.compileCondition(o.Get("if"), at.Key("if"))}
	c.beforeRun("trigger", "vars", "env", "now").check(hook.If)
	if o.Has("key") {
		hook.Key = c.compileKey(o.Text("key"), at.Key("key"), "trigger", "vars", "env", "now")
	}
	return hook
}

// compileKey refuses a key that is the same for everything, which is mostly a path without its braces.
func (c *compiler) compileKey(text string, at problem.Path, roots ...string) *template.Tree {
	key := template.Compile(strings.TrimSpace(text), at, c.List)
	if key.Template().IsLiteral() {
		c.Errorf(at, `has no placeholder, so it would be the same every time; write it like "{{ %s.id }}"`, roots[0])
	}
	c.beforeRun(roots...).check(key)
	return key
}

func (c *compiler) compileSchedule(o *value.Object, at problem.Path) *Schedule {
	s := &Schedule{Cron: strings.Join(strings.Fields(o.Text("cron")), " "), Paused: o.Bool("paused"), Overlap: o.Bool("overlap"), Inputs: o.Object("inputs")}
	var err error
	if s.Zone, err = cron.LoadZone(o.Text("timezone")); err != nil {
		c.Errorf(at.Key("timezone"), "%v", err)
	}
	if o.Has("cron") {
		if s.Expression, err = cron.Parse(s.Cron); err != nil {
			c.Errorf(at.Key("cron"), "%v", err)
		}
	} else if o.Bool("enabled") {
		c.Errorf(at.Key("cron"), `is required. Say when, such as "0 9 * * 1-5" for 09:00 on weekdays.`)
	}
	if o.Bool("enabled") {
		c.checkScheduledInputs(s, at.Key("inputs"))
	}
	if s.Expression == nil || s.Zone == nil {
		return nil
	}
	return s
}

func (c *compiler) checkScheduledInputs(s *Schedule, at problem.Path) {
	for name, v := range s.Inputs.All() {
		if names := c.def.InputNames(); !slices.Contains(names, name) {
			c.Warnf(at.Key(name), "is dropped, since the workflow declares no such input%s", problem.Suggest(name, names))
		} else if strings.Contains(string(value.Encode(v)), "{{") {
			c.Warnf(at.Key(name), "is passed as it is written, braces and all; a step can read the time as {{ trigger.scheduledAt }}")
		}
	}
	given, _ := c.def.Scheduled(s, time.Time{})
	for _, in := range c.def.Inputs {
		if v := given.Get(in.Name); v != nil {
			if _, err := in.Convert(v); err != nil {
				c.Errorf(at.Key(in.Name), "%v", err)
			}
		} else if in.Required && in.Default == nil {
			c.Errorf(at, "needs a value for the required input %q, since nobody is there to ask", in.Name)
		}
	}
}

// Scheduled is what the run of a tick is given.
func (d *Definition) Scheduled(s *Schedule, tick time.Time) (inputs, payload *value.Object) {
	payload = value.NewObject("scheduledAt", tick.UTC().Format(time.RFC3339))
	inputs = d.Pick(payload)
	for name, v := range s.Inputs.All() {
		inputs.Set(name, v)
	}
	return inputs, payload
}

func (c *compiler) compilePoll(o *value.Object, at problem.Path) *Poll {
	if !o.Has("http") && o.Bool("enabled") {
		c.Errorf(at.Key("http", "url"), "is required. Give the address that answers with the list.")
	}
	request := outsideGraph("(poll)", HTTP)
	request.Spec, request.Block = o, field.WithDefaults(HTTP.Fields, o.Object("http"))
	c.compileBlock(request, at.Key("http"))
	sent := c.beforeRun("secret", "vars", "env", "now")
	sent.reads, sent.outward = &request.Reads, true
	for _, f := range HTTP.Fields {
		sent.check(request.Templates[f.Name])
	}
	p := &Poll{
		Request: request, Interval: Seconds(o.Float("intervalSeconds")),
		Items: template.Compile(strings.TrimSpace(o.Text("items")), at.Key("items"), c.List),
		Key:   c.compileKey(o.Text("key"), at.Key("key"), "item", "vars", "env"),
	}
	if c.beforeRun("output", "vars", "env", "now").check(p.Items); !p.Items.Template().IsWhole() {
		c.Errorf(at.Key("items"), `must be one placeholder that gives a list, such as "{{ output.body.results }}"`)
	}
	address, query, _ := strings.Cut(request.Block.Text("url"), "?")
	p.List = c.withVariables(request.Block.Get("apiCredential"), address, o.Get("key"))
	p.Selection = c.withVariables(query, request.Block.Get("query"), request.Block.Get("body"), request.Block.Get("form"), o.Get("items"))
	return p
}

// withVariables encodes templates together with the variables that they read.
func (c *compiler) withVariables(templates ...any) value.JSON {
	for _, ref := range template.Compile(templates, nil, &problem.List{}).Refs {
		if ref.Path[0] == "vars" && len(ref.Path) > 1 {
			templates = append(templates, c.def.Variables.Get(ref.Path[1]))
		}
	}
	return value.Encode(templates)
}
