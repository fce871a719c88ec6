package template

import (
	"fmt"
	"strings"

	"millrace/app/core/value"
)

// JSONLines renders a text with one JSON value on each line, and returns the values. As in JSON, placeholders may
// stand between quotes or bare, and no value can start a line of its own.
func (t *Template) JSONLines(s *Scope) ([]any, error) {
	var out jsonOutput
	if err := s.render(t, &out); err != nil {
		return nil, err
	}
	lines, err := out.parseLines()
	if err != nil {
		return nil, err
	}
	out.fillIn(s, lines)
	return lines, s.err
}

// CheckJSONLines returns, without any data, the error that JSONLines would. It finds none in a template with tags.
func (t *Template) CheckJSONLines() error {
	out := t.withoutData()
	if out == nil {
		return nil
	}
	_, err := out.parseLines()
	return err
}

// parseLines returns the value of each line that is not blank, with its markers still in it.
func (o *jsonOutput) parseLines() ([]any, error) {
	values := []any{}
	for i, line := range strings.Split(o.String(), "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		v, err := value.Parse([]byte(line))
		if err != nil {
			return nil, fmt.Errorf("line %d is not one JSON value: %w. Put each on a line of its own, or write a list", i+1, err)
		}
		values = append(values, v)
	}
	return values, nil
}
