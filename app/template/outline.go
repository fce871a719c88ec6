package template

import "strings"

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
				if filter, _ := s.expr.(call); filter.name == "safe" {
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
