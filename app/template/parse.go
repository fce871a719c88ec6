package template

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"millrace/app/problem"
	"millrace/app/value"
)

// parser reads one expression by recursive descent:
//
//	expression = primary { "|" name [ "(" arguments ")" ] }
//	primary    = text | number | "true" | "false" | "null" | "[]" | "{}" | path
//	path       = name { "." key | "[" ( text | number ) "]" }
type parser struct {
	source string
	at     int
	depth  int
}

var (
	namePattern   = regexp.MustCompile(`^[\pL_][\pL\d_]*`)
	keyPattern    = regexp.MustCompile(`^[\pL\d_$@]+(?:-+[\pL\d_]+)*`)
	numberPattern = regexp.MustCompile(`^-?\d+(?:\.\d+)?`)
	textPattern   = regexp.MustCompile(`^(?s:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')`)
	unescape      = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\'`, `'`, `\n`, "\n", `\r`, "\r", `\t`, "\t")
	constants     = map[string]any{"true": true, "false": false, "null": nil, "none": nil}
)

func (p *parser) expression() (expr, error) {
	defer func(depth int) { p.depth = depth }(p.depth)
	if p.depth > value.MaxDepth {
		return nil, fmt.Errorf("it nests deeper than the limit of %d levels", value.MaxDepth)
	}
	e, err := p.primary()
	for err == nil && p.accept("|") {
		p.depth++
		e, err = p.filter(e)
	}
	return e, err
}

func (p *parser) primary() (expr, error) {
	if v, ok := p.scalar(); ok {
		return literal{v}, nil
	}
	switch {
	case p.accept("[]"):
		return literal{[]any{}}, nil
	case p.accept("{}"):
		return literal{value.NewObject()}, nil
	}
	name := p.match(namePattern)
	if name == "" {
		return nil, p.unexpected("a path such as inputs.name")
	}
	if v, ok := constants[name]; ok {
		return literal{v}, nil
	}
	return p.path(name)
}

func (p *parser) scalar() (any, bool) {
	if quoted := p.match(textPattern); quoted != "" {
		return unescape.Replace(quoted[1 : len(quoted)-1]), true
	}
	return value.ToNumber(p.match(numberPattern))
}

func (p *parser) path(root string) (expr, error) {
	keys := path{root}
	for {
		switch {
		case p.accept("."):
			key := p.match(keyPattern)
			if key == "" {
				return nil, p.unexpected("a name after the dot")
			}
			keys = append(keys, key)
		case p.accept("["):
			key, ok := p.scalar()
			if !ok || !p.accept("]") {
				return nil, p.unexpected("a number or quoted name in the brackets")
			}
			keys = append(keys, value.Text(key))
		default:
			return keys, nil
		}
	}
}

func (p *parser) filter(subject expr) (expr, error) {
	name := p.match(namePattern)
	f, ok := filters[name]
	if !ok {
		return nil, fmt.Errorf("there is no filter %q%s", name, problem.Suggest(name, slices.Sorted(maps.Keys(filters))))
	}
	args, err := p.arguments()
	if err != nil {
		return nil, err
	}
	if len(args) < f.minArgs || len(args) > f.maxArgs {
		return nil, fmt.Errorf("write the filter as %s", f.usage)
	}
	return call{f, append([]expr{subject}, args...)}, nil
}

func (p *parser) arguments() ([]expr, error) {
	if !p.accept("(") || p.accept(")") {
		return nil, nil
	}
	var args []expr
	for {
		arg, err := p.expression()
		if err != nil {
			return nil, err
		}
		args = append(args, arg)
		if p.accept(")") {
			return args, nil
		}
		if !p.accept(",") {
			return nil, p.unexpected(`"," or ")"`)
		}
	}
}

// rest skips white space, including the no-break spaces that pasted text brings.
func (p *parser) rest() string {
	rest := strings.TrimLeft(p.source[p.at:], " \t\r\n\u00a0")
	p.at = len(p.source) - len(rest)
	return rest
}

func (p *parser) accept(token string) bool {
	found := strings.HasPrefix(p.rest(), token)
	if found {
		p.at += len(token)
	}
	return found
}

func (p *parser) match(pattern *regexp.Regexp) string {
	found := pattern.FindString(p.rest())
	p.at += len(found)
	return found
}

func (p *parser) unexpected(wanted string) error {
	for _, r := range p.rest() {
		return fmt.Errorf("expected %s, found %q", wanted, string(r))
	}
	return errors.New("expected " + wanted + ", but the text ends")
}
