package main

import (
	"fmt"
	"os"
	"strings"

	"millrace/app/service/engine"

	"millrace/app/core/file"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/history"
)

// question is an approval that is being asked on the terminal.
// Its answer is a line for yes or no, after a yes one for each field, and then a note.
type question struct {
	approval history.Approval
	decided  bool
	// fields lists those that are left to ask for.
	fields   workflow.Inputs
	decision engine.Decision
	// paths has the files that were given, which have yet to be stored.
	paths inputPaths
}

func askQuestion(approval history.Approval) *question {
	fmt.Fprintf(os.Stderr, "\n%s\n", printable(approval.Message))
	for _, in := range approval.Inputs() {
		initial, _ := file.NamedIn(value.Text(in.Default))
		fmt.Fprintln(os.Stderr, printable("  "+in.Label+": "+initial))
	}
	fmt.Fprint(os.Stderr, "Approve? [y/n] ")
	return &question{approval: approval, decision: engine.Decision{Values: value.NewObject()}, paths: inputPaths{}}
}

// take reads one line of the answer and prompts for the next. It reports whether the answer is whole.
func (q *question) take(line string) bool {
	switch {
	case !q.decided:
		q.takeYesOrNo(line)
	case len(q.fields) > 0:
		q.takeField(line)
	default:
		q.decision.Note = line
		return true
	}
	q.prompt()
	return false
}

func (q *question) takeYesOrNo(line string) {
	switch strings.ToLower(line) {
	case "y", "yes":
		q.decided = true
		q.decision.Approved = true
		q.fields = q.approval.Inputs()
	case "n", "no":
		q.decided = true
	}
}

func (q *question) takeField(line string) {
	in := q.fields[0]
	if line == "" && in.Required && in.Default == nil {
		fmt.Fprintln(os.Stderr, "This is required.")
		return
	}
	if line != "" {
		if err := q.setField(in, line); err != nil {
			fmt.Fprintln(os.Stderr, printable("This "+err.Error()))
			return
		}
	}
	q.fields = q.fields[1:]
}

// setField returns an error for users if the line doesn't suit the field.
func (q *question) setField(in workflow.Input, line string) error {
	if in.IsFile() {
		path, err := readablePath(line)
		if err != nil {
			return err
		}
		q.paths[in.Name] = path
		return nil
	}
	if _, err := in.Convert(line); err != nil {
		return err
	}
	q.decision.Values.Set(in.Name, line)
	return nil
}

func (q *question) prompt() {
	switch {
	case !q.decided:
		fmt.Fprint(os.Stderr, "Type y or n: ")
	case len(q.fields) > 0:
		fmt.Fprint(os.Stderr, printable(q.fields[0].Label+" (Enter keeps it): "))
	default:
		fmt.Fprint(os.Stderr, "Note (optional): ")
	}
}
