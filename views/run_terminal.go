package views

import (
	"fmt"
	"strings"

	"github.com/a-h/templ"

	"millrace/app/core/shell"
	"millrace/app/service/history"
)

// shownLog is that of the running command, or else of the latest that has ended.
func shownLog(w history.Work) string {
	if w.Running {
		return w.Printing
	}
	return latest(w).Log
}

// styled adds no space between the spans, as a template would.
func styled(spans []shell.Span) templ.Component {
	var out strings.Builder
	for _, s := range spans {
		fmt.Fprintf(&out, `<span class="%s">%s</span>`, styleClass(s.Style), templ.EscapeString(s.Text))
	}
	return templ.Raw(out.String())
}

func styleClass(s shell.Style) string {
	return strings.Join(strings.Fields(s.Colour+either(s.Bold, " bold", "")+either(s.Dim, " dim", "")+either(s.Underline, " underline", "")), " ")
}
