package views

import (
	"strconv"
	"strings"

	"millrace/app/core/problem"
)

// Source is the source view.
type Source struct {
	Text     string
	Problems []problem.Problem
}

func lineNumbers(text string) string {
	var numbers strings.Builder
	for i := range strings.Count(text, "\n") + 1 {
		numbers.WriteString(strconv.Itoa(i+1) + "\n")
	}
	return numbers.String()
}
