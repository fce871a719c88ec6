package format

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"millrace/app/core/value"
)

// syntaxError is a mistake on one line that stops the reading of a file.
type syntaxError struct {
	line  int
	cause error
}

func (e syntaxError) Error() string { return e.cause.Error() }

func errorOnLine(line int, cause error) error { return syntaxError{line: line, cause: cause} }

const (
	quotePlaceholders = `YAML reads a value that starts with {{ as an object; put it in quotes, as in "{{ inputs.name }}"`
	generalYAMLRemedy = `line up the keys of one level, close every quote and bracket, ` +
		`and quote text that holds ": " or starts with a symbol`
)

// yamlRemedies lists the usual reasons for a syntax error, most of which can't be seen in an editor.
// The parser itself only names the character that it stopped at.
var yamlRemedies = []struct {
	pattern *regexp.Regexp
	remedy  string
}{
	{
		pattern: regexp.MustCompile("^\\s*```"),
		remedy:  "remove the Markdown fence (```) from around the text",
	},
	{
		pattern: regexp.MustCompile(`\x{a0}`),
		remedy:  "there is a no-break space here, as pasted text often has; retype it as an ordinary space",
	},
	{pattern: regexp.MustCompile(`[“”‘’]`), remedy: "there are curly quotes here; retype them as straight ones"},
	{pattern: regexp.MustCompile(`^ *\t`), remedy: "YAML is indented with spaces, not tabs"},
	{pattern: regexp.MustCompile(`[:-] +\{[{%]`), remedy: quotePlaceholders},
	{pattern: regexp.MustCompile(`^\s*//`), remedy: "a comment in YAML starts with #"},
}

// explainYAML gives an error of the YAML parser a line and a remedy.
func explainYAML(err error, text string) error {
	cause, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return fmt.Errorf("this is not valid YAML: %w", err)
	}
	if strings.Contains(cause.Message, "max depth") {
		return errorOnLine(cause.Mark.Line, value.ErrTooDeep)
	}
	lines := strings.Split(text, "\n")
	line := cause.Mark.Line
	// A quote or a bracket that was left open is noticed only at the end of the file.
	if line >= len(lines) && cause.ContextMark.Line > 0 {
		line = cause.ContextMark.Line
	}
	line, remedy := findYAMLRemedy(lines, min(max(line, 1), len(lines)))
	return errorOnLine(line, fmt.Errorf("this is not valid YAML (%s): %s", cause.Message, remedy))
}

// findYAMLRemedy looks for a known mistake on the line where the parser stopped, and on the line before it.
func findYAMLRemedy(lines []string, stoppedAt int) (line int, remedy string) {
	for _, r := range yamlRemedies {
		for line := stoppedAt; line >= max(stoppedAt-1, 1); line-- {
			if r.pattern.MatchString(lines[line-1]) {
				return line, r.remedy
			}
		}
	}
	return stoppedAt, generalYAMLRemedy
}

// explainJSON gives an error of the JSON parser a remedy. rest is the text from where the parser stopped.
func explainJSON(err error, line int, rest string) error {
	remedy := "check the quotes, commas and brackets here"
	switch {
	case strings.HasPrefix(rest, "#"):
		remedy = "a comment in JSON starts with //"
	case strings.HasPrefix(rest, "\u00a0"), strings.HasPrefix(rest, "“"):
		remedy = "pasted text often has no-break spaces and curly quotes; retype this as a plain one"
	}
	return errorOnLine(line, fmt.Errorf("this is not valid JSON (%w): %s", value.Reword(err), remedy))
}
