package main

import (
	"os"
	"strings"

	"github.com/alecthomas/kong"
)

// tidyEnvironment rewrites the variables behind the flags as the parser wants them. It returns
// a replacer for the parser's errors, which adds the variable's name to each flag that one has set.
func tidyEnvironment(root *kong.Node) *strings.Replacer {
	var replacements []string
	for _, command := range root.Children {
		for _, flag := range command.Flags {
			for _, name := range flag.Envs {
				tidyVariable(name, flag)
				if os.Getenv(name) != "" {
					replacements = append(replacements, "--"+flag.Name+" must", "--"+flag.Name+" ("+name+") must")
				}
			}
		}
	}
	return strings.NewReplacer(replacements...)
}

// tidyVariable takes an empty variable for an unset one, except where it can mean an
// empty list. It also accepts a choice that is written with capitals or spaces.
func tidyVariable(name string, flag *kong.Flag) {
	text := os.Getenv(name)
	isChoice := flag.Enum != ""
	switch {
	case text == "" && (isChoice || !flag.IsSlice()):
		os.Unsetenv(name)
	case isChoice:
		os.Setenv(name, strings.ToLower(strings.ReplaceAll(text, " ", "")))
	}
}
