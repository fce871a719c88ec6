package evaluation

import (
	"fmt"
	"slices"
	"strings"

	"millrace/app/core/resource"
	"millrace/app/core/run"
	"millrace/app/core/template"
	"millrace/app/core/value"
)

// checkExpectations returns a remark for each expectation that doesn't hold. It also returns a doubt for each that
// holds only because it reads something missing, which is often a typing mistake.
func checkExpectations(expectations []resource.Expectation, data *value.Object) (unmet, doubts []string) {
	for _, e := range expectations {
		scope := &template.Scope{Roots: data, MayLack: mayBeMissing}
		holds, err := e.Template().Holds(scope)
		switch {
		case err != nil:
			unmet = append(unmet, fmt.Sprintf("Can't be worked out: %s\n%v%s", e.Text, err, describeValues(e, data)))
		case !holds:
			unmet = append(unmet, "Is false: "+e.Text+describeValues(e, data))
		case scope.Notes != nil:
			notes := strings.Join(scope.Notes, "\n")
			doubts = append(doubts, "Holds, but of something that is missing: "+e.Text+"\n"+notes)
		}
	}
	return unmet, doubts
}

// mayBeMissing reports whether it is normal for a path to have no value: a step may not have been reached or have
// no error, and a run may save nothing.
func mayBeMissing(path []string) bool {
	return path[0] == "saved" || (path[0] == "steps" && len(path) < 4)
}

// describeValues returns a line for each path that an expectation reads, with its value.
// For a path that breaks off, the line shows the last value that was found.
func describeValues(e resource.Expectation, data *value.Object) string {
	var lines []string
	for _, ref := range e.Refs {
		v, depth := followPath(data, ref.Path)
		line := fmt.Sprintf("\n%s is %s", strings.Join(ref.Path[:depth], "."), quote(v))
		if depth == 1 && ref.Path[0] == "steps" && len(ref.Path) > 1 {
			line = fmt.Sprintf("\nthe step %q was never reached", ref.Path[1])
		}
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "")
}

// followPath goes as far along a path as it can. It returns the value there, and how many keys led to it.
func followPath(v any, path []string) (last any, depth int) {
	for i, key := range path {
		child, found := value.Child(v, key)
		if !found {
			return v, i
		}
		v = child
	}
	return v, len(path)
}

// expectsFailure reports whether a case looks at the run's status, or at that of the step which failed. Only such a
// case may pass with a failed run, so that none passes by a failure that its author never thought of.
func expectsFailure(c *resource.Case, stop *run.Stop) bool {
	if stop.Final {
		return false
	}
	return expectsOf(c, func(path []string) bool {
		if path[0] == "run" {
			return true
		}
		isOfFailedStep := len(path) > 2 && path[0] == "steps" && path[1] == stop.Step
		return isOfFailedStep && (path[2] == "status" || path[2] == "error")
	})
}

// expectsOf reports whether any expectation of a case reads a path that matches.
func expectsOf(c *resource.Case, matches func(path []string) bool) bool {
	for _, e := range c.Expect {
		for _, ref := range e.Refs {
			if matches(ref.Path) {
				return true
			}
		}
	}
	return false
}
