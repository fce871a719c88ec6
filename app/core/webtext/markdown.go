package webtext

import (
	"fmt"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// converter has all of CommonMark's parsers but the two for HTML, so that tags stay text.
var converter = goldmark.New(
	goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser())...),
		parser.WithInlineParsers(without(parser.DefaultInlineParsers(), parser.NewRawHTMLParser())...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
	)),
	goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.TaskList),
)

func without(parsers []util.PrioritizedValue, unwanted any) []util.PrioritizedValue {
	return slices.DeleteFunc(parsers, func(p util.PrioritizedValue) bool { return p.Value == unwanted })
}

// FromMarkdown returns HTML in which nothing runs: the source's own tags are escaped, and a link to a script is emptied.
func FromMarkdown(source string, spend Meter) (string, error) {
	source = strings.ReplaceAll(source, "\r\n", "\n")
	for block := range strings.SplitSeq(source, "\n\n") {
		if !spend(parseCost(block)) {
			return "", nil
		}
	}
	data := []byte(source)
	document := converter.Parser().Parse(text.NewReader(data))
	if !spend(linkBytes(document) / 2) {
		return "", nil
	}
	var out strings.Builder
	if err := converter.Renderer().Render(&out, data, document); err != nil {
		return "", fmt.Errorf("write HTML: %w", err)
	}
	return out.String(), nil
}

// parseCost allows for the worst: each mark may have the rest of its block searched, and each row of a table
// is padded to the width of the widest.
func parseCost(block string) int {
	marks := 0
	for _, mark := range []string{"[", "*", "_", "~", "`", "<", ">", "- ", "+ ", ". ", ") "} {
		marks += strings.Count(block, mark)
	}
	rows, columns := 0, 0
	for line := range strings.Lines(block) {
		rows++
		columns = max(columns, strings.Count(line, "|"))
	}
	return len(block) + 10*(marks+rows+rows*columns) + marks*(len(block)/128)
}

// linkBytes adds up the addresses and titles of links. A reference repeats them at each use.
func linkBytes(document ast.Node) int {
	total := 0
	_ = ast.Walk(document, func(n ast.Node, entering bool) (ast.WalkStatus, error) { // The walker never fails.
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := n.(type) {
		case *ast.Link:
			total += len(n.Destination) + len(n.Title)
		case *ast.Image:
			total += len(n.Destination) + len(n.Title)
		}
		return ast.WalkContinue, nil
	})
	return total
}
