package template

import (
	"fmt"
	"slices"
	"strings"

	"millrace/app/value"
)

const maxNotes = 20

// ErrTooLarge refuses a template that renders to more than value.MaxBytes.
var ErrTooLarge = fmt.Errorf("the rendered value is larger than the limit of %d MiB", value.MaxBytes>>20)

// Scope is what one rendering can see. It is not safe for concurrent use.
type Scope struct {
	// Roots holds the values that paths start from.
	Roots *value.Object
	// MayLack reports whether it is normal for a path to be absent, as an optional
	// input is. It is given the path up to its first absent key. Such a path is empty.
	MayLack func(path []string) bool
	// Strict makes any other absent path an error. Without it the path is empty,
	// and is described in Notes.
	Strict bool
	Notes  []string

	spent int
}

func (s *Scope) resolve(e expr) (any, error) {
	v, err := e.eval(s)
	if err != nil {
		return nil, err
	}
	if u, ok := v.(undefined); ok {
		return nil, s.missing(u)
	}
	// Counting as values are put in stops a large one from being copied many times first.
	size, err := value.Measure(v)
	if s.spent += size; err == nil && s.spent > value.MaxBytes {
		err = ErrTooLarge
	}
	return v, err
}

func (s *Scope) missing(u undefined) error {
	switch {
	case s.MayLack != nil && s.MayLack(u.path[:u.found+1]):
	case s.Strict:
		return fmt.Errorf(`%s. Correct the path, or add | default("") if it may be absent`, u)
	case len(s.Notes) < maxNotes && !slices.Contains(s.Notes, u.String()):
		s.Notes = append(s.Notes, u.String())
	}
	return nil
}

// Value renders the template. One that is exactly a placeholder keeps its type.
func (t *Template) Value(s *Scope) (any, error) {
	if t.IsWhole() {
		return s.resolve(t.parts[0].expr)
	}
	return t.Text(s)
}

// Text renders the template as plain text.
func (t *Template) Text(s *Scope) (string, error) {
	return t.Escaped(s, func(text string) string { return text })
}

// Escaped renders the template as text, passing each placeholder's value through escape.
func (t *Template) Escaped(s *Scope, escape func(string) string) (string, error) {
	var out strings.Builder
	for _, p := range t.parts {
		if p.expr == nil {
			out.WriteString(p.text)
			continue
		}
		v, err := s.resolve(p.expr)
		if err != nil {
			return "", err
		}
		out.WriteString(escape(value.Text(v)))
	}
	return out.String(), nil
}
