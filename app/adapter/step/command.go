package step

import (
	"context"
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
	command, err := x.command()
	if err != nil {
		return nil, err
	}
	hear, end := x.Follow()
	defer end()
	if x.Step.Sensitive != nil { // What is secret is known only when it has ended.
		hear = nil
	}
	command.Output = x.Workspace.NewOutput(&x.masker, hear)
	began := time.Now()
	code, err := x.Workspace.Run(ctx, command)
	if err != nil {
		return x.callFailed(ctx, err), nil
	}
	printed, timedOut := command.Output.End(), ctx.Err() != nil && code == workspace.Killed
	x.log = printed.Log
	output := value.NewObject("exitCode", value.Int(code), "stdout", printed.Stdout, "stderr", printed.Stderr,
		"timedOut", timedOut, "durationMs", value.Int(int(time.Since(began).Milliseconds())), "truncated", printed.Truncated)
	if wanted := x.Step.Block.List("expectExit"); !timedOut && (len(wanted) == 0 && code == 0 || value.Contains(wanted, value.Int(code))) {
		return x.done(output, "")
	}
	encoded, err := x.encode(output) // This learns what is sensitive, before the message cuts it.
	printed.Stdout, printed.Stderr = x.masker.Text(printed.Stdout), x.masker.Text(printed.Stderr)
	failure := run.Failure{Message: x.message(badExit(code, printed)), Transient: true}
	if timedOut {
		failure = x.callFailed(ctx, ctx.Err())
	}
	failure.Output = encoded
	return failure, err
}

func (x *execution) command() (c workspace.Command, err error) {
	_, err = x.render("command", func(tree *template.Tree) (any, error) {
		var line shell.Line
		text, err := tree.Template().Guarded(x.scope, func(v any, _ string) string { return line.Mark(v) })
		if err == nil {
			c.Script, err = line.Script(text)
		}
		return line.Plain(text), err
	})
	if err != nil {
		return c, err
	}
	if c.Dir, err = x.text("workdir"); err != nil {
		return c, err
	}
	_, err = x.value("env")
	for name, v := range x.rendered.Object("env").All() {
		if c.Env = append(c.Env, name+"="+value.Text(v)); strings.ContainsRune(value.Text(v), 0) {
			return c, fmt.Errorf("command.env.%s: has a NUL character, which a variable can't hold", name)
		}
	}
	return c, err
}

var diskFull = regexp.MustCompile(`(?i)no space left on device|disk quota exceeded`)

// badExit quotes the last lines, since that is where most programs say what is wrong.
func badExit(code int, printed workspace.Printed) string {
	const quoted = 600
	message := fmt.Sprintf("the command exited with %d", code)
	if diskFull.MatchString(printed.Log) {
		message += ", and " + workspace.DiskFull
	}
	if printed.Refusals != nil {
		message += ". It was kept from the network: " + printed.Refusals[0]
	}
	words := strings.TrimSpace(printed.Stderr)
	if words == "" {
		words = strings.TrimSpace(printed.Stdout)
	}
	if len(words) > quoted {
		words = words[len(words)-quoted:]
		words = "…" + words[strings.IndexByte(words, '\n')+1:]
	}
	return strings.TrimSuffix(message+":\n"+shell.Uncoloured(words), ":\n")
}
