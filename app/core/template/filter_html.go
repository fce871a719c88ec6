package template

import (
	"fmt"
	"regexp"
	"strings"

	"millrace/app/core/value"
)

var htmlFilters = map[string]function{
	"escape":      {apply: escape},
	"forceescape": {apply: func(c *invocation) any { return markup(entities.Replace(c.subjectText())) }},
	"nl2br":       ofText(strings.NewReplacer("\r\n", "<br />\n", "\n", "<br />\n").Replace),
	"striptags":   {params: "preserve_linebreaks", apply: stripTags},
	"urlencode":   {apply: urlEncode},
	"urlize":      {params: "length nofollow", apply: urlize},
}

var entities = strings.NewReplacer("&", "&amp;", `"`, "&quot;", "'", "&#39;", "<", "&lt;", ">", "&gt;", `\`, "&#92;")

func escape(c *invocation) any {
	if escaped, ok := c.subject.(markup); ok {
		return escaped
	}
	return markup(entities.Replace(c.subjectText()))
}

var (
	tags       = regexp.MustCompile(`(?is)</?[a-z][a-z0-9]*\b[^>]*>|<!--.*?-->`)
	lineMargin = regexp.MustCompile(`(?m)^ +| +(\r?)$`)
	spaceRun   = regexp.MustCompile(` {2,}`)
	blankLines = regexp.MustCompile(`\n{3,}`)
)

func stripTags(c *invocation) any {
	text := c.subjectText()
	if !c.spend(len(text)) {
		return nil
	}
	text = trim(tags.ReplaceAllString(text, ""))
	if !c.flag(0) {
		return strings.Join(strings.FieldsFunc(text, isSpace), " ")
	}
	text = spaceRun.ReplaceAllString(lineMargin.ReplaceAllString(text, "$1"), " ")
	return blankLines.ReplaceAllString(strings.ReplaceAll(text, "\r\n", "\n"), "\n\n")
}

// unreserved restores the characters that JavaScript's encodeURIComponent leaves as they are.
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
	text := c.subjectText()
	limit := c.intOr(0, value.MaxBytes)
	rel := ""
	if c.flag(1) {
		rel = ` rel="nofollow"`
	}
	if !c.spend(4 * len(text)) {
		return nil
	}
	return token.ReplaceAllStringFunc(text, func(word string) string {
		address := punctuation.FindStringSubmatch(word)[2]
		label := address[:byteOffset(address, limit)]
		switch {
		case strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://"):
			return anchor(address, rel, label)
		case mailAddress.MatchString(address) && !strings.HasPrefix(address, "www."):
			return anchor("mailto:"+address, "", address)
		case bareHost.MatchString(address):
			return anchor("http://"+address, rel, label)
		default:
			return word
		}
	})
}

func anchor(href, attributes, label string) string {
	return fmt.Sprintf(`<a href="%s"%s>%s</a>`, strings.ReplaceAll(href, `"`, "%22"), attributes, label)
}
