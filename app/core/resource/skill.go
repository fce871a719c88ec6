package resource

import (
	"cmp"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// Skill is instructions that an agent loads when it needs them.
type Skill struct {
	Name, Description, Body string
	// Refs holds further texts, by their paths.
	Refs *value.Object
}

var skillFields = []field.Field{
	{Name: "manifest", Required: true, Form: field.Form{Label: "SKILL.md", Long: true, Example: "---\ndescription: When to use it.\n---\nWhat to do."},
		Help: "Give the skill's text. An agent sees the description at its top, and loads the rest when it needs it."},
	{Name: "refs", Kind: field.Map, Item: &field.Field{Form: field.Form{Long: true}}, Form: field.Form{Label: "Reference files"}, Help: "Further texts that the skill points to, by their paths."},
}

var frontMatter = regexp.MustCompile(`(?s)^\x{FEFF}?\s*---[ \t\r]*\n(.*?)\n---[ \t\r]*(?:\n|$)`)

func checkSkill(raw any, check field.Checker) *value.Object {
	spec := check.Object(skillFields, raw, nil)
	if _, err := readManifest(spec.Text("manifest")); err != nil {
		check.Errorf(problem.Path{"manifest"}, "must have valid YAML between its two --- lines; put a description that has a colon in quotes (%v)", err)
	}
	return spec
}

func readManifest(manifest string) (Skill, error) {
	var head struct{ Name, Description string }
	match := append(frontMatter.FindStringSubmatch(manifest), "", "")
	err := yaml.Unmarshal([]byte(match[1]), &head)
	return Skill{Name: head.Name, Description: head.Description, Body: strings.TrimSpace(manifest[len(match[0]):])}, err
}

// NewSkill reads a stored spec. One that describes itself nowhere is described by its first line.
func NewSkill(s Stored) Skill {
	skill, _ := readManifest(s.Spec.Text("manifest")) // It was checked when it was saved.
	firstLine, _, _ := strings.Cut(skill.Body, "\n")
	skill.Name, skill.Refs = cmp.Or(skill.Name, s.Name), s.Spec.Object("refs")
	skill.Description = strings.TrimSpace(cmp.Or(skill.Description, s.Description, value.Shorten(strings.TrimLeft(firstLine, "# "), 200)))
	return skill
}
