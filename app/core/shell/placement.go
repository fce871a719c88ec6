package shell

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// site is where a mark stands.
type site struct {
	around     []syntax.Node
	start, end int
}

// node counts outward from the text that has the mark.
func (s site) node(up int) syntax.Node { return s.around[len(s.around)-1-up] }

func (s site) isQuoted() bool {
	redirect, _ := s.node(2).(*syntax.Redirect)
	return is[*syntax.DblQuoted](s.node(1)) || redirect != nil && redirect.Hdoc == s.node(1)
}

// takesWords is true where the mark is a whole word, among any number of others.
func (s site) takesWords() bool {
	word, holder := s.node(1), s.node(2)
	return int(word.Pos().Offset()) == s.start && int(word.End().Offset()) == s.end &&
		(is[*syntax.CallExpr](holder) || is[*syntax.WordIter](holder) || is[*syntax.ArrayElem](holder))
}

var (
	errArithmetic = errors.New("has a placeholder in shell arithmetic, which would run its value as code; do the sum or the comparison inside the placeholder, or use [ ] for a test")
	errObscure    = errors.New("has a placeholder where it can't be kept as one word; assign it to a variable first, as in name={{ … }}")
	numericTests  = []syntax.BinTestOperator{syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr}
)

var rangeStart, rangeEnd = regexp.MustCompile(`^\.\.[^\s/]+\}`), regexp.MustCompile(`\{\w+\.\.$`)

func (s site) isInRange(text string) bool {
	return is[*syntax.Lit](s.node(0)) && !s.isQuoted() && (rangeEnd.MatchString(text[max(s.start-30, 0):s.start]) || rangeStart.MatchString(text[s.end:]))
}

func (s site) refusal(text string) error {
	if s.isInRange(text) {
		return errors.New("has a placeholder in a range such as {1..3}, which the shell expands before it has the value; use $(seq 1 {{ … }})")
	}
	for i, n := range s.around[:len(s.around)-1] {
		inner := s.around[i+1]
		if isArithmetic(n, inner) {
			return errArithmetic
		}
		// What another command makes of the value is that command's business.
		if s.isReread(n, inner) && !slices.ContainsFunc(s.around[i+1:], is[*syntax.CmdSubst]) {
			return errReread
		}
		switch n := n.(type) {
		case *syntax.Redirect:
			delimiter := text[n.Word.Pos().Offset():n.Word.End().Offset()]
			if isHere := n.Op == syntax.Hdoc || n.Op == syntax.DashHdoc; isHere && inner == n.Word {
				return errObscure
			} else if isHere && strings.ContainsAny(delimiter, `'"\`) {
				return fmt.Errorf("has a placeholder in a quoted here-document, where a value can't be kept as data; take the quotes off %s", delimiter)
			}
		case *syntax.CmdSubst: // Backquotes take a layer of backslashes off first.
			if n.Backquotes && strings.ContainsAny(text[n.Pos().Offset():s.start], `\`) || n.Backquotes && text[s.start-1] == '$' {
				return errObscure
			}
		case *syntax.ParamExp: // Whether these are quotes there depends on the shell's version.
			if is[*syntax.SglQuoted](s.node(0)) {
				return errObscure
			}
		}
	}
	return nil
}

// isArithmetic reports whether bash evaluates the inner node as an expression or as a variable's name.
func isArithmetic(n, inner syntax.Node) bool {
	switch n := n.(type) {
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
		return true
	case *syntax.BinaryTest:
		return slices.Contains(numericTests, n.Op)
	case *syntax.UnaryTest:
		return n.Op == syntax.TsVarSet
	case *syntax.Assign:
		return inner == n.Index
	case *syntax.ArrayElem:
		return inner == n.Index
	case *syntax.ParamExp:
		return inner == n.Index || n.Slice != nil
	default:
		return false
	}
}
