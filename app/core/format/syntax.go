package format

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"millrace/app/core/value"
)

// syntaxError stops the reading of a file.
type syntaxError struct {
	line int
	error
}

const quotePlaceholders = `YAML reads a value that starts with {{ as an object; put it in quotes, as in "{{ inputs.name }}"`

// A parser names the character that it stopped at. These name the usual reasons, most of which can't be seen.
var remedies = []struct {
	sign   *regexp.Regexp
	remedy string
}{
	{regexp.MustCompile("^\\s*```"), "remove the Markdown fence (```) from around the text"},
	{regexp.MustCompile(`\x{a0}`), "there is a no-break space here, as pasted text often has; retype it as an ordinary space"},
	{regexp.MustCompile(`[“”‘’]`), "there are curly quotes here; retype them as straight ones"},
	{regexp.MustCompile(`^ *\t`), "YAML is indented with spaces, not tabs"},
	{regexp.MustCompile(`[:-] +\{[{%]`), quotePlaceholders},
	{regexp.MustCompile(`^\s*//`), "a comment in YAML starts with #"},
	{regexp.MustCompile(``), `line up the keys of one level, close every quote and bracket, and quote text that holds ": " or starts with a symbol`},
}

func explainYAML(err error, text string) error {
	cause, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return fmt.Errorf("this is not valid YAML: %w", err)
	}
	if strings.Contains(cause.Message, "max depth") {
		return syntaxError{cause.Mark.Line, value.ErrTooDeep}
	}
	// What was left open, or what a key was taken to be part of, can be on an earlier line.
	all, line := strings.Split(text, "\n"), cause.Mark.Line
	if line >= len(all) && cause.ContextMark.Line > 0 {
		line = cause.ContextMark.Line
	}
	line = min(max(line, 1), len(all))
	for _, r := range remedies {
		for at := line; at >= max(line-1, 1); at-- {
			if r.sign.MatchString(all[at-1]) {
				return syntaxError{at, fmt.Errorf("this is not valid YAML (%s): %s", cause.Message, r.remedy)}
			}
		}
	}
	return err
}

func explainJSON(err error, line int, rest string) error {
	remedy := "check the quotes, commas and brackets here"
	switch {
	case strings.HasPrefix(rest, "#"):
		remedy = "a comment in JSON starts with //"
	case strings.HasPrefix(rest, "\u00a0"), strings.HasPrefix(rest, "“"):
		remedy = "pasted text often has no-break spaces and curly quotes; retype this as a plain one"
	}
	return syntaxError{line, fmt.Errorf("this is not valid JSON (%w): %s", value.Reword(err), remedy)}
}
