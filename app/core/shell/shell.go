// Package shell puts values into a command line so that they stay values. Each becomes a
// variable, and is read in whatever way makes it one word at the place where it stands.
package shell

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"millrace/app/core/value"
)

// marks matches what Line.Mark returns. Its ends are from a private area of Unicode,
// so that they are no part of a name or of the shell's syntax.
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

// Plain returns the line with its values written out, for people to read.
func (l *Line) Plain(text string) string {
	return marks.ReplaceAllStringFunc(text, func(mark string) string { return value.Text(l.value(mark)) })
}

func (l *Line) value(mark string) any {
	if i, err := strconv.Atoi(strings.Trim(mark, "\uE000\uE001")); err == nil && i < len(l.values) {
		return l.values[i]
	}
	return nil
}

// Script replaces the marks in a text by variables. It refuses a mark where its value could become code.
// A text without marks is returned without being parsed.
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
	w := &writer{text: text, arithmetic: arithmeticVariables(file)}
	copied := 0
	for _, p := range findPlacements(file, found) {
		w.code = append(w.code, text[copied:p.start]...)
		if err := w.write(l.value(text[p.start:p.end]), p); err != nil {
			return Script{}, err
		}
		copied = p.end
	}
	return Script{Code: string(w.code) + text[copied:], Values: w.values.String()}, nil
}

// writer builds the two parts of a Script.
type writer struct {
	// text is the command line with its marks.
	text string
	// arithmetic lists the variables that may be given only whole numbers.
	arithmetic []string
	code       []byte
	values     strings.Builder
	// count is how many variables values has.
	count int
}

func quote(v any) string { return "'" + strings.ReplaceAll(value.Text(v), "'", `'\''`) + "'" }

// variable assigns a value to a new variable, and returns the code that reads it.
func (w *writer) variable(v any) string {
	w.count++
	fmt.Fprintf(&w.values, "millrace_%d=%s\n", w.count, quote(v))
	return fmt.Sprintf("${millrace_%d}", w.count)
}

// write adds the code that reads a value as one word, or as one word for each item if a list stands by itself.
func (w *writer) write(v any, at placement) error {
	if at.nodes == nil { // A mark in a comment is dropped.
		return nil
	}
	if err := at.check(w.text); err != nil {
		return err
	}
	if at.isAssignedTo(w.arithmetic) && !isWhole(v) {
		return errNotWhole
	}
	if quoted, ok := at.literal().(*syntax.SglQuoted); ok {
		w.writeInSingleQuotes(v, quoted)
		return nil
	}
	if !w.escapeTrailingBackslash() {
		w.escapeTrailingDollar()
	}
	list, isList := v.([]any)
	switch {
	case at.isDoubleQuoted():
		w.code = append(w.code, w.variable(v)...)
	case isList && at.takesWords():
		w.writeWords(list)
	default:
		w.code = fmt.Appendf(w.code, `"%s"`, w.variable(v))
	}
	return nil
}

// writeInSingleQuotes closes the quotes, reads the value, and opens the same kind of quotes again.
func (w *writer) writeInSingleQuotes(v any, quoted *syntax.SglQuoted) {
	reopen := `'`
	if quoted.Dollar {
		w.escapeTrailingBackslash()
		reopen = `$'`
	}
	w.code = fmt.Appendf(w.code, `'"%s"%s`, w.variable(v), reopen)
}

// writeWords reads a list from an array. Unlike one variable for each item, that leaves valid code for an empty list.
func (w *writer) writeWords(list []any) {
	w.count++
	fmt.Fprintf(&w.values, "millrace_%d=(", w.count)
	for _, v := range list {
		w.values.WriteString(" " + quote(v))
	}
	w.values.WriteString(")\n")
	w.code = fmt.Appendf(w.code, `"${millrace_%d[@]}"`, w.count)
}

// escapeTrailingBackslash escapes a backslash at the end of the code, which would otherwise escape what is written
// next. It reports whether there was one.
func (w *writer) escapeTrailingBackslash() bool {
	if countTrailing(w.code, '\\')%2 == 0 {
		return false
	}
	w.code = append(w.code, '\\')
	return true
}

// escapeTrailingDollar escapes a dollar sign at the end of the code, which would otherwise join what is written next.
func (w *writer) escapeTrailingDollar() {
	dollars := countTrailing(w.code, '$')
	if dollars == 0 {
		return
	}
	if firstIsEscaped := countTrailing(w.code[:len(w.code)-dollars], '\\')%2 == 1; firstIsEscaped {
		dollars--
	}
	if dollars%2 == 1 { // Each pair is the process's id.
		w.code = append(w.code[:len(w.code)-1], `\$`...)
	}
}

func countTrailing(code []byte, c byte) int {
	count := 0
	for count < len(code) && code[len(code)-count-1] == c {
		count++
	}
	return count
}
