package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"millrace/app"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/workflow"
	"millrace/app/service/catalog"
	"millrace/app/service/evaluation"
)

type testCommand struct {
	Files []string `arg:"" name:"file" help:"The evaluations in these files are run. The rest is what they test."`
	JUnit string   `name:"junit" placeholder:"FILE" help:"Also write the results there, as JUnit XML."`
	app.RunSettings
}

func (c *testCommand) Run(ctx context.Context) error {
	resources, err := readResources(c.Files, c.FileSettings, true)
	if err != nil {
		return err
	}
	names, err := evaluationsIn(resources)
	if err != nil {
		return err
	}
	local, caller, err := openLocal(ctx, c.RunSettings, resources, "")
	if err != nil {
		return err
	}
	defer local.Close()
	for _, r := range resources {
		if r.Kind != resource.KindEvaluation {
			continue
		}
		if err := uploadCaseFiles(ctx, local, caller, r); err != nil {
			return err
		}
	}

	reports := make([]evaluation.Report, len(names))
	for i, name := range names {
		id, err := local.Evaluations.Start(ctx, caller, name, 0)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		reports[i], err = local.Evaluations.Report(ctx, caller.Tenant, id, workflow.MaxWait)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		printReport(reports[i])
	}
	if c.JUnit != "" {
		if err := writeJUnit(c.JUnit, reports); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(reports, func(r evaluation.Report) bool { return r.Verdict() != catalog.Passed }) {
		return exitCode(exitFailed)
	}
	return nil
}

func evaluationsIn(resources []*resource.Resource) ([]string, error) {
	var names []string
	for _, r := range resources {
		if r.Kind != resource.KindEvaluation {
			continue
		}
		tested := r.Spec.Text("workflow")
		isTested := func(w *resource.Resource) bool { return w.Workflow != nil && (w.Name == tested || w.Alias == tested) }
		if !slices.ContainsFunc(resources, isTested) {
			return nil, problem.New(problem.Invalid,
				"%s: the evaluation %q tests the workflow %q, which is in none of the files. Add its file.",
				r.Origin.Place(), r.Name, tested)
		}
		names = append(names, r.Name)
	}
	if names == nil {
		return nil, problem.New(problem.Invalid, "None of the files holds an Evaluation. Add the one to run.")
	}
	return names, nil
}

func printReport(r evaluation.Report) {
	for _, line := range r.CaseResults {
		mark := "✗ "
		if line.Verdict == catalog.Passed {
			mark = "✓ "
		}
		fmt.Println(printable(mark + line.Name))
		for _, remark := range line.Remarks {
			fmt.Println(printable("    " + strings.ReplaceAll(remark, "\n", "\n      ")))
		}
	}
	fmt.Printf("%s %s: %d of %d cases passed, and %d had to\n\n", r.Evaluation, r.Verdict(), r.Passed, r.Cases, r.Needed)
}
