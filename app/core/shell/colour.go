package shell

import (
	"regexp"
	"strconv"
	"strings"
)

// A control sequence, an operating-system command such as a link or a title, or any shorter escape.
var escapes = regexp.MustCompile(`\x1b(?:\[([0-?]*)[ -/]*([@-~])|\][^\a\x1b\n]*(?:\a|\x1b\\)?|[ -/]*[0-~])?|[\a\x08]`)

// Uncoloured is a program's output without what is meant for a terminal.
func Uncoloured(output string) string { return escapes.ReplaceAllString(output, "") }

// Style is how a terminal would show some text. Colour is one of the eight, by name, or empty.
type Style struct {
	Colour               string
	Bold, Dim, Underline bool
}

// Span is a stretch of output in one style.
type Span struct {
	Style
	Text string
}

// A line that is drawn again, as by a progress bar, shows as it was left.
var overdrawn = regexp.MustCompile(`(?m)^.*\r([^\r\n])`)

// Spans divides a program's output by its styles, and drops every other escape.
func Spans(output string) (spans []Span) {
	output = strings.ReplaceAll(overdrawn.ReplaceAllString(output, "$1"), "\r", "")
	var style Style
	from := 0
	for _, at := range append(escapes.FindAllStringSubmatchIndex(output, -1), []int{len(output), len(output), -1}) {
		if text := output[from:at[0]]; text != "" {
			spans = append(spans, Span{style, text})
		}
		if from = at[1]; at[2] >= 0 && output[at[4]] == 'm' {
			style.apply(output[at[2]:at[3]])
		}
	}
	return spans
}

// Black and white are left to the page, on which one of them would not show.
var colours = [8]string{"", "red", "green", "yellow", "blue", "magenta", "cyan", ""}

func (s *Style) apply(parameters string) {
	var codes []int
	for code := range strings.SplitSeq(parameters, ";") {
		n, _ := strconv.Atoi(code) // Empty is 0.
		codes = append(codes, n)
	}
	for ; len(codes) > 0; codes = codes[1:] {
		switch code := codes[0]; {
		case code == 0:
			*s = Style{}
		case code == 1 || code == 2 || code == 22:
			s.Bold, s.Dim = code == 1, code == 2
		case code == 4 || code == 24:
			s.Underline = code == 4
		case code == 38 || code == 48:
			colour, used := nearest(codes[1:])
			if codes = codes[used:]; code == 38 {
				s.Colour = colour
			}
		case code == 90:
			s.Colour = "grey"
		case code/10 == 3 || code/10 == 9:
			s.Colour = colours[min(code%10, 7)]
		}
	}
}

// nearest reads a colour of the 256, or one in red, green and blue.
func nearest(codes []int) (colour string, used int) {
	var r, g, b int
	switch {
	case len(codes) >= 4 && codes[0] == 2:
		r, g, b, used = codes[1], codes[2], codes[3], 4
	case len(codes) < 2:
		return "", len(codes)
	case codes[1] < 16:
		return colours[codes[1]%8], 2
	case codes[1] < 232:
		r, g, b, used = (codes[1]-16)/36, (codes[1]-16)/6%6, (codes[1]-16)%6, 2
	default:
		return "grey", 2
	}
	index := 0
	for bit, part := range []int{r, g, b} {
		if 3*part > 2*max(r, g, b) {
			index |= 1 << bit
		}
	}
	return colours[index], used
}
