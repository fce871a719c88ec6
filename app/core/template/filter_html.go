package template

import (
	"fmt"
	"regexp"
	"strings"

	"millrace/app/core/value"
)

var htmlFilters = map[string]function{
	"escape":      {"", escape},
	"forceescape": {"", func(c *invocation) any { return markup(entities.Replace(c.self())) }},
	"nl2br":       ofText(strings.NewReplacer("\r\n", "<br />\n", "\n", "<br />\n").Replace),
	"striptags":   {"preserve_linebreaks", stripTags},
	"urlencode":   {"", urlEncode},
	"urlize":      {"length nofollow", urlize},
}

var entities = strings.NewReplacer("&", "&amp;", `"`, "&quot;", "'", "&#39;", "<", "&lt;", ">", "&gt;", `\`, "&#92;")

func escape(c *invocation) any {
	if escaped, ok := c.subject.(markup); ok {
		return escaped
	}
	return markup(entities.Replace(c.self()))
}

var (
	tags       = regexp.MustCompile(`(?is)</?[a-z][a-z0-9]*\b[^>]*>|<!--.*?-->`)
	lineMargin = regexp.MustCompile(`(?m)^ +| +(\r?)$`)
	spaceRun   = regexp.MustCompile(` {2,}`)
	blankLines = regexp.MustCompile(`\n{3,}`)
)

func stripTags(c *invocation) any {
	text := c.self()
	if !c.spend(len(text)) {
		return nil
	}
	if text = trim(tags.ReplaceAllString(text, "")); !c.flag(0) {
		return strings.Join(strings.FieldsFunc(text, isSpace), " ")
	}
	text = spaceRun.ReplaceAllString(lineMargin.ReplaceAllString(text, "$1"), " ")
	return blankLines.ReplaceAllString(strings.ReplaceAll(text, "\r\n", "\n"), "\n\n")
}

var unreserved = strings.NewReplacer("%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*")

// urlEncode takes a text, an object, or a list of pairs.
func urlEncode(c *invocation) any {
	encode := func(v any) string { return unreserved.Replace(Percent(c.text(v))) }
	subject := c.data(c.subject)
	if _, ok := c.measure(subject); !ok {
		return nil
	}
	if o, ok := subject.(*value.Object); ok {
		subject = pairs(o)
	}
	all, ok := subject.([]any)
	if !ok {
		return encoded(encode(subject))
	}
	parameters := make([]string, len(all))
	for i, pair := range all {
		parameters[i] = encode(c.attribute(pair, "0")) + "=" + encode(c.attribute(pair, "1"))
	}
	return encoded(strings.Join(parameters, "&"))
}

var (
	token       = regexp.MustCompile(`\S+`)
	punctuation = regexp.MustCompile(`^(\(|<|&lt;)?(.*?)(\.|,|\)|&gt;)?$`)
	mailAddress = regexp.MustCompile("(?i)^[\\w.!#$%&'*+/=?^`{|}~-]+@[a-z\\d-]+(?:\\.[a-z\\d-]+)+$")
	bareHost    = regexp.MustCompile(`^www\.|\.(?:org|net|com)(?::|/|$)`)
)

func urlize(c *invocation) any {
	text, limit, rel := c.self(), c.intOr(0, value.MaxBytes), ""
	if c.flag(1) {
		rel = ` rel="nofollow"`
	}
	if !c.spend(4 * len(text)) {
		return nil
	}
	return token.ReplaceAllStringFunc(text, func(word string) string {
		address := punctuation.FindStringSubmatch(word)[2]
		href, label, rel := address, address[:offset(address, limit)], rel
		switch {
		case strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://"):
		case mailAddress.MatchString(address) && !strings.HasPrefix(address, "www."):
			href, label, rel = "mailto:"+address, address, ""
		case bareHost.MatchString(address):
			href = "http://" + address
		default:
			return word
		}
		return fmt.Sprintf(`<a href="%s"%s>%s</a>`, strings.ReplaceAll(href, `"`, "%22"), rel, label)
	})
}
