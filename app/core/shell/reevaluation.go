package shell

import (
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"millrace/app/core/value"
)

// Some commands read their arguments again, as code or as the name of a variable, where a subscript is code too.

var (
	errReread   = errors.New("has a placeholder in text that the shell reads again as code or as a name; pass it in a variable, as in name={{ … }}; trap 'rm \"$name\"' EXIT")
	errNoNumber = errors.New("puts a value that is no whole number into a variable that the shell uses in arithmetic, which would run it as code")
	shells      = []string{"sh", "bash", "dash", "zsh", "ksh"}
	codeFlag    = regexp.MustCompile(`^-[a-z]*c$`)
	whole       = regexp.MustCompile(`^\s*[-+]?\d*\s*$`)
)

// isReread lets a placeholder be all of the code of eval or sh -c, since that can't be an accident.
func (s site) isReread(n, inner syntax.Node) bool {
	alone := int(inner.Pos().Offset()) >= s.start-1 && int(inner.End().Offset()) <= s.end+1
	switch n := n.(type) {
	case *syntax.Redirect:
		return n.Op == syntax.DplOut && inner == n.Word
	case *syntax.DeclClause:
		assign, _ := inner.(*syntax.Assign)
		return assign != nil && (assign.Naked && n.Variant.Value != "export" || assign.Array == nil && hasFlag(n, "aAn"))
	case *syntax.CallExpr:
		i := slices.IndexFunc(n.Args, func(w *syntax.Word) bool { return w == inner })
		if i < 1 {
			return false
		}
		command, before := n.Args[0].Lit(), n.Args[i-1].Lit()
		toShell := codeFlag.MatchString(before) && slices.ContainsFunc(n.Args[:i], func(w *syntax.Word) bool { return slices.Contains(shells, path.Base(w.Lit())) })
		return command == "unset" || before == "-v" && slices.Contains([]string{"[", "test", "printf"}, command) || command == "read" && !strings.HasPrefix(before, "-") ||
			(toShell || command == "trap" || command == "alias") && !alone || command == "eval" && (!alone || len(n.Args) > 2)
	default:
		return false
	}
}

func hasFlag(n *syntax.DeclClause, letters string) bool {
	return slices.ContainsFunc(n.Args, func(a *syntax.Assign) bool {
		return a.Naked && a.Value != nil && strings.HasPrefix(a.Value.Lit(), "-") && strings.ContainsAny(a.Value.Lit(), letters)
	})
}

// numeric lists the variables whose values a script has evaluated as arithmetic, directly or after copying them.
func numeric(file *syntax.File) []string {
	names, copies := []string{"RANDOM", "SRANDOM", "SECONDS", "OPTIND", "HISTCMD", "LINENO"}, map[string][]string{}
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
			copies[assigned(n)] = append(copies[assigned(n)], namesIn(n)...)
		}
		return true
	})
	for i := 0; i < len(names); i++ {
		names = append(names, copies[names[i]]...)
		delete(copies, names[i])
	}
	return names
}

// namesIn leaves out what only goes to another command, and what is only measured.
func namesIn(n syntax.Node) (names []string) {
	syntax.Walk(n, func(n syntax.Node) bool {
		if word, ok := n.(*syntax.Lit); ok && syntax.ValidName(word.Value) {
			names = append(names, word.Value)
		}
		parameter, _ := n.(*syntax.ParamExp)
		return !is[*syntax.CmdSubst](n) && (parameter == nil || !parameter.Length)
	})
	return names
}

func assigned(n syntax.Node) string {
	if assign, ok := n.(*syntax.Assign); ok && assign.Name != nil {
		return assign.Name.Value
	} else if loop, ok := n.(*syntax.WordIter); ok {
		return loop.Name.Value
	}
	return ""
}

// feedsArithmetic reports whether the mark's value becomes that of a numeric variable.
func (s site) feedsArithmetic(numeric []string) bool {
	for _, n := range slices.Backward(s.around) {
		if name := assigned(n); name != "" || is[*syntax.CmdSubst](n) {
			return slices.Contains(numeric, name)
		}
	}
	return false
}

func isWhole(v any) bool {
	if list, ok := v.([]any); ok {
		return !slices.ContainsFunc(list, func(item any) bool { return !isWhole(item) })
	}
	return whole.MatchString(value.Text(v))
}
