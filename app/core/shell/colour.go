package shell

import (
	"regexp"
	"strconv"
	"strings"
)

// escapes matches a control sequence, an operating-system command such as a link or a title, or any shorter escape.
// A control sequence has its parameters and its final letter as groups.
var escapes = regexp.MustCompile(`\x1b(?:\[([0-?]*)[ -/]*([@-~])|\][^\a\x1b\n]*(?:\a|\x1b\\)?|[ -/]*[0-~])?|[\a\x08]`)

// Uncoloured returns a program's output without the escapes that are meant for a terminal.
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

// overdrawn matches the part of a line that was written over after a carriage return, as a progress bar does.
var overdrawn = regexp.MustCompile(`(?m)^.*\r([^\r\n])`)

// Spans divides a program's output by its styles, and drops every other escape.
func Spans(output string) []Span {
	output = strings.ReplaceAll(overdrawn.ReplaceAllString(output, "$1"), "\r", "")
	var spans []Span
	var style Style
	addSpan := func(text string) {
		if text != "" {
			spans = append(spans, Span{Style: style, Text: text})
		}
	}
	from := 0
	for _, match := range escapes.FindAllStringSubmatchIndex(output, -1) {
		addSpan(output[from:match[0]])
		from = match[1]
		if setsStyle := match[2] >= 0 && output[match[4]] == 'm'; setsStyle {
			style.apply(output[match[2]:match[3]])
		}
	}
	addSpan(output[from:])
	return spans
}

// colours names the eight basic colours. Black and white have no name, because one of them would not show on the page.
var colours = [8]string{"", "red", "green", "yellow", "blue", "magenta", "cyan", ""}

// The codes of the "select graphic rendition" sequence that a Style can show.
const (
	codeReset        = 0
	codeBold         = 1
	codeDim          = 2
	codeUnderline    = 4
	codeNormalWeight = 22
	codeNoUnderline  = 24
	codeForeground   = 38
	codeBackground   = 48
	codeGrey         = 90
)

// apply changes the style by the parameters of a control sequence that ends in m.
func (s *Style) apply(parameters string) {
	var codes []int
	for code := range strings.SplitSeq(parameters, ";") {
		n, _ := strconv.Atoi(code) // An empty parameter means 0.
		codes = append(codes, n)
	}
	for len(codes) > 0 {
		code := codes[0]
		codes = codes[1:]
		switch code {
		case codeReset:
			*s = Style{}
		case codeBold, codeDim, codeNormalWeight:
			s.Bold = code == codeBold
			s.Dim = code == codeDim
		case codeUnderline, codeNoUnderline:
			s.Underline = code == codeUnderline
		case codeForeground, codeBackground:
			colour, used := extendedColour(codes)
			codes = codes[used:]
			if code == codeForeground {
				s.Colour = colour
			}
		case codeGrey:
			s.Colour = "grey"
		default:
			if code/10 == 3 || code/10 == 9 { // The 30s are the basic colours, and the 90s their bright forms.
				s.Colour = colours[min(code%10, 7)]
			}
		}
	}
}

// extendedColour reads a colour of the palette of 256, or one in red, green and blue.
// It returns the nearest colour with a name, and how many codes it used.
func extendedColour(codes []int) (colour string, used int) {
	switch {
	case len(codes) >= 4 && codes[0] == 2:
		return nearestColour(codes[1], codes[2], codes[3]), 4
	case len(codes) < 2:
		return "", len(codes)
	case codes[1] < 16:
		return colours[codes[1]%8], 2
	case codes[1] < 232: // These make a cube with six levels of each of red, green and blue.
		n := codes[1] - 16
		return nearestColour(n/36, n/6%6, n%6), 2
	default:
		return "grey", 2
	}
}

// nearestColour mixes the parts that are more than two thirds as strong as the strongest.
func nearestColour(r, g, b int) string {
	index := 0
	for bit, part := range []int{r, g, b} {
		if 3*part > 2*max(r, g, b) {
			index |= 1 << bit
		}
	}
	return colours[index]
}
