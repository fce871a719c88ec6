package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"
	"unicode"

	"golang.org/x/term"

	"millrace/app/api"
	"millrace/app/core/run"
	"millrace/app/core/value"
)

// printable keeps a run's data from moving the cursor or rewriting what the terminal shows.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func printJSON(v any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

// printRunResult prints the result of a completed run, or says why it has none.
func printRunResult(r api.Run) {
	if r.ResultNote != "" {
		fmt.Fprintln(os.Stderr, r.ResultNote)
		return
	}
	printResult(value.JSON(r.Result))
}

// printEnd prints an ended run's result, or the whole run, and fails unless it completed.
func printEnd(r api.Run, asJSON bool) error {
	if asJSON {
		if err := printJSON(r); err != nil {
			return err
		}
	} else if r.Status == run.Completed {
		printRunResult(r)
	}
	if r.Status == run.Completed {
		return nil
	}
	if r.Error != nil {
		fmt.Fprintln(os.Stderr, "The run failed.", printable(*r.Error))
	} else {
		fmt.Fprintln(os.Stderr, "The run was cancelled.")
	}
	return exitCode(exitFailed)
}

// printResult prints text as it is, so that it can be piped, and anything else as JSON.
func printResult(result value.JSON) {
	v, _ := result.Value()
	text, ok := v.(string)
	if !ok {
		text = result.Indented()
	}
	if isTerminal(os.Stdout) {
		text = printable(text)
	}
	fmt.Println(strings.TrimSuffix(text, "\n"))
}

func took(start time.Time, end *time.Time) string {
	if end == nil {
		return ""
	}
	d := end.Sub(start)
	if d >= time.Minute {
		return d.Round(time.Second).String()
	}
	return d.Round(time.Millisecond).String()
}
