package shell

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// placement is where a mark stands in a command line.
type placement struct {
	// start and end are the mark's offsets in the text.
	start, end int
	// nodes leads from the file down to the literal that holds the mark. It is nil for a mark in a comment.
	nodes []syntax.Node
}

// findPlacements returns the placement of each mark, given their offsets in order.
func findPlacements(file *syntax.File, offsets [][]int) []placement {
	all := make([]placement, len(offsets))
	for i, at := range offsets {
		all[i] = placement{start: at[0], end: at[1]}
	}
	var stack []syntax.Node
	syntax.Walk(file, func(n syntax.Node) bool {
		if n == nil { // The walk is leaving a node.
			stack = stack[:len(stack)-1]
			return true
		}
		stack = append(stack, n)
		if !is[*syntax.Lit](n) && !is[*syntax.SglQuoted](n) {
			return true
		}
		first, _ := slices.BinarySearchFunc(all, startOf(n), func(p placement, at int) int { return cmp.Compare(p.start, at) })
		for i := first; i < len(all) && all[i].start < endOf(n); i++ {
			all[i].nodes = slices.Clone(stack)
		}
		return true
	})
	return all
}

func startOf(n syntax.Node) int { return int(n.Pos().Offset()) }
func endOf(n syntax.Node) int   { return int(n.End().Offset()) }

func is[T syntax.Node](n syntax.Node) bool {
	_, ok := n.(T)
	return ok
}

// ancestor returns the node that is so many levels above the literal that holds the mark.
func (p placement) ancestor(levels int) syntax.Node { return p.nodes[len(p.nodes)-1-levels] }

func (p placement) literal() syntax.Node { return p.ancestor(0) }

// isDoubleQuoted reports whether the mark is between double quotes, or in a here-document, which expands alike.
func (p placement) isDoubleQuoted() bool {
	if is[*syntax.DblQuoted](p.ancestor(1)) {
		return true
	}
	redirect, ok := p.ancestor(2).(*syntax.Redirect)
	return ok && redirect.Hdoc == p.ancestor(1)
}

// takesWords reports whether the mark is a whole word, in a place that takes any number of them.
func (p placement) takesWords() bool {
	word, holder := p.ancestor(1), p.ancestor(2)
	if startOf(word) != p.start || endOf(word) != p.end {
		return false
	}
	return is[*syntax.CallExpr](holder) || is[*syntax.WordIter](holder) || is[*syntax.ArrayElem](holder)
}

var (
	errArithmetic = errors.New("has a placeholder in shell arithmetic, which would run its value as code; " +
		"do the sum or the comparison inside the placeholder, or use [ ] for a test")
	errUnquotable = errors.New("has a placeholder where it can't be kept as one word; " +
		"assign it to a variable first, as in name={{ … }}")
	errInRange = errors.New("has a placeholder in a range such as {1..3}, " +
		"which the shell expands before it has the value; use $(seq 1 {{ … }})")
)

// check refuses a placement in which no quoting would keep a value as data. text is the whole command line.
func (p placement) check(text string) error {
	if p.isInRange(text) {
		return errInRange
	}
	for i, parent := range p.nodes[:len(p.nodes)-1] {
		below := p.nodes[i+1:]
		child := below[0]
		if isArithmetic(parent, child) {
			return errArithmetic
		}
		// Inside a command substitution, what is evaluated again is another command's output, and not the value.
		if p.isReevaluated(parent, child) && !slices.ContainsFunc(below, is[*syntax.CmdSubst]) {
			return errReevaluated
		}
		if err := p.checkQuoting(text, parent, child); err != nil {
			return err
		}
	}
	return nil
}

// checkQuoting refuses a mark below a node whose rules of quoting are different or uncertain.
func (p placement) checkQuoting(text string, parent, child syntax.Node) error {
	switch parent := parent.(type) {
	case *syntax.Redirect:
		return checkHereDocument(text, parent, child)
	case *syntax.CmdSubst: // Backquotes take a layer of backslashes off first.
		before := text[startOf(parent):p.start]
		if parent.Backquotes && (strings.Contains(before, `\`) || strings.HasSuffix(before, "$")) {
			return errUnquotable
		}
	case *syntax.ParamExp: // Whether single quotes are quotes there depends on the shell's version.
		if is[*syntax.SglQuoted](p.literal()) {
			return errUnquotable
		}
	}
	return nil
}

// checkHereDocument refuses a mark in the delimiter of a here-document, or in one that expands no variables.
func checkHereDocument(text string, redirect *syntax.Redirect, child syntax.Node) error {
	if redirect.Op != syntax.Hdoc && redirect.Op != syntax.DashHdoc {
		return nil
	}
	if child == redirect.Word {
		return errUnquotable
	}
	delimiter := text[startOf(redirect.Word):endOf(redirect.Word)]
	if strings.ContainsAny(delimiter, `'"\`) {
		return fmt.Errorf("has a placeholder in a quoted here-document, where a value can't be kept as data; "+
			"take the quotes off %s", delimiter)
	}
	return nil
}

// These match the rest of a range such as {1..3}, after its first number and before its last.
var (
	afterRangeStart = regexp.MustCompile(`^\.\.[^\s/]+\}`)
	beforeRangeEnd  = regexp.MustCompile(`\{\w+\.\.$`)
)

func (p placement) isInRange(text string) bool {
	if !is[*syntax.Lit](p.literal()) || p.isDoubleQuoted() {
		return false
	}
	return beforeRangeEnd.MatchString(text[max(p.start-30, 0):p.start]) || afterRangeStart.MatchString(text[p.end:])
}

// numericTests lists the operators of [[ ]] that evaluate their operands as arithmetic.
var numericTests = []syntax.BinTestOperator{
	syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr,
}

// isArithmetic reports whether bash evaluates a node's child as an expression or as a variable's name.
func isArithmetic(parent, child syntax.Node) bool {
	switch parent := parent.(type) {
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
		return true
	case *syntax.BinaryTest:
		return slices.Contains(numericTests, parent.Op)
	case *syntax.UnaryTest:
		return parent.Op == syntax.TsVarSet
	case *syntax.Assign:
		return child == parent.Index
	case *syntax.ArrayElem:
		return child == parent.Index
	case *syntax.ParamExp:
		return child == parent.Index || parent.Slice != nil
	default:
		return false
	}
}
