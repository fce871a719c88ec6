package views

import (
	"fmt"
	"strings"

	"github.com/a-h/templ"

	"millrace/app/core/shell"
)

// styledSpans renders a command's coloured output. It is not a template, because that would add spaces between the spans.
func styledSpans(spans []shell.Span) templ.Component {
	var out strings.Builder
	for _, s := range spans {
		fmt.Fprintf(&out, `<span class="%s">%s</span>`, styleClasses(s.Style), templ.EscapeString(s.Text))
	}
	return templ.Raw(out.String())
}

func styleClasses(s shell.Style) string {
	classes := strings.Fields(s.Colour)
	if s.Bold {
		classes = append(classes, "bold")
	}
	if s.Dim {
		classes = append(classes, "dim")
	}
	if s.Underline {
		classes = append(classes, "underline")
	}
	return strings.Join(classes, " ")
}
