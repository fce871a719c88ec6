package views

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMarkingAChangeLosesNoText(t *testing.T) {
	t.Parallel()
	text := rapid.StringOf(rapid.RuneFrom([]rune("aä b")))
	rapid.Check(t, func(t *rapid.T) {
		a, b := text.Draw(t, "before"), text.Draw(t, "after")
		lines := []diffLine{{tone: Bad, text: a}, {tone: Good, text: b}}
		markChanges(lines)
		before, after := lines[0], lines[1]
		if before.text+before.changed+before.rest != a || after.text+after.changed+after.rest != b {
			t.Fatalf("the lines read %+v", lines)
		}
		if before.text != after.text || before.rest != after.rest {
			t.Fatalf("a difference is not marked in %+v", lines)
		}
	})
}

func TestInvisibleCharactersAreWrittenOut(t *testing.T) {
	t.Parallel()
	shown := showInvisible("pay\u200b 1\u202e0 €")
	if !strings.Contains(shown, "pay‹U+200B› 1‹U+202E›0 €") {
		t.Errorf("got %q", shown)
	}
}
