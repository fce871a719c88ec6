package views

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff"

	"millrace/app/core/format"
)

// diffLine is one line of a diff. Its tone is Bad if it was deleted, and Good if it was inserted.
type diffLine struct {
	tone   Tone
	number string
	sign   string
	// The line reads text, changed and rest, in that order. changed is the part that differs from the matching line on
	// the other side. Without such a line, text holds all of it.
	text, changed, rest string
}

// hunkSeparator stands for the unchanged lines between two hunks.
var hunkSeparator = diffLine{tone: Plain, number: "⋯"}

func deletedLine(text string) diffLine { return diffLine{tone: Bad, sign: "−", text: text} }

func insertedLine(number int, text string) diffLine {
	return diffLine{tone: Good, number: itoa(number), sign: "+", text: text}
}

func unchangedLine(number int, text string) diffLine {
	return diffLine{number: itoa(number), text: text}
}

// diffLines returns every line of a diff in full, numbered as in the newer text.
func diffLines(diff format.Diff) []diffLine {
	var lines []diffLine
	for i, hunk := range diff.Hunks {
		if i > 0 {
			lines = append(lines, hunkSeparator)
		}
		number := hunk.ToLine
		for _, l := range hunk.Lines {
			text := showInvisible(strings.TrimSuffix(l.Content, "\n"))
			switch l.Kind {
			case udiff.Delete:
				lines = append(lines, deletedLine(text))
			case udiff.Insert:
				lines = append(lines, insertedLine(number, text))
				number++
			default:
				lines = append(lines, unchangedLine(number, text))
				number++
			}
		}
	}
	markChanges(lines)
	return lines
}

// showInvisible writes out the characters that would hide a change, or reorder the text around them.
func showInvisible(text string) string {
	var shown strings.Builder
	for _, r := range text {
		if r != '\t' && !unicode.IsPrint(r) {
			fmt.Fprintf(&shown, "‹%U›", r)
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

// markChanges finds each block of deleted lines that is followed by as many inserted ones, pairs them up, and marks
// what differs within each pair.
func markChanges(lines []diffLine) {
	for len(lines) > 0 {
		deleted := countLeading(lines, Bad)
		inserted := countLeading(lines[deleted:], Good)
		if deleted == inserted {
			for i := range deleted {
				markChange(&lines[i], &lines[deleted+i])
			}
		}
		lines = lines[max(deleted+inserted, 1):]
	}
}

// countLeading returns how many lines at the start have the given tone.
func countLeading(lines []diffLine, tone Tone) int {
	n := 0
	for n < len(lines) && lines[n].tone == tone {
		n++
	}
	return n
}

// markChange marks what lies between the common start and the common end of two lines.
func markChange(before, after *diffLine) {
	a := []rune(before.text)
	b := []rune(after.text)
	shorter := min(len(a), len(b))
	var head, tail int
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	before.split(a, head, len(a)-tail)
	after.split(b, head, len(b)-tail)
}

func (l *diffLine) split(text []rune, from, to int) {
	l.text = string(text[:from])
	l.changed = string(text[from:to])
	l.rest = string(text[to:])
}
