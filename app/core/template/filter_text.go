package template

import (
	"cmp"
	"regexp"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"millrace/app/core/value"
)

var textFilters = map[string]function{
	"upper":      ofText(upper),
	"lower":      ofText(lower),
	"capitalize": ofText(capitalize),
	"title":      ofText(title),
	"trim":       ofText(trim),
	"center":     {params: "width", apply: center},
	"indent":     {params: "width first", apply: indent},
	"truncate":   {params: "length killwords end", apply: truncate},
	"replace":    {params: "old! new! count", apply: func(c *invocation) any { return c.replace(c.intOr(2, -1), false) }},
	"wordcount":  {apply: wordCount},
}

func upper(text string) string { return cases.Upper(language.Und).String(text) }
func lower(text string) string { return cases.Lower(language.Und).String(text) }
func trim(text string) string  { return strings.TrimFunc(text, isSpace) }

func isSpace(r rune) bool { return r == '\uFEFF' || strings.TrimSpace(string(r)) == "" }

func capitalize(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return strings.ToUpper(text[:size]) + strings.ToLower(text[size:])
}

func title(text string) string {
	words := strings.Split(text, " ")
	for i, word := range words {
		words[i] = capitalize(word)
	}
	return strings.Join(words, " ")
}

// utf16Len returns a text's length as JavaScript counts it, where an emoji is two.
func utf16Len(text string) int {
	n := 0
	for _, r := range text {
		n += utf16.RuneLen(r)
	}
	return n
}

// byteOffset returns the byte at which n UTF-16 code units end. It never falls inside a character.
func byteOffset(text string, n int) int {
	for i, r := range text {
		n -= utf16.RuneLen(r)
		if n < 0 {
			return i
		}
	}
	return len(text)
}

func (c *invocation) repeat(text string, times int) string {
	if times <= 0 || !c.afford(len(text)*times) {
		return ""
	}
	return strings.Repeat(text, times)
}

func center(c *invocation) any {
	text := c.subjectText()
	spaces := cmp.Or(c.intOr(0, 0), 80) - utf16Len(text)
	return c.repeat(" ", spaces/2) + text + c.repeat(" ", (spaces+1)/2)
}

func indent(c *invocation) any {
	text := c.subjectText()
	margin := c.repeat(" ", cmp.Or(c.intOr(0, 0), 4))
	if text == "" || !c.afford(len(text)+len(margin)*(strings.Count(text, "\n")+1)) {
		return ""
	}
	text = strings.ReplaceAll(text, "\n", "\n"+margin)
	if c.flag(1) {
		return margin + text
	}
	return text
}

func truncate(c *invocation) any {
	text, limit := c.subjectText(), cmp.Or(c.intOr(0, 0), 255)
	if utf16Len(text) <= limit {
		return text
	}
	end := byteOffset(text, limit)
	if space := strings.LastIndexByte(text[:byteOffset(text, limit+1)], ' '); space >= 0 && !c.flag(1) {
		end = space
	}
	return text[:end] + c.textOr(2, "...")
}

// replace changes up to count occurrences; all, if it is negative. With expand, $& in the new text is the old.
func (c *invocation) replace(count int, expand bool) any {
	text, with := c.subjectText(), c.text(c.arg(1))
	if p, ok := c.arg(0).(pattern); ok {
		return c.replacePattern(text, p, with)
	}
	old := c.text(c.arg(0))
	if expand && c.afford(strings.Count(with, "$&")*len(old)) {
		with = strings.NewReplacer("$$", "$", "$&", old).Replace(with)
	}
	found := strings.Count(text, old)
	if count >= 0 {
		found = min(found, count)
	}
	if !c.afford(len(text)+found*(len(with)-len(old))) || !c.spend(found) {
		return nil
	}
	return strings.Replace(text, old, with, count)
}

var word = regexp.MustCompile(`\w+`)

func wordCount(c *invocation) any {
	text := c.subjectText()
	if !c.spend(len(text)) {
		return nil
	}
	return value.Int(len(word.FindAllStringIndex(text, -1)))
}
