package workflow

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"millrace/app/problem"
)

// standIn takes a placeholder's place while a command line is read as shell.
const standIn = "millrace_placeholder"

// checkShell refuses a placeholder where the shell would not take it as one word of data.
func checkShell(c *compiler, s *Step, at problem.Path) {
	tree := s.Templates["command"]
	if tree == nil || tree.Template() == nil {
		return
	}
	line := tree.Template().Outline(standIn)
	// What doesn't parse with every branch of its tags taken may still do so once it is rendered.
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return
	}
	source := func(n syntax.Node) string { return line[n.Pos().Offset():n.End().Offset()] }
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
			if strings.Contains(source(n), standIn) {
				c.Errorf(at.Key("command"), "has a placeholder in shell arithmetic, which would run its value as code; do the sum inside the placeholder")
			}
			return false
		case *syntax.Redirect:
			if n.Hdoc != nil && strings.ContainsAny(source(n.Word), `'"\`) && strings.Contains(source(n.Hdoc), standIn) {
				c.Errorf(at.Key("command"), "has a placeholder in a quoted here-document, where a value can't be kept as data; take the quotes off %s", source(n.Word))
			}
		}
		return true
	})
}

// checkClones holds that the first command seals the workspace, so that no credential is ever within its reach.
func (c *compiler) checkClones() {
	for _, s := range c.def.Steps {
		if s.Type != Clone {
			continue
		}
		for earlier := range c.def.In(s.Joins()) {
			if earlier.Type == Command {
				c.Errorf(c.paths[s], "clones after the command %q, which seals the workspace; clone before any command", earlier.ID)
				break
			}
		}
	}
}
