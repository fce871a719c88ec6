package shell_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"millrace/app/core/shell"
)

func TestSpans(t *testing.T) {
	for output, want := range map[string][]shell.Span{
		"a\x1b[1;31mb\x1b[22mc\x1b[mz": {
			{Text: "a"},
			{Text: "b", Style: shell.Style{Colour: "red", Bold: true}},
			{Text: "c", Style: shell.Style{Colour: "red"}},
			{Text: "z"},
		},
		"\x1b[48;5;1;38;2;0;200;0mg\x1b[38;5;21mb": {
			{Text: "g", Style: shell.Style{Colour: "green"}},
			{Text: "b", Style: shell.Style{Colour: "blue"}},
		},
		"10%\r99%\r\n\x1b[2K\x1b]8;;https://a\x1b\\x\x1b[38m": {
			{Text: "99%\n"},
			{Text: "x"},
		},
	} {
		if got := shell.Spans(output); !slices.Equal(got, want) {
			t.Errorf("%q gave %+v", output, got)
		}
	}
}

func TestNoControlCharacterIsLeftInASpan(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"\x1b", "[", "]", "38", ";", "5", "2", "999", "m", "a", "\r", "\n", "\a"})
	rapid.Check(t, func(t *rapid.T) {
		output := strings.Join(rapid.SliceOf(pieces).Draw(t, "output"), "")
		for _, span := range shell.Spans(output) {
			if strings.ContainsAny(span.Text, "\x1b\r\a") {
				t.Fatalf("%q gave %q", output, span.Text)
			}
		}
	})
}
