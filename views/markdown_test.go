package views

import (
	"regexp"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"pgregory.net/rapid"
)

func TestMarkdownLoadsAndRunsNothing(t *testing.T) {
	bits := []string{"![a](https://example.com/i.png)", "[a](javascript:x)", "[a](/sign-out)", "[a](https://example.com \"t\")", "[r]: data:text/html,x", "![r]", "<img src=x>", "<https://example.com>",
		"[", "](", ")", "![", "\"", "\n", "\n\n", "```", "# ", "> ", "- ", "|a|\n|-:|\n", "*", "&quot;", "https://example.com/\" onclick=\""}
	tags, attributes := regexp.MustCompile(`^(?:p|a|em|strong|del|code|pre|h[4-6]|[uo]l|li|blockquote|[bh]r|table|thead|tbody|t[rhd])$`), regexp.MustCompile(`^(?:href=https://|(?:title|target|rel|align|class|start)=)`)
	rapid.Check(t, func(t *rapid.T) {
		var out strings.Builder
		source := strings.Join(rapid.SliceOfN(rapid.SampledFrom(bits), 5, 30).Draw(t, "source"), "")
		if err := markdown(source).Render(t.Context(), &out); err != nil {
			t.Fatal(err)
		}
		for tokens := html.NewTokenizer(strings.NewReader(out.String())); tokens.Next() != html.ErrorToken; {
			token := tokens.Token()
			if token.Type != html.TextToken && !tags.MatchString(token.Data) {
				t.Fatalf("%q gave %s", source, token)
			}
			for _, a := range token.Attr {
				if !attributes.MatchString(a.Key + "=" + a.Val) {
					t.Fatalf("%q gave %s", source, token)
				}
			}
		}
	})
}
