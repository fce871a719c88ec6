package tool

import (
	"context"
	"errors"

	"millrace/app/adapter/script"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

func codeTool() Tool {
	return Tool{
		ID: workflow.CodeTool,
		Description: "Runs modern JavaScript, for exact calculations and for reshaping data. The result is what the code " +
			"returns, as JSON; what it logs is shown only if it fails. It has no network, files, modules, timers or Intl.",
		Parameters: Parameters(value.NewObject(
			"source", Parameter("string", "The body of an async function. End it with a return statement."),
			"with", Parameter("object", "Data for the code. Each key becomes a variable."),
		), "source"),
		Check: checkAgainst(workflow.CodeFields),
		Call:  runCode,
	}
}

func runCode(ctx context.Context, arguments *value.Object) (any, error) {
	const maxQuotedLog = 1000

	parsed, err := parseArguments(workflow.CodeFields, arguments)
	if err != nil {
		return nil, err
	}
	output, log, err := script.Run(ctx, parsed.Text("source"), parsed.Object("with"))
	failure, isCodesOwn := errors.AsType[script.Failure](err)
	if !isCodesOwn {
		return output, err
	}
	if log == "" {
		return nil, Failure(failure)
	}
	return nil, Failure(string(failure) + "\nIt logged:\n" + value.Shorten(log, maxQuotedLog))
}
