// Package webtext reads text out of HTML, and turns Markdown into HTML.
package webtext

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
)

var (
	// breakingTags are those that part the words on their two sides.
	breakingTags = strings.Fields(`address article aside blockquote br caption dd details div dl dt figcaption figure
		footer form h1 h2 h3 h4 h5 h6 header hr li main nav ol option p pre section summary table td th title tr ul`)
	hiddenTags = []string{"script", "style", "noscript", "iframe"}
)

// Text returns the words that a reader of some HTML sees, with one space between them.
func Text(source string) string {
	var text strings.Builder
	tokenizer := html.NewTokenizer(strings.NewReader(source))
	isHidden := false
	for {
		switch kind := tokenizer.Next(); kind {
		case html.ErrorToken:
			text.Write(tokenizer.Raw()) // A "<" that no ">" follows was no tag.
			return strings.Join(strings.Fields(text.String()), " ")
		case html.TextToken:
			if !isHidden {
				text.Write(tokenizer.Text())
			}
		case html.StartTagToken, html.EndTagToken, html.SelfClosingTagToken:
			name, _ := tokenizer.TagName()
			isHidden = kind != html.EndTagToken && slices.Contains(hiddenTags, string(name))
			if slices.Contains(breakingTags, string(name)) {
				text.WriteByte(' ')
			}
		}
	}
}
