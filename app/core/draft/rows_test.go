package draft_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"millrace/app/core/draft"
	"millrace/app/core/value"
)

// A page that is offline sends a series of edits that all name rows as it last saw them.
func TestEditsReachTheRowsThatThePageShowed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		body := rapid.SampledFrom([]string{"{a: a, b: b, c: c, d: d}", "[a, b, c, d]"}).Draw(t, "body")
		s := open(t, steps("id: h, type: http, http: {url: u, body: "+body+"}"))
		const removed = "(removed)"
		want := []string{"a", "b", "c", "d"}
		for n := range 8 {
			row := rapid.IntRange(0, 3).Draw(t, "row")
			address := fmt.Sprint("http.body.", row)
			text := fmt.Sprint("text", n)
			op := rapid.SampledFrom([]draft.Op{draft.Set, draft.Remove, draft.Append, draft.RenameStep}).Draw(t, "op")
			switch op {
			case draft.Set:
				next, _, err := s.Apply(on(op, "h", address, text))
				if (err != nil) != (want[row] == removed) {
					t.Fatalf("setting row %d of %v: %v", row, want, err)
				}
				if err == nil {
					s = next
					want[row] = text
				}
			case draft.Remove:
				s = apply(t, s, on(op, "h", address, ""))
				want[row] = removed
			case draft.Append:
				s = apply(t, s, on(op, "h", "http.body", ""))
				want = append(want, "")
			default:
				s = apply(t, s, on(op, "h", "", text))
			}
		}
		http := firstStep(s).Object("http")
		got := http.Texts("body")
		for _, member := range http.Object("body").All() {
			got = append(got, value.Text(member))
		}
		want = slices.DeleteFunc(want, func(text string) bool { return text == removed })
		if !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestAfterARewriteARowIsFoundByItsMark(t *testing.T) {
	const file = "id: h, type: http, http: {url: u, body: %s}"
	seen := open(t, steps(fmt.Sprintf(file, "{to: [x, y], amount: 5}")))
	body := firstStep(seen).Object("http").Object("body")
	edit := on(draft.Set, "h", "http.body.0.1", "z")
	edit.SeenLayout = seen.CurrentLayout()
	edit.Marks = []string{draft.RowMarks(body)[0], draft.RowMarks(body.Get("to"))[1]}
	for now, want := range map[string]string{
		"{amount: 5, to: [y, x]}": `{"amount":5,"to":["z","x"]}`,
		"{to: [x, y, y]}":         "no longer as you saw it",
		"{from: [x, y]}":          "no longer as you saw it",
	} {
		rewritten := apply(t, seen, rewrite(steps(fmt.Sprintf(file, now))))
		next, _, err := rewritten.Apply(edit)
		if got := fmt.Sprint(next.Document, err); !strings.Contains(got, want) {
			t.Errorf("in %s: got %s, want %s", now, got, want)
		}
	}
}
