package schema

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"github.com/kaptinlin/jsonrepair"

	"millrace/app/core/value"
)

// Repair takes time that grows faster than the text.
const maxRepaired = 128 << 10

var (
	errNoJSON  = errors.New("it is not JSON")
	errSeveral = errors.New("it has several JSON values, and only one is wanted")
	// Some servers leave a model's reasoning in its text.
	reasoning = regexp.MustCompile(`(?s)^\s*<think>.*?</think>`)
	// A line break can't stand inside a JSON string, so a fence at the start of a line is an outer one.
	fenced = regexp.MustCompile("(?s)(?:^|\n)[ \t]*```\\w*[ \t\r]*\n(.*?)\n[ \t]*```")
)

// Read finds the value in a model's reply: as it is, or else inside a fence or among prose, or else repaired.
func (s *Schema) Read(reply string) (any, error) {
	reply = strings.TrimSpace(reasoning.ReplaceAllString(reply, ""))
	if v, err := value.Parse([]byte(reply)); err == nil {
		return v, s.fit(v)
	}
	var candidates []any
	for _, fence := range fenced.FindAllStringSubmatch(reply, -1) {
		if v, err := value.Parse([]byte(fence[1])); err == nil {
			candidates = append(candidates, v)
		} else {
			candidates = append(candidates, amongProse(fence[1])...)
		}
	}
	if candidates == nil {
		candidates = amongProse(reply)
	}
	return s.theOne(candidates)
}

// Understand is for a reply that has no schema: its value if it is JSON, bare or in its one fence, and else its text.
func Understand(reply string) any {
	reply = strings.TrimSpace(reasoning.ReplaceAllString(reply, ""))
	source := reply
	if fences := fenced.FindAllStringSubmatch(reply, 2); len(fences) == 1 {
		source = fences[0][1]
	}
	if v, err := value.Parse([]byte(source)); err == nil {
		return v
	}
	return reply
}

// theOne won't guess between an example and an answer.
func (s *Schema) theOne(candidates []any) (found any, miss error) {
	matches := 0
	for _, v := range candidates {
		if err := s.fit(v); err != nil {
			miss = err
		} else if matches == 0 || !value.Equal(found, v) {
			found, matches = v, matches+1
		}
	}
	switch matches {
	case 0:
		return nil, cmp.Or(miss, errNoJSON)
	case 1:
		return found, nil
	default:
		return nil, errSeveral
	}
}

// amongProse gives only outermost lists and objects, since a part of a broken one could pass for the whole.
func amongProse(text string) (found []any) {
	for len(found) < 20 {
		start := strings.IndexAny(text, "{[")
		if start < 0 {
			break
		}
		text = text[start:]
		length, whole := balanced(text)
		if v, ok := parseOrRepair(text[:length]); ok && whole {
			found = append(found, v)
		}
		text = text[length:]
	}
	return found
}

// balanced is the length of the list or object that text starts with, or of all of it if that never ends.
// One that lacks only its last brace is whole; any other has been cut off, and repair would make up its end.
func balanced(text string) (length int, whole bool) {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			if depth--; depth == 0 {
				return i + 1, true
			}
		}
	}
	text, length = strings.TrimSpace(text), len(text)
	return length, depth == 1 && !quoted && text[0] == '{' && strings.ContainsAny(text[len(text)-1:], `"]}`)
}

func parseOrRepair(text string) (any, bool) {
	v, err := value.Parse([]byte(text))
	if err != nil && len(text) <= maxRepaired {
		if text, err = jsonrepair.Repair(text); err == nil {
			v, err = value.Parse([]byte(text))
		}
	}
	return v, err == nil
}
