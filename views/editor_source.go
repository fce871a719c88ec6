package views

import (
	"strconv"
	"strings"

	"millrace/app/core/problem"
)

// SourcePanel is the editor's panel that shows the draft as text.
type SourcePanel struct {
	Text string
	// Problems have their lines and columns in Text.
	Problems []problem.Problem
}

// lineNumbers returns the number of each line of a text, one to a line.
func lineNumbers(text string) string {
	var numbers strings.Builder
	for i := range strings.Count(text, "\n") + 1 {
		numbers.WriteString(strconv.Itoa(i+1) + "\n")
	}
	return numbers.String()
}
