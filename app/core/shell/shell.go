// Package shell puts values into a command line so that they stay values. Each becomes a
// variable, and is read in whatever way makes it one word at the place where it stands.
package shell

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"millrace/app/core/value"
)

// Marks are from a private area of Unicode, so that they are no part of a name or of the shell's syntax.
var marks = regexp.MustCompile("\uE000(\\d+)\uE001")

// Line collects the values of a command line while that is rendered.
type Line struct{ values []any }

// Mark returns what stands for a value in the line's text.
func (l *Line) Mark(v any) string {
	l.values = append(l.values, v)
	return fmt.Sprintf("\uE000%d\uE001", len(l.values)-1)
}

// Script is a command line, and the assignments that the shell must read before it.
type Script struct{ Code, Values string }

// ErrSyntax is in the error for a line that can't be read as shell.
var ErrSyntax = errors.New("can't be read as shell")

// Plain is the line with its values written out, for people to read.
func (l *Line) Plain(text string) string {
	return marks.ReplaceAllStringFunc(text, func(mark string) string { return value.Text(l.value(mark)) })
}

func (l *Line) value(mark string) any {
	if i, err := strconv.Atoi(strings.Trim(mark, "\uE000\uE001")); err == nil && i < len(l.values) {
		return l.values[i]
	}
	return nil
}

// Script replaces the marks in a text. A line without any is left for the shell alone to judge.
func (l *Line) Script(text string) (Script, error) {
	if strings.Contains(l.Plain(text), "\x00") {
		return Script{}, errors.New("has a NUL character, which a shell can't hold")
	}
	text = strings.ReplaceAll(text, "\r\n", "\n") // Bash would take the carriage return for part of a word.
	found := marks.FindAllStringIndex(text, -1)
	if found == nil {
		return Script{Code: text}, nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return Script{}, fmt.Errorf("%w: %s", ErrSyntax, marks.ReplaceAllString(err.Error(), "…"))
	}
	w, copied := &writer{text: text, numeric: numeric(file)}, 0
	for i, around := range surroundings(file, found) {
		start, end := found[i][0], found[i][1]
		w.code = append(w.code, text[copied:start]...)
		if err := w.write(l.value(text[start:end]), site{around, start, end}); err != nil {
			return Script{}, err
		}
		copied = end
	}
	return Script{string(w.code) + text[copied:], w.values.String()}, nil
}

// surroundings lists for each mark the nodes from the file down to the text that has it. One in a comment has none.
func surroundings(file *syntax.File, found [][]int) [][]syntax.Node {
	all := make([][]syntax.Node, len(found))
	var stack []syntax.Node
	syntax.Walk(file, func(n syntax.Node) bool {
		if n == nil {
			stack = stack[:len(stack)-1]
			return true
		}
		if stack = append(stack, n); is[*syntax.Lit](n) || is[*syntax.SglQuoted](n) {
			i, _ := slices.BinarySearchFunc(found, int(n.Pos().Offset()), func(mark []int, at int) int { return cmp.Compare(mark[0], at) })
			for ; i < len(found) && found[i][0] < int(n.End().Offset()); i++ {
				all[i] = slices.Clone(stack)
			}
		}
		return true
	})
	return all
}

func is[T syntax.Node](n syntax.Node) bool {
	_, ok := n.(T)
	return ok
}

type writer struct {
	text    string
	numeric []string
	code    []byte
	values  strings.Builder
	count   int
}

func quote(v any) string { return "'" + strings.ReplaceAll(value.Text(v), "'", `'\''`) + "'" }

func (w *writer) variable(v any) string {
	w.count++
	fmt.Fprintf(&w.values, "millrace_%d=%s\n", w.count, quote(v))
	return fmt.Sprintf("${millrace_%d}", w.count)
}

func (w *writer) write(v any, at site) error {
	if at.around == nil {
		return nil
	}
	if err := at.refusal(w.text); err != nil {
		return err
	}
	if at.feedsArithmetic(w.numeric) && !isWhole(v) {
		return errNoNumber
	}
	quoted, isSingle := at.node(0).(*syntax.SglQuoted)
	if !isSingle || quoted.Dollar {
		w.disarm(!isSingle)
	}
	switch list, isList := v.([]any); {
	case isSingle && quoted.Dollar:
		w.code = fmt.Appendf(w.code, `'"%s"$'`, w.variable(v))
	case isSingle:
		w.code = fmt.Appendf(w.code, `'"%s"'`, w.variable(v))
	case at.isQuoted():
		w.code = append(w.code, w.variable(v)...)
	case isList && at.takesWords():
		w.writeWords(list)
	default:
		w.code = fmt.Appendf(w.code, `"%s"`, w.variable(v))
	}
	return nil
}

// writeWords uses an array, which leaves a word in the line even if it has no element.
func (w *writer) writeWords(list []any) {
	w.count++
	fmt.Fprintf(&w.values, "millrace_%d=(", w.count)
	for _, v := range list {
		w.values.WriteString(" " + quote(v))
	}
	w.values.WriteString(")\n")
	w.code = fmt.Appendf(w.code, `"${millrace_%d[@]}"`, w.count)
}

// disarm makes text of a backslash or a dollar sign just before the value, which would swallow what is written next.
func (w *writer) disarm(dollarToo bool) {
	run := func(c byte, end int) (count int) {
		for count < end && w.code[end-count-1] == c {
			count++
		}
		return count
	}
	end := len(w.code)
	if dollars := run('$', end); run('\\', end)%2 == 1 {
		w.code = append(w.code, '\\')
	} else if dollarToo && dollars > 0 && (dollars-run('\\', end-dollars)%2)%2 == 1 {
		w.code = append(w.code[:end-1], `\$`...)
	}
}
