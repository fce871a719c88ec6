package step

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"millrace/app/adapter/workspace"
	"millrace/app/core/run"
	"millrace/app/core/shell"
	"millrace/app/core/template"
	"millrace/app/core/value"
)

func executeCommand(ctx context.Context, x *execution) (run.Outcome, error) {
	copies := x.Workspace.NewCopies()
	defer copies.Remove()
	command, err := x.renderCommand(copies)
	if err != nil {
		return nil, err
	}
	stdin, err := x.value("stdin")
	if err != nil {
		return nil, err
	}
	patterns, err := x.filePatterns()
	if err != nil {
		return nil, err
	}

	command.Stdin, err = x.openStdin(ctx, stdin)
	if err != nil {
		return x.callFailed(ctx, err), nil
	}
	if err := copies.Write(ctx, x.openFile); err != nil {
		return x.callFailed(ctx, err), nil
	}
	return x.runCommand(ctx, command, patterns)
}

// runCommand runs a command, and keeps the files that match the patterns.
func (x *execution) runCommand(ctx context.Context, command workspace.Command, patterns []string) (run.Outcome, error) {
	stream, endStream := x.StreamOutput()
	defer endStream()
	if x.Step.Sensitive != nil {
		stream = nil // Which parts must be masked is known only once the command has ended.
	}
	command.Output = x.Workspace.NewOutput(&x.masker, stream)

	began := time.Now()
	code, err := x.Workspace.Run(ctx, command)
	limit, overLimit := errors.AsType[workspace.LimitError](err)
	if err != nil && !overLimit {
		return x.callFailed(ctx, err), nil
	}
	printed := command.Output.End()
	timedOut := ctx.Err() != nil && code == workspace.ExitCodeKilled
	x.log = printed.Log
	output := value.NewObject(
		"exitCode", value.Int(code),
		"stdout", printed.Stdout,
		"stderr", printed.Stderr,
		"timedOut", timedOut,
		"durationMs", value.Int(int(time.Since(began).Milliseconds())),
		"truncated", printed.Truncated,
	)
	wasKilled := timedOut || overLimit
	succeeded := !wasKilled && isExpectedExit(x.Step.Block.List("expectExit"), code)
	var filesErr error
	if x.Step.Block.Has("files") {
		output.Set("files", []any{})
		if !wasKilled { // A command that fails may have left a report that says why.
			filesErr = x.keepFiles(ctx, output, command.Dir, patterns, succeeded)
		}
	}
	if succeeded && filesErr == nil {
		return x.done(output, "")
	}

	// The output is encoded first, so that its sensitive values are masked before the message quotes a part of them.
	encoded, err := x.encodeOutput(output)
	if err != nil {
		return nil, err
	}
	printed.Stdout = x.masker.Text(printed.Stdout)
	printed.Stderr = x.masker.Text(printed.Stderr)
	failure := run.Failure{Message: x.message(exitMessage(code, printed)), Transient: true}
	if timedOut {
		failure = x.failure(ctx, ctx.Err())
	}
	if overLimit { // Another attempt would only do the same to the machine.
		failure = run.Failure{Message: limit.Error()}
	}
	if filesErr != nil && succeeded {
		failure = x.failure(ctx, x.fieldError("files", filesErr))
	} else if filesErr != nil {
		x.noteOnFiles("%v", filesErr)
	}
	failure.Output = encoded
	return failure, nil
}

func isExpectedExit(expected []any, code int) bool {
	if len(expected) == 0 {
		return code == 0
	}
	return value.Contains(expected, value.Int(code))
}

func (x *execution) renderCommand(copies *workspace.Copies) (workspace.Command, error) {
	script, err := x.renderScript(copies)
	if err != nil {
		return workspace.Command{}, err
	}
	dir, err := x.text("workdir")
	if err != nil {
		return workspace.Command{}, err
	}
	variables, err := x.renderEnv(copies)
	if err != nil {
		return workspace.Command{}, err
	}
	command := workspace.Command{Script: script, Dir: dir, Copies: copies}
	for name, v := range variables.All() {
		text := value.Text(v)
		if strings.ContainsRune(text, 0) {
			return workspace.Command{}, fmt.Errorf("command.env.%s: has a NUL character, which a variable can't hold", name)
		}
		command.Env = append(command.Env, name+"="+text)
	}
	return command, nil
}

// renderEnv renders the variables as text, in which a file is its path, and a list of files has one path on each line.
func (x *execution) renderEnv(copies *workspace.Copies) (*value.Object, error) {
	asText := func(v any, _ string) string {
		if paths := pathsOf(v, copies); paths != nil {
			return strings.Join(paths, "\n")
		}
		return value.Text(v)
	}
	variables := value.NewObject()
	_, err := x.render("env", func(tree *template.Tree) (any, error) {
		for _, name := range x.Step.Block.Object("env").Keys() {
			text, err := tree.Member(name).Guarded(x.scope, asText)
			if err != nil {
				return nil, err
			}
			variables.Set(name, text)
		}
		return variables, nil
	})
	return variables, err
}

// renderScript renders the command line so that each placeholder's value is data to the shell, and never code.
// The trace gets the line with the values simply written in.
func (x *execution) renderScript(copies *workspace.Copies) (shell.Script, error) {
	var script shell.Script
	_, err := x.render("command", func(tree *template.Tree) (any, error) {
		var line shell.Line
		mark := func(v any, _ string) string { return line.Mark(withPaths(v, copies)) }
		marked, err := tree.Template().Guarded(x.scope, mark)
		if err != nil {
			return nil, err
		}
		script, err = line.Script(marked)
		if err != nil {
			return nil, err
		}
		return line.Plain(marked), nil
	})
	return script, err
}

var diskFull = regexp.MustCompile(`(?i)no space left on device|disk quota exceeded`)

// exitMessage describes a command that has failed. It quotes the last lines, where most programs say what is wrong.
func exitMessage(code int, printed workspace.Printed) string {
	const maxQuoted = 600
	message := fmt.Sprintf("the command exited with %d", code)
	if diskFull.MatchString(printed.Log) {
		message += ", and " + workspace.DiskFullMessage
	}
	if printed.Refusals != nil {
		message += ". It was kept from the network: " + printed.Refusals[0]
	}
	quoted := strings.TrimSpace(printed.Stderr)
	if quoted == "" {
		quoted = strings.TrimSpace(printed.Stdout)
	}
	if len(quoted) > maxQuoted {
		quoted = quoted[len(quoted)-maxQuoted:]
		quoted = "…" + quoted[strings.IndexByte(quoted, '\n')+1:] // Start at a whole line, if there is one.
	}
	return strings.TrimSuffix(message+":\n"+shell.Uncoloured(quoted), ":\n")
}
