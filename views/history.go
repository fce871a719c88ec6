package views

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"millrace/app/format"
	"millrace/app/value"
)

const maxDiffLines = 5000

type diffLine struct {
	tone               Tone
	number, sign, text string
}

// diffLines numbers the lines as the newer text has them, and reports whether it left any out.
func diffLines(diff format.Diff) (lines []diffLine, cut bool) {
	for i, hunk := range diff.Hunks {
		if i > 0 {
			lines = append(lines, diffLine{tone: Plain, number: "⋯"})
		}
		number := hunk.ToLine
		for _, l := range hunk.Lines {
			line := diffLine{number: itoa(number), text: value.Shorten(strings.TrimSuffix(l.Content, "\n"), 2000)}
			switch l.Kind {
			case udiff.Delete:
				line.tone, line.number, line.sign, number = Bad, "", "−", number-1
			case udiff.Insert:
				line.tone, line.sign = Good, "+"
			case udiff.Equal:
			}
			lines, number = append(lines, line), number+1
		}
	}
	return lines[:min(len(lines), maxDiffLines)], len(lines) > maxDiffLines
}

func (h History) diffTitle() string {
	switch h.From {
	case 0:
		return fmt.Sprintf("Version %d", h.Shown.Number)
	case h.Shown.Number - 1:
		return fmt.Sprintf("What version %d changed", h.Shown.Number)
	default:
		return fmt.Sprintf("From version %d to version %d", h.From, h.Shown.Number)
	}
}

// cursorQuery keeps the list on the page that it is on.
func (h History) cursorQuery() string {
	if cursor := h.URL.Query().Get("cursor"); cursor != "" {
		return "?cursor=" + url.QueryEscape(cursor)
	}
	return ""
}
