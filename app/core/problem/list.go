package problem

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxProblems bounds both the errors and the warnings that a List keeps.
const maxProblems = 500

// Path leads from the top of a document to one of its values.
type Path []string

// Key returns a new path with the keys added. It never changes p.
func (p Path) Key(keys ...string) Path { return slices.Concat(p, keys) }

// Index returns a new path to an item of the list at p.
func (p Path) Index(i int) Path { return p.Key(strconv.Itoa(i)) }

// HasPrefix reports whether the path starts with the keys.
func (p Path) HasPrefix(keys ...string) bool {
	return len(p) >= len(keys) && slices.Equal(p[:len(keys)], keys)
}

func (p Path) String() string { return strings.Join(p, ".") }

// Problem is one mistake in a document. A warning doesn't stop a save.
type Problem struct {
	File    string
	Line    int
	Path    Path
	Message string
	Warning bool
}

// Place returns "file:line", or as much of that as is known.
func (p Problem) Place() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.File == "":
		return fmt.Sprintf("line %d", p.Line)
	default:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
}

// String gives "file:line: path: message", which editors can jump to.
func (p Problem) String() string {
	message := p.Message
	if p.Warning {
		message = "warning: " + message
	}
	parts := []string{p.Place(), p.Path.String(), message}
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), ": ")
}

// List collects problems, so that all of them are reported at once.
type List struct {
	errors, warnings []Problem
}

// Add records a problem.
func (l *List) Add(p Problem) {
	to := &l.errors
	if p.Warning {
		to = &l.warnings
	}
	if len(*to) < maxProblems {
		*to = append(*to, p)
	}
}

// Errorf records a mistake at a path.
func (l *List) Errorf(at Path, format string, args ...any) {
	if len(l.errors) < maxProblems {
		l.Add(Problem{Path: at, Message: fmt.Sprintf(format, args...)})
	}
}

// Warnf records a warning at a path.
func (l *List) Warnf(at Path, format string, args ...any) {
	if len(l.warnings) < maxProblems {
		l.Add(Problem{Path: at, Message: fmt.Sprintf(format, args...), Warning: true})
	}
}

// Failed reports whether any problem is more than a warning.
func (l *List) Failed() bool { return len(l.errors) > 0 }

// All returns errors and warnings in the order of their files and lines.
func (l *List) All() []Problem {
	all := slices.Concat(l.errors, l.warnings)
	slices.SortStableFunc(all, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return all
}

// Err returns a refusal with the message and all the problems, or nil if the list has not failed.
func (l *List) Err(message string) error {
	if !l.Failed() {
		return nil
	}
	return &Error{Code: Invalid, Message: message, Problems: l.All()}
}
