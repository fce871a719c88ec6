package workflow

import (
	"slices"
	"strings"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/template"
)

// bracketsToDots lets a sensitive path be written as in a template: keys[0] or headers["x-key"].
var bracketsToDots = strings.NewReplacer(`["`, ".", `"]`, "", "['", ".", "']", "", "[", ".", "]", "")

const onlyOutward = "is allowed only in what is sent outward, such as an HTTP request; here it would be stored and shown"

func (c *compiler) compileSensitive(s *Step, paths []string, at problem.Path) {
	if len(paths) == 0 {
		return
	}
	// A workflow that is called as a tool has its result on record in the child run.
	if !s.Type.AllowsSensitive || s.CalledAsTool() != "" {
		c.Errorf(at, "can't keep this step's output secret; "+
			"put it on the http, integration, tool, command or wait step that fetches the value")
		return
	}
	shape := s.attemptOutput()
	for _, path := range paths {
		keys := strings.Split(bracketsToDots.Replace(strings.TrimSpace(path)), ".")
		_, isMember := field.Find(shape.Fields, keys[0])
		switch {
		case shape.Kind == field.Object && !isMember && keys[0] != "*":
			members := strings.Join(field.Names(shape.Fields), ", ")
			c.Errorf(at, "the step's output has no %q, so nothing would be hidden; start the path with %s", keys[0], members)
		case keys[0] == "headers" && len(keys) == 2:
			keys[1] = strings.ToLower(keys[1]) // An output has the names of headers in lower case.
		}
		s.Sensitive = append(s.Sensitive, keys)
	}
	if _, hasCookies := field.Find(shape.Fields, "cookies"); hasCookies {
		s.hideCookiesWithTheirHeader()
	}
	if WantsFile(s.Block) && s.HasSensitiveIn("body") {
		c.Errorf(at, "can't hide anything in a file, which is not stored encrypted; remove that path, or response: file")
	}
}

// HasSensitiveIn reports whether a sensitive path leads to the part of the output at some keys, into it or around it.
func (s *Step) HasSensitiveIn(keys ...string) bool {
	return slices.ContainsFunc(s.Sensitive, func(path []string) bool {
		shared := min(len(path), len(keys))
		return slices.EqualFunc(path[:shared], keys[:shared], matchesKey)
	})
}

func matchesKey(pattern, key string) bool { return pattern == key || pattern == "*" }

// hideCookiesWithTheirHeader makes a reply's cookies sensitive if the header that they come from is.
func (s *Step) hideCookiesWithTheirHeader() {
	if !s.HasSensitiveIn("headers", "set-cookie") {
		return
	}
	// A value is sealed once, so the new path must neither enclose another nor lie inside one.
	if !s.HasSensitiveIn("cookies") {
		s.Sensitive = append(s.Sensitive, []string{"cookies"})
	} else if !s.HasSensitiveIn("cookies", "*") { // Only some cookies have a path.
		s.Sensitive = append(s.Sensitive, []string{"cookies", "*"})
	}
}

// SensitivePaths lists where the sensitive values are in the output of a whole visit, with all of its items.
func (s *Step) SensitivePaths() [][]string {
	var paths [][]string
	for _, path := range s.Sensitive {
		if s.Foreach != nil {
			path = append([]string{"*"}, path...)
		}
		paths = append(paths, path)
	}
	return paths
}

// checkNotSensitive refuses to read keys that lead to a sensitive path, or below it, unless they are sent outward.
func (c refChecker) checkNotSensitive(ref template.Ref, keys []string, sensitive [][]string) {
	if c.outward {
		return
	}
	for _, path := range sensitive {
		if len(keys) >= len(path) && slices.EqualFunc(path, keys[:len(path)], matchesKey) {
			c.Errorf(ref.At, "%s is sensitive, so it %s", strings.Join(ref.Path, "."), onlyOutward)
		}
	}
}

// noteSensitiveSteps tells each step that may receive secrets which steps' sensitive values it has to mask.
func (c *compiler) noteSensitiveSteps() {
	for _, source := range c.def.Steps {
		if source.Sensitive == nil {
			continue
		}
		for _, s := range c.def.Steps {
			if s.MayReceiveSecrets() {
				s.Reads.SensitiveSteps = append(s.Reads.SensitiveSteps, source.ID)
			}
		}
	}
}
