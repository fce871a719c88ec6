package workflow

import (
	"slices"
	"strings"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/template"
)

var outputPath = field.NewPattern(`[^.{}\s][^.{}]*(?:\.[^.{}]+)*`, "a path such as body.access_token, with no braces")

// brackets lets a path be written as in a template: keys[0] or headers["x-key"].
var brackets = strings.NewReplacer(`["`, ".", `"]`, "", "['", ".", "']", "", "[", ".", "]", "")

const onlyOutward = "is allowed only in what is sent outward, such as an HTTP request; here it would be stored and shown"

func (c *compiler) compileSensitive(s *Step, paths []string, at problem.Path) {
	// Anything else has its output on record in some other place too, such as a transcript or a child run.
	if len(paths) > 0 && (!slices.Contains([]string{"http", "integration", "tool", "command", "wait", "transform", ""}, s.Type.Name) || s.CalledAsTool() != "") {
		c.Errorf(at, "can't keep this step's output secret; put it on the http, integration, tool, command or wait step that fetches the value")
		return
	}
	for _, path := range paths {
		keys, shape := strings.Split(brackets.Replace(strings.TrimSpace(path)), "."), s.attemptOutput()
		switch _, known := field.Find(shape.Fields, keys[0]); {
		case shape.Kind == field.Object && !known && keys[0] != "*":
			c.Errorf(at, "the step's output has no %q, so nothing would be hidden; start the path with %s", keys[0], strings.Join(field.Names(shape.Fields), ", "))
		case keys[0] == "headers" && len(keys) == 2:
			keys[1] = strings.ToLower(keys[1]) // As an output has them.
		}
		s.Sensitive = append(s.Sensitive, keys)
	}
}

// Hidden lists where the sensitive values are in the output of a whole visit.
func (s *Step) Hidden() (paths [][]string) {
	for _, path := range s.Sensitive {
		if s.Foreach != nil {
			path = append([]string{"*"}, path...)
		}
		paths = append(paths, path)
	}
	return paths
}

// checkHidden refuses a read of keys that leads to one of the paths, or below it.
func (c site) checkHidden(ref template.Ref, keys []string, paths [][]string) {
	for _, path := range paths {
		if !c.outward && len(keys) >= len(path) && slices.EqualFunc(path, keys[:len(path)], func(a, b string) bool { return a == b || a == "*" }) {
			c.Errorf(ref.At, "%s is sensitive, so it %s", strings.Join(ref.Path, "."), onlyOutward)
		}
	}
}

func (c *compiler) findGuarded() {
	for _, source := range c.def.Steps {
		if source.Sensitive == nil {
			continue
		}
		for _, s := range c.def.Steps {
			if s.ReadsOutside() {
				s.Reads.Guarded = append(s.Reads.Guarded, source.ID)
			}
		}
	}
}
