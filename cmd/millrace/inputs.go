package main

import (
	"strings"

	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// runFlags is what the two commands that start a run share.
type runFlags struct {
	Input []string `short:"i" sep:"none" placeholder:"NAME=VALUE" help:"An input of the run. Give an object or a list as JSON, and a file as @PATH."`
	JSON  bool     `name:"json" help:"Print the whole run as JSON."`
}

// inputs are all text here. The workflow's declarations give them their types.
func (f runFlags) inputs() (*value.Object, error) {
	inputs := value.NewObject()
	for _, pair := range f.Input {
		name, text, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, problem.New(problem.Invalid, "-i %s has no value. Write it as -i %[1]s=VALUE.", pair)
		}
		inputs.Set(name, text)
	}
	return inputs, nil
}
