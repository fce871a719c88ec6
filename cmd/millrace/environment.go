package main

import (
	"os"
	"strings"

	"github.com/alecthomas/kong"
)

// tidyEnvironment reads variables as people write them: empty for unset, and choices with
// capitals or spaces. It returns what names the variable beside each flag that one has set.
func tidyEnvironment(root *kong.Node) *strings.Replacer {
	var names []string
	for _, command := range root.Children {
		for _, flag := range command.Flags {
			for _, name := range flag.Envs {
				switch text := os.Getenv(name); {
				case text == "" && (!flag.IsSlice() || flag.Enum != ""):
					os.Unsetenv(name)
				case flag.Enum != "":
					os.Setenv(name, strings.ToLower(strings.ReplaceAll(text, " ", "")))
				}
				if os.Getenv(name) != "" {
					names = append(names, "--"+flag.Name+" must", "--"+flag.Name+" ("+name+") must")
				}
			}
		}
	}
	return strings.NewReplacer(names...)
}
