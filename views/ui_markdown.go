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

// markdown renders what a model wrote. Nothing in it runs or loads by itself: an image becomes a link to it.
func markdown(source string) templ.Component {
	return templ.ComponentFunc(func(_ context.Context, w io.Writer) error {
		converter := markdownConverterFor(source)
		document := converter.Parser().Parse(text.NewReader([]byte(source)))
		sanitizeMarkdown(document)
		return converter.Renderer().Render(w, []byte(source), document)
	})
}

var (
	// Cells are aligned by an attribute, because the page's content policy allows no style attribute.
	markdownTables = extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))

	markdownWithTables    = newMarkdownConverter(extension.Strikethrough, markdownTables)
	markdownWithoutTables = newMarkdownConverter(extension.Strikethrough)
)

// newMarkdownConverter leaves two things out of the parser: HTML, so that tags stay text, and link references, which
// would repeat a long address at each use.
func newMarkdownConverter(extensions ...goldmark.Extender) goldmark.Markdown {
	blocks := parser.WithBlockParsers(
		util.Prioritized(parser.NewThematicBreakParser(), 200),
		util.Prioritized(parser.NewListParser(), 300),
		util.Prioritized(parser.NewListItemParser(), 400),
		util.Prioritized(parser.NewCodeBlockParser(), 500),
		util.Prioritized(parser.NewATXHeadingParser(), 600),
		util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
		util.Prioritized(parser.NewBlockquoteParser(), 800),
		util.Prioritized(parser.NewParagraphParser(), 1000),
	)
	inlines := parser.WithInlineParsers(
		util.Prioritized(parser.NewCodeSpanParser(), 100),
		util.Prioritized(parser.NewLinkParser(), 200),
		util.Prioritized(parser.NewEmphasisParser(), 500),
	)
	return goldmark.New(
		goldmark.WithParser(parser.NewParser(blocks, inlines)),
		goldmark.WithExtensions(extensions...),
		goldmark.WithRendererOptions(html.WithHardWraps()),
	)
}

const maxTableCells = 20_000

// markdownConverterFor leaves tables as text if they could have more than maxTableCells. Each row is padded to the
// width of its header, so a short source can make a huge table.
func markdownConverterFor(source string) goldmark.Markdown {
	var rows, columns int
	for line := range strings.Lines(source) {
		rows++
		columns = max(columns, strings.Count(line, "|"))
	}
	if rows*columns > maxTableCells {
		return markdownWithoutTables
	}
	return markdownWithTables
}

// sanitizeMarkdown rewrites the links, images and headings below a node.
func sanitizeMarkdown(parent ast.Node) {
	for n := parent.FirstChild(); n != nil; {
		next := n.NextSibling() // n may be replaced below.
		sanitizeMarkdown(n)
		switch n := n.(type) {
		case *ast.Heading:
			n.Level = min(n.Level+3, 6) // It ranks below the page's own headings.
		case *ast.Image:
			replaceWithSafeLink(n, n.Destination, "Image: ")
		case *ast.Link:
			replaceWithSafeLink(n, n.Destination, "")
		}
		n = next
	}
}

var webAddress = regexp.MustCompile(`(?i)^(?:https?://|mailto:)`)

// replaceWithSafeLink replaces a link or an image by a link that opens in a new tab, with prefix before its words.
// If the destination is not a web or mail address, only the words are kept.
func replaceWithSafeLink(old ast.Node, destination []byte, prefix string) {
	var replacement ast.Node = ast.NewEmphasis(1)
	if webAddress.Match(destination) {
		link := ast.NewLink()
		link.Destination = destination
		link.Title = destination
		link.SetAttributeString("target", "_blank")
		link.SetAttributeString("rel", "noopener noreferrer nofollow")
		replacement = link
	}
	replacement.AppendChild(replacement, ast.NewString([]byte(prefix)))
	for old.HasChildren() {
		replacement.AppendChild(replacement, old.FirstChild())
	}
	old.Parent().ReplaceChild(old.Parent(), old, replacement)
}
