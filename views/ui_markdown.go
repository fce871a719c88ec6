package views

import (
	"context"
	"io"
	"regexp"
	"strings"

	"github.com/a-h/templ"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// The parser is given no way to read HTML, so tags stay text, nor link references, which would repeat a long address at each use.
func markdownWith(extensions ...goldmark.Extender) goldmark.Markdown {
	return goldmark.New(
		goldmark.WithParser(parser.NewParser(
			parser.WithBlockParsers(
				util.Prioritized(parser.NewThematicBreakParser(), 200), util.Prioritized(parser.NewListParser(), 300), util.Prioritized(parser.NewListItemParser(), 400),
				util.Prioritized(parser.NewCodeBlockParser(), 500), util.Prioritized(parser.NewATXHeadingParser(), 600), util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
				util.Prioritized(parser.NewBlockquoteParser(), 800), util.Prioritized(parser.NewParagraphParser(), 1000)),
			parser.WithInlineParsers(
				util.Prioritized(parser.NewCodeSpanParser(), 100), util.Prioritized(parser.NewLinkParser(), 200), util.Prioritized(parser.NewEmphasisParser(), 500)),
		)),
		goldmark.WithExtensions(extensions...), goldmark.WithRendererOptions(html.WithHardWraps()),
	)
}

var (
	// The page's policy allows no style attribute.
	withTables    = markdownWith(extension.Strikethrough, extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)))
	withoutTables = markdownWith(extension.Strikethrough)
)

const maxCells = 20_000

// formatFor leaves tables as text where they could be vast: each row is padded to its header's width.
func formatFor(source string) goldmark.Markdown {
	lines, widest := 0, 0
	for line := range strings.Lines(source) {
		lines, widest = lines+1, max(widest, strings.Count(line, "|"))
	}
	if lines*widest > maxCells {
		return withoutTables
	}
	return withTables
}

var webAddress = regexp.MustCompile(`(?i)^(?:https?://|mailto:)`)

// markdown shows what a model wrote. Nothing in it loads by itself: an image is a link to one.
func markdown(source string) templ.Component {
	return templ.ComponentFunc(func(_ context.Context, w io.Writer) error {
		format := formatFor(source)
		document := format.Parser().Parse(text.NewReader([]byte(source)))
		defuse(document)
		return format.Renderer().Render(w, []byte(source), document)
	})
}

func defuse(parent ast.Node) {
	for n := parent.FirstChild(); n != nil; {
		next := n.NextSibling()
		defuse(n)
		switch n := n.(type) {
		case *ast.Heading:
			n.Level = min(n.Level+3, 6) // They stand under the page's own.
		case *ast.Image:
			relink(n, n.Destination, "Image: ")
		case *ast.Link:
			relink(n, n.Destination, "")
		}
		n = next
	}
}

// relink leaves only the words of a link that leads anywhere but out to the web.
func relink(old ast.Node, to []byte, prefix string) {
	var replacement ast.Node = ast.NewEmphasis(1)
	if webAddress.Match(to) {
		link := ast.NewLink()
		link.Destination, link.Title, replacement = to, to, link
		link.SetAttributeString("target", "_blank")
		link.SetAttributeString("rel", "noopener noreferrer nofollow")
	}
	replacement.AppendChild(replacement, ast.NewString([]byte(prefix)))
	for old.HasChildren() {
		replacement.AppendChild(replacement, old.FirstChild())
	}
	old.Parent().ReplaceChild(old.Parent(), old, replacement)
}
