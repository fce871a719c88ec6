package views

import (
	"slices"
	"strconv"

	"millrace/app/adapter/step"
	decl "millrace/app/core/field"
	"millrace/app/core/template"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// The picker offers this many values of one source, and the outputs of this many steps.
const (
	maxPicks       = 150
	maxPickedSteps = 40
)

// source is a heading of the data picker, and the paths under it.
type source struct {
	title string
	picks []pick
}

type pick struct{ path, label, sample string }

// Upstream lists the steps whose outputs a field may read, the nearest first.
func (e Editor) Upstream() (ids []string) {
	def, s := e.Definition(), e.Step()
	if s == nil {
		ids = def.StepIDs()
		slices.Reverse(ids)
		return ids[:min(len(ids), maxPickedSteps)]
	}
	before := map[string][]string{}
	for _, l := range def.Links() {
		before[l.To] = append(before[l.To], l.From)
	}
	for queue := before[s.ID]; len(queue) > 0 && len(ids) < maxPickedSteps; queue = queue[1:] {
		if def.Step(queue[0]) != nil && !slices.Contains(ids, queue[0]) {
			ids, queue = append(ids, queue[0]), append(queue, before[queue[0]]...)
		}
	}
	return ids
}

func (e Editor) sources(outward bool) []source {
	def, data := e.Definition(), step.Data{}
	if e.Data != nil {
		data = *e.Data
	}
	all := []source{ownSource(e.Step(), data), {title: "Inputs"}}
	for _, in := range def.Inputs {
		v, given := value.Child(data.Inputs, in.Name)
		all[1].add("inputs"+template.Key(in.Name), in.Name, v, given)
	}
	for _, id := range e.Upstream() {
		all = append(all, stepSource(def.Step(id), data))
	}
	variables, about, secrets := source{title: "Variables"}, source{title: "The run"}, source{title: "Secrets"}
	for name, v := range def.Variables.All() {
		variables.add("vars"+template.Key(name), name, v, true)
	}
	about.add("run.id", "id", data.RunID, data.RunID != "")
	about.add("run.url", "url", data.URL, data.URL != "")
	about.add("run.workflow", "workflow", data.Workflow, data.Workflow != "")
	for _, id := range def.CallbackSteps() {
		about.add("run.callbacks"+template.Key(id), "callbacks"+template.Key(id), nil, false)
	}
	for _, key := range def.Spec.Object("saveState").Keys() {
		v, saved := value.Child(data.State, key)
		about.add("state"+template.Key(key), "state"+template.Key(key), v, saved)
	}
	about.add("now", "now", nil, false)
	if value.Truthy(data.Trigger) {
		about.add("trigger", "trigger", data.Trigger, true)
	}
	for _, name := range e.Draft.Known.Catalog[workflow.SecretKind] {
		if outward {
			secrets.add(template.SecretRoot+template.Key(name), name, nil, false)
		}
	}
	return slices.DeleteFunc(append(all, variables, about, secrets), func(s source) bool { return len(s.picks) == 0 })
}

func ownSource(s *workflow.Step, data step.Data) source {
	own := source{title: "This step"}
	if s != nil && s.Foreach != nil {
		own.add("item", "item", data.Item, data.Part.Item > 0)
		own.add("index", "index", value.Int(0), true)
	}
	if s != nil && s.Loop != nil {
		own.add("round", "round", value.Int(1), true)
		own.add("last", "last", nil, false)
	}
	return own
}

// stepSource has the step's output from the last run, or else the shape that it is declared to have.
func stepSource(s *workflow.Step, data step.Data) source {
	from, path := source{title: s.Name}, "steps"+template.Key(s.ID)
	if i := slices.IndexFunc(data.Steps, func(r step.Record) bool { return r.Step == s.ID && r.Output != nil }); i >= 0 {
		output := data.Steps[i].Output
		if reply, ok := output.(*value.Object); ok && s.Type.BulkyOutput != "" {
			bulky := s.Type.BulkyOutput
			from.add(path+".output", "output", reply.Without(bulky), true)
			from.add(path+".output."+bulky, "output."+bulky, reply.Get(bulky), true)
		} else {
			from.add(path+".output", "output", output, true)
		}
	} else {
		from.addShape(path+".output", "output", s.Output())
	}
	if s.HandlesFailure() {
		from.add(path+".error", "error", nil, false)
	}
	return from
}

func (s *source) addShape(path, label string, shape decl.Field) {
	s.add(path, label, nil, false)
	for _, member := range shape.Fields {
		s.addShape(path+template.Key(member.Name), label+template.Key(member.Name), member)
	}
}

// add offers a value and its parts, the shallowest first. Of a list, only the first element stands for the rest.
func (s *source) add(path, label string, v any, known bool) {
	type entry struct {
		key string
		v   any
	}
	for queue := []entry{{"", v}}; len(queue) > 0 && len(s.picks) < maxPicks; queue = queue[1:] {
		var sample string
		at := queue[0]
		switch v := at.v.(type) {
		case []any:
			if sample = Count(len(v), "item"); len(v) > 0 {
				queue = append(queue, entry{at.key + template.Key(strconv.Itoa(0)), v[0]})
			}
		case *value.Object:
			sample = Count(v.Len(), "field")
			for _, key := range v.Keys()[:min(v.Len(), maxPicks)] {
				queue = append(queue, entry{at.key + template.Key(key), v.Get(key)})
			}
		case string:
			sample = value.Printable(value.Shorten(v, 120))
		default:
			sample = string(value.Encode(v))
		}
		if !known {
			sample = ""
		}
		s.picks = append(s.picks, pick{path + at.key, label + at.key, sample})
	}
}
