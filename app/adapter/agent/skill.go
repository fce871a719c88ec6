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

const loadSkill = "load_skill"

func (c *conversation) addSkills(ctx context.Context, k *kit) error {
	for _, name := range c.Skills {
		stored, err := c.Lookup(ctx, resource.KindSkill, name)
		if err != nil {
			return err
		}
		k.skills = append(k.skills, resource.NewSkill(stored))
	}
	if k.skills != nil {
		t := steering("Reads a skill's instructions, or one of its reference files.")
		t.ID, t.Call = loadSkill, func(_ context.Context, arguments *value.Object) (any, error) { return k.load(arguments) }
		t.Parameters = tool.Parameters(value.NewObject("name", tool.Parameter("string", "The skill's name."), "ref", tool.Parameter("string", "A reference file's path.")), "name")
		k.add(loadSkill, offer{Tool: t})
	}
	return nil
}

func (k *kit) skillList() string {
	if k.skills == nil {
		return ""
	}
	lines := []string{"You have these skills. Before you do what one of them covers, read it with " + loadSkill + "."}
	for _, skill := range k.skills {
		lines = append(lines, fmt.Sprintf("- %s: %s", skill.Name, skill.Description))
	}
	return strings.Join(lines, "\n")
}

func (k *kit) load(arguments *value.Object) (string, error) {
	var names []string
	for _, skill := range k.skills {
		names = append(names, skill.Name)
	}
	name, ref := arguments.Text("name"), arguments.Text("ref")
	i := slices.Index(names, name)
	if i < 0 {
		return "", fmt.Errorf("there is no skill %q%s", name, problem.Suggest(name, names))
	}
	switch skill := k.skills[i]; {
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
