package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"millrace/app/adapter/tool"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
)

const loadSkillTool = "load_skill"

// skillSet holds an agent's skills. The model is told only their descriptions, and reads the rest with a tool.
type skillSet []resource.Skill

func loadSkills(ctx context.Context, lookup resource.Lookup, names []string) (skillSet, error) {
	var skills skillSet
	for _, name := range names {
		stored, err := lookup(ctx, resource.KindSkill, name)
		if err != nil {
			return nil, err
		}
		skills = append(skills, resource.NewSkill(stored))
	}
	return skills, nil
}

// systemPrompt lists the skills for the model. It is empty if there are none.
func (s skillSet) systemPrompt() string {
	if len(s) == 0 {
		return ""
	}
	lines := []string{"You have these skills. Before you do what one of them covers, read it with " + loadSkillTool + "."}
	for _, skill := range s {
		lines = append(lines, fmt.Sprintf("- %s: %s", skill.Name, skill.Description))
	}
	return strings.Join(lines, "\n")
}

// tool returns the tool with which the model reads a skill.
func (s skillSet) tool() tool.Tool {
	properties := value.NewObject(
		"name", tool.Parameter("string", "The skill's name."),
		"ref", tool.Parameter("string", "A reference file's path."),
	)
	t := uncheckedTool("Reads a skill's instructions, or one of its reference files.")
	t.ID = loadSkillTool
	t.Parameters = tool.Parameters(properties, "name")
	t.Call = func(_ context.Context, arguments *value.Object) (any, error) {
		return s.read(arguments.Text("name"), arguments.Text("ref"))
	}
	return t
}

// read returns a skill's reference file or, if ref is empty, its instructions.
func (s skillSet) read(name, ref string) (string, error) {
	var names []string
	for _, skill := range s {
		names = append(names, skill.Name)
	}
	i := slices.Index(names, name)
	if i < 0 {
		return "", fmt.Errorf("there is no skill %q%s", name, problem.Suggest(name, names))
	}

	skill := s[i]
	switch {
	case skill.Refs.Has(ref):
		return skill.Refs.Text(ref), nil
	case ref != "":
		return "", fmt.Errorf("the skill has no file %q%s", ref, problem.Suggest(ref, skill.Refs.Keys()))
	case skill.Refs.Len() > 0:
		return skill.Body + "\n\nIts reference files: " + strings.Join(skill.Refs.Keys(), ", "), nil
	default:
		return skill.Body, nil
	}
}
