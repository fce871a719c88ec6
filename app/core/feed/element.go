package feed

import (
	"cmp"
	"html"
	"regexp"
	"slices"
	"strings"

	"millrace/app/core/webtext"
	"millrace/app/core/xmlvalue"
)

// named lists the children with a name, in any case. Those with their parent's prefix come before those of
// extensions, so that <title> is preferred to <media:title>.
func named(parent *xmlvalue.Element, name string) []*xmlvalue.Element {
	var own, others []*xmlvalue.Element
	for child := range parent.Children() {
		switch {
		case !strings.EqualFold(child.Name.Local, name):
		case child.Name.Space == parent.Name.Space:
			own = append(own, child)
		default:
			others = append(others, child)
		}
	}
	return slices.Concat(own, others)
}

func firstNamed(parent *xmlvalue.Element, name string) *xmlvalue.Element {
	if all := named(parent, name); len(all) > 0 {
		return all[0]
	}
	return nil
}

// attribute takes a name without its prefix, and an element that may be nil.
func attribute(e *xmlvalue.Element, name string) string {
	if e == nil {
		return ""
	}
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return strings.TrimSpace(a.Value)
		}
	}
	return ""
}

// firstText returns the first text that read finds in the children with those names.
func firstText(parent *xmlvalue.Element, read func(*xmlvalue.Element) string, names ...string) string {
	for _, name := range names {
		for _, child := range named(parent, name) {
			if text := read(child); text != "" {
				return text
			}
		}
	}
	return ""
}

func textOf(parent *xmlvalue.Element, names ...string) string {
	return firstText(parent, (*xmlvalue.Element).Text, names...)
}

var entity = regexp.MustCompile(`&#?\w+;`)

func titleOf(item *xmlvalue.Element) string {
	read := func(e *xmlvalue.Element) string {
		if strings.Contains(attribute(e, "type"), "html") {
			return webtext.Text(innerHTML(e, true))
		}
		// A title is plain text, but many feeds escape it twice.
		return entity.ReplaceAllStringFunc(webtext.Text(innerHTML(e, false)), html.UnescapeString)
	}
	return firstText(item, read, "title")
}

func summaryOf(item *xmlvalue.Element) string {
	read := func(e *xmlvalue.Element) string {
		// Text is HTML in RSS, and in Atom if it says so.
		kind := attribute(e, "type")
		return webtext.Text(innerHTML(e, kind == "html" || kind == "text/html" || kind == "" && item.Name.Local == "item"))
	}
	summary := firstText(item, read, "description", "summary", "encoded", "content")
	if media := firstNamed(item, "group"); media != nil {
		return cmp.Or(summary, firstText(media, read, "description"))
	}
	return summary
}

// innerHTML writes what e holds as HTML: the tags of its children, and its text, which may be HTML already.
func innerHTML(e *xmlvalue.Element, textIsHTML bool) string {
	var out strings.Builder
	writeHTML(&out, e, textIsHTML)
	return out.String()
}

func writeHTML(out *strings.Builder, e *xmlvalue.Element, textIsHTML bool) {
	for _, part := range e.Content {
		switch part := part.(type) {
		case string:
			if !textIsHTML {
				part = html.EscapeString(part)
			}
			out.WriteString(part)
		case *xmlvalue.Element:
			out.WriteString("<" + part.Name.Local + ">")
			writeHTML(out, part, false)
			out.WriteString("</" + part.Name.Local + ">")
		}
	}
}
