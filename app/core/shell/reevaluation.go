package shell

// Some commands evaluate their arguments again, as code or as the name of a variable, where a subscript is code too.
// Arithmetic does the same with the values of the variables that it names. No quoting protects a value from either.

import (
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"millrace/app/core/value"
)

var (
	errReevaluated = errors.New("has a placeholder in text that the shell reads again as code or as a name; " +
		`pass it in a variable, as in name={{ … }}; trap 'rm "$name"' EXIT`)
	errNotWhole = errors.New("puts a value that is no whole number into a variable that the shell uses in arithmetic, " +
		"which would run it as code")
)

var (
	shells = []string{"sh", "bash", "dash", "zsh", "ksh"}
	// codeFlag matches the flag after which a shell takes code, such as -c or -ec.
	codeFlag    = regexp.MustCompile(`^-[a-z]*c$`)
	wholeNumber = regexp.MustCompile(`^\s*[-+]?\d*\s*$`)
	// integerVariables lists those of bash's own variables that evaluate what is assigned to them.
	integerVariables = []string{"RANDOM", "SRANDOM", "SECONDS", "OPTIND", "HISTCMD", "LINENO"}
)

// isReevaluated reports whether the shell evaluates a node's child again. The child is the one that holds the mark.
func (p placement) isReevaluated(parent, child syntax.Node) bool {
	switch parent := parent.(type) {
	case *syntax.Redirect:
		return parent.Op == syntax.DplOut && child == parent.Word
	case *syntax.DeclClause:
		assign, ok := child.(*syntax.Assign)
		if !ok {
			return false
		}
		return assign.Naked && parent.Variant.Value != "export" || assign.Array == nil && hasFlag(parent, "aAn")
	case *syntax.CallExpr:
		i := slices.IndexFunc(parent.Args, func(w *syntax.Word) bool { return w == child })
		return i >= 1 && (takesName(parent.Args, i) || p.isPartOfCode(parent.Args, i))
	default:
		return false
	}
}

// takesName reports whether a command takes its argument i as the name of a variable.
func takesName(args []*syntax.Word, i int) bool {
	previous := args[i-1].Lit()
	switch args[0].Lit() {
	case "unset":
		return true
	case "[", "test", "printf":
		return previous == "-v"
	case "read":
		return !strings.HasPrefix(previous, "-")
	default:
		return false
	}
}

// isPartOfCode reports whether a command runs its argument i as code, of which the mark is only a part.
// A placeholder may be all of the code of eval or sh -c, since that can't be an accident.
func (p placement) isPartOfCode(args []*syntax.Word, i int) bool {
	// The argument may have one more character at each end, for its quotes.
	isWholeArgument := startOf(args[i]) >= p.start-1 && endOf(args[i]) <= p.end+1
	command := args[0].Lit()
	if command == "eval" && len(args) > 2 {
		return true
	}
	isShell := func(w *syntax.Word) bool { return slices.Contains(shells, path.Base(w.Lit())) }
	isShellCode := codeFlag.MatchString(args[i-1].Lit()) && slices.ContainsFunc(args[:i], isShell)
	isCode := isShellCode || command == "eval" || command == "trap" || command == "alias"
	return isCode && !isWholeArgument
}

// hasFlag reports whether a declaration has a flag with any of the letters.
func hasFlag(n *syntax.DeclClause, letters string) bool {
	return slices.ContainsFunc(n.Args, func(a *syntax.Assign) bool {
		if !a.Naked || a.Value == nil {
			return false
		}
		return strings.HasPrefix(a.Value.Lit(), "-") && strings.ContainsAny(a.Value.Lit(), letters)
	})
}

// arithmeticVariables lists the variables whose values a script evaluates as arithmetic, directly or after copying.
func arithmeticVariables(file *syntax.File) []string {
	names := slices.Clone(integerVariables)
	copiedInto := map[string][]string{}
	syntax.Walk(file, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
			names = append(names, namesIn(n)...)
		case *syntax.BinaryTest:
			if slices.Contains(numericTests, n.Op) {
				names = append(names, namesIn(n)...)
			}
		case *syntax.DeclClause:
			if hasFlag(n, "i") {
				names = append(names, namesIn(n)...)
			}
		case *syntax.Assign, *syntax.WordIter:
			target := assignedName(n)
			copiedInto[target] = append(copiedInto[target], namesIn(n)...)
		}
		return true
	})
	for i := 0; i < len(names); i++ { // The list grows as copies are followed back.
		names = append(names, copiedInto[names[i]]...)
		delete(copiedInto, names[i])
	}
	return names
}

// namesIn lists the words in a node that could name a variable. It leaves out those in a command substitution,
// and those of which only the length is taken.
func namesIn(n syntax.Node) []string {
	var names []string
	syntax.Walk(n, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Lit:
			if syntax.ValidName(n.Value) {
				names = append(names, n.Value)
			}
		case *syntax.CmdSubst:
			return false
		case *syntax.ParamExp:
			return !n.Length
		}
		return true
	})
	return names
}

// assignedName returns the variable that an assignment or a for loop sets, and "" for any other node.
func assignedName(n syntax.Node) string {
	if assign, ok := n.(*syntax.Assign); ok && assign.Name != nil {
		return assign.Name.Value
	}
	if loop, ok := n.(*syntax.WordIter); ok {
		return loop.Name.Value
	}
	return ""
}

// isAssignedTo reports whether the mark's value becomes that of one of the variables.
func (p placement) isAssignedTo(variables []string) bool {
	for _, n := range slices.Backward(p.nodes) {
		if name := assignedName(n); name != "" || is[*syntax.CmdSubst](n) {
			return slices.Contains(variables, name)
		}
	}
	return false
}

// isWhole reports whether a value is empty, a whole number, or a list of those.
func isWhole(v any) bool {
	if list, ok := v.([]any); ok {
		return !slices.ContainsFunc(list, func(item any) bool { return !isWhole(item) })
	}
	return wholeNumber.MatchString(value.Text(v))
}
