package template

import "strings"

// Guard gives the text that stands for a value, after the text that has been rendered so far.
type Guard func(v any, before string) string

// Guarded renders the template with each value passed through a guard, unless its placeholder ends in | safe.
func (t *Template) Guarded(s *Scope, guard Guard) (string, error) {
	out := guardedOutput{guard: guard}
	err := s.render(t, &out)
	return out.String(), err
}

type guardedOutput struct {
	textOutput
	guard Guard
}

func (o *guardedOutput) fill(_ string, v any) error {
	o.WriteString(o.guard(plain(v), o.String()))
	return nil
}

// Only the last filter counts: escape also gives markup, and makes nothing safe for a shell.
func (p placeholder) isSafe() bool {
	filter, _ := p.expr.(call)
	return filter.name == "safe"
}

// Outline is all that the author wrote, with every branch taken once, and a stand-in for each placeholder.
// One that ends in | safe is the author's own business, and reads as 0.
func (t *Template) Outline(standIn string) string {
	var out strings.Builder
	var write func(body []statement)
	write = func(body []statement) {
		for _, s := range body {
			switch s := s.(type) {
			case text:
				out.WriteString(string(s))
			case placeholder:
				if s.isSafe() {
					out.WriteString("0")
				} else {
					out.WriteString(standIn)
				}
			case choice:
				for _, b := range s.branches {
					write(b.body)
				}
				write(s.otherwise)
			case loop:
				write(s.body)
				write(s.otherwise)
			}
		}
	}
	write(t.body)
	return out.String()
}
