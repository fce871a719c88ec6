package template

import (
	"strings"

	"millrace/app/core/feed"
	"millrace/app/core/file"
	"millrace/app/core/table"
	"millrace/app/core/value"
	"millrace/app/core/webtext"
	"millrace/app/core/xmlvalue"
)

var formatFilters = map[string]function{
	"fromcsv":  {apply: fromCSV},
	"tocsv":    {apply: toCSV},
	"fromxml":  {params: "lists", apply: fromXML},
	"fromfeed": {apply: fromFeed},
	"css":      {params: "selector! attribute", apply: selectByCSS},
	"markdown": {apply: fromMarkdown},
}

// contentText is subjectText for a filter that someone might expect to work on a file's bytes.
func (c *invocation) contentText() string {
	if _, isFile := file.From(c.subject); isFile {
		c.failf("it takes text, and this is a file; read the file with an extract step")
	}
	return c.subjectText()
}

// document returns the text that a filter is to parse. If there is none, or after an error, ok is false.
func (c *invocation) document() (text string, ok bool) {
	text = c.contentText()
	if is[[]any](c.subject) || is[*value.Object](c.subject) {
		c.failf("it takes text, not %s", c.describe(c.subject))
	}
	return text, c.data(c.subject) != nil && c.err == nil
}

// parsed takes what a parser has returned, and counts the work of having built it.
func (c *invocation) parsed(v any, err error) any {
	if err != nil {
		c.fail(err)
		return nil
	}
	c.measure(v)
	return v
}

func fromCSV(c *invocation) any {
	text, ok := c.document()
	if !ok || !c.spend(100+len(text)/4) {
		return nil
	}
	return c.parsed(table.FromCSV(text))
}

func toCSV(c *invocation) any {
	rows := c.data(c.subject)
	if rows == nil {
		return ""
	}
	if size, ok := c.measure(rows); !ok || !c.spend(size/8) {
		return nil
	}
	text, err := table.ToCSV(rows)
	c.spend(len(text) / 4) // Objects with different keys have many more cells than members.
	return c.parsed(text, err)
}

func fromXML(c *invocation) any {
	var lists []string
	if name, isText := c.data(c.arg(0)).(string); isText {
		lists = []string{name}
	} else {
		for _, name := range c.list(c.arg(0)) {
			lists = append(lists, c.text(name))
		}
	}
	text, ok := c.document()
	if !ok || !c.spend(20+len(text)/4+2*strings.Count(text, "<")) {
		return nil
	}
	return c.parsed(xmlvalue.Parse(text, lists))
}

func fromFeed(c *invocation) any {
	text, ok := c.document()
	if !ok || !c.spend(50+len(text)/3+8*strings.Count(text, "<")) {
		return nil
	}
	return c.parsed(feed.Parse(text))
}

func selectByCSS(c *invocation) any {
	selector := c.text(c.arg(0))
	attribute := c.textOr(1, "")
	text, _ := c.document()
	if !c.spend(200 + 4*len(selector)) {
		return nil
	}
	texts, err := webtext.Select(text, selector, attribute, c.spend)
	return c.parsed(value.List(texts), err)
}

func fromMarkdown(c *invocation) any {
	text := c.contentText()
	if !c.spend(100) {
		return nil
	}
	html, err := webtext.FromMarkdown(text, c.spend)
	c.parsed(html, err)
	return markup(html)
}
