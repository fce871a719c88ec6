package template

import "strings"

// Guard returns the text to write for a value. It is also given the text that has been rendered so far.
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

// isSafe reports whether the placeholder's last filter is safe. That its value is markup would not be enough,
// because escape also returns markup, and makes nothing safe for a shell.
func (p placeholder) isSafe() bool {
	filter, _ := p.expr.(call)
	return filter.name == "safe"
}

// Outline returns all that the author wrote, with every branch taken once, and a stand-in for each placeholder.
// A placeholder that ends in | safe is not guarded, and is written as 0.
func (t *Template) Outline(standIn string) string {
	var out strings.Builder
	writeOutline(&out, t.body, standIn)
	return out.String()
}

func writeOutline(out *strings.Builder, body []statement, standIn string) {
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
		case ifStatement:
			for _, b := range s.branches {
				writeOutline(out, b.body, standIn)
			}
			writeOutline(out, s.otherwise, standIn)
		case loop:
			writeOutline(out, s.body, standIn)
			writeOutline(out, s.otherwise, standIn)
		}
	}
}
