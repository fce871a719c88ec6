package views

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff"

	"millrace/app/core/format"
)

type diffLine struct {
	tone         Tone
	number, sign string
	// The line reads text, changed and rest. changed is the part that differs from the line on the other side, if there is one.
	text, changed, rest string
}

// wholeDiff has every line of a diff in full, numbered as the newer text has them.
func wholeDiff(diff format.Diff) (lines []diffLine) {
	for i, hunk := range diff.Hunks {
		if i > 0 {
			lines = append(lines, diffLine{tone: Plain, number: "⋯"})
		}
		number := hunk.ToLine
		for _, l := range hunk.Lines {
			line := diffLine{text: showInvisible(strings.TrimSuffix(l.Content, "\n"))}
			if l.Kind == udiff.Delete {
				line.tone, line.sign = Bad, "−"
			} else {
				line.number = itoa(number)
				number++
			}
			if l.Kind == udiff.Insert {
				line.tone, line.sign = Good, "+"
			}
			lines = append(lines, line)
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

// markChanges pairs each run of deleted lines with the inserted ones after it, if they are as many, and marks what differs.
func markChanges(lines []diffLine) {
	count := func(from int, tone Tone) (n int) {
		for from+n < len(lines) && lines[from+n].tone == tone {
			n++
		}
		return n
	}
	for i := 0; i < len(lines); {
		deleted := count(i, Bad)
		inserted := count(i+deleted, Good)
		for j := 0; deleted == inserted && j < deleted; j++ {
			markChange(&lines[i+j], &lines[i+deleted+j])
		}
		i += max(deleted+inserted, 1)
	}
}

func markChange(before, after *diffLine) {
	a, b := []rune(before.text), []rune(after.text)
	shorter, head, tail := min(len(a), len(b)), 0, 0
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	split := func(line *diffLine, text []rune) {
		end := len(text) - tail
		line.text, line.changed, line.rest = string(text[:head]), string(text[head:end]), string(text[end:])
	}
	split(before, a)
	split(after, b)
}
