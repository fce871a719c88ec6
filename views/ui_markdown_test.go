package views

import (
	"regexp"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"pgregory.net/rapid"
)

func TestMarkdownLoadsAndRunsNothing(t *testing.T) {
	fragments := []string{
		"![a](https://example.com/i.png)", "[a](javascript:x)", "[a](/sign-out)", "[a](https://example.com \"t\")",
		"[r]: data:text/html,x", "![r]", "<img src=x>", "<https://example.com>",
		"[", "](", ")", "![", "\"", "\n", "\n\n", "```", "# ", "> ", "- ", "|a|\n|-:|\n", "*", "&quot;",
		"https://example.com/\" onclick=\"",
	}
	safeTag := regexp.MustCompile(`^(?:p|a|em|strong|del|code|pre|h[4-6]|[uo]l|li|blockquote|[bh]r|table|thead|tbody|t[rhd])$`)
	safeAttribute := regexp.MustCompile(`^(?:href=https://|(?:title|target|rel|align|class|start)=)`)

	rapid.Check(t, func(t *rapid.T) {
		var out strings.Builder
		source := strings.Join(rapid.SliceOfN(rapid.SampledFrom(fragments), 5, 30).Draw(t, "source"), "")
		if err := markdown(source).Render(t.Context(), &out); err != nil {
			t.Fatal(err)
		}
		tokens := html.NewTokenizer(strings.NewReader(out.String()))
		for tokens.Next() != html.ErrorToken {
			token := tokens.Token()
			if token.Type != html.TextToken && !safeTag.MatchString(token.Data) {
				t.Fatalf("%q gave %s", source, token)
			}
			for _, a := range token.Attr {
				if !safeAttribute.MatchString(a.Key + "=" + a.Val) {
					t.Fatalf("%q gave %s", source, token)
				}
			}
		}
	})
}

func TestMarkdownGrowsInLineWithItsText(t *testing.T) {
	for _, source := range []string{
		strings.Repeat("|a", 1000) + "\n" + strings.Repeat("|-", 1000) + strings.Repeat("\na", 2000),
		"[r]: https://example.com/" + strings.Repeat("a", 5000) + "\n\n" + strings.Repeat("[r] ", 2000),
		strings.Repeat(">", 8000),
		strings.Repeat("![", 2000) + strings.Repeat("](https://a)", 2000),
	} {
		var out strings.Builder
		if err := markdown(source).Render(t.Context(), &out); err != nil {
			t.Fatalf("%.20q: %v", source, err)
		}
		if out.Len() > 50*len(source) {
			t.Errorf("%.20q: %d bytes became %d", source, len(source), out.Len())
		}
	}
}
