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

// KindSkill is the name of the kind that NewSkill reads.
const KindSkill = "Skill"

var skillKind = &Kind{
	Name:              KindSkill,
	Noun:              "skill",
	Fields:            skillFields,
	Check:             checkSkill,
	Summary:           summarizeSkill,
	DescribedToModels: true,
	Pages: Pages{
		Path:           "/skills",
		MenuOrder:      7,
		Singular:       "skill",
		Plural:         "Skills",
		Icon:           "sparkles",
		About:          "Instructions that an agent loads when it needs them.",
		EmptyHint:      "Paste a SKILL.md, then give the skill to an agent.",
		SummaryHeading: "Used for",
	},
}

var skillFields = []field.Field{
	{
		Name: "manifest", Required: true,
		Form: field.Form{Label: "SKILL.md", Multiline: true, Example: "---\ndescription: When to use it.\n---\nWhat to do."},
		Help: "Give the skill's text. An agent sees the description at its top, and loads the rest when it needs it.",
	},
	{
		Name: "refs", Kind: field.Map, Item: &field.Field{Form: field.Form{Multiline: true}},
		Form: field.Form{Label: "Reference files"},
		Help: "Further texts that the skill points to, by their paths.",
	},
}

func checkSkill(r *Resource, check field.Checker) {
	if _, err := parseManifest(r.Spec.Text("manifest")); err != nil {
		check.Errorf(problem.Path{"manifest"},
			"must have valid YAML between its two --- lines; put a description that has a colon in quotes (%v)", err)
	}
}

func summarizeSkill(spec *value.Object) string {
	return value.Shorten(NewSkill(Stored{Spec: spec}).Description, maxSummary)
}

// Skill holds instructions that an agent loads when it needs them.
type Skill struct {
	Name, Description, Body string
	// Refs holds further texts, by their paths.
	Refs *value.Object
}

// NewSkill reads a stored skill. If neither its manifest nor its metadata has a description, its first line is used.
func NewSkill(s Stored) Skill {
	skill, _ := parseManifest(s.Spec.Text("manifest")) // It was checked when it was saved.
	firstLine, _, _ := strings.Cut(skill.Body, "\n")
	heading := value.Shorten(strings.TrimLeft(firstLine, "# "), 200)

	skill.Name = cmp.Or(skill.Name, s.Name)
	skill.Description = strings.TrimSpace(cmp.Or(skill.Description, s.Description, heading))
	skill.Refs = s.Spec.Object("refs")
	return skill
}

var frontMatter = regexp.MustCompile(`(?s)^\x{FEFF}?\s*---[ \t\r]*\n(.*?)\n---[ \t\r]*(?:\n|$)`)

// parseManifest splits a SKILL.md into its YAML front matter, which is optional, and its body.
func parseManifest(manifest string) (Skill, error) {
	match := frontMatter.FindStringSubmatch(manifest)
	if match == nil {
		return Skill{Body: strings.TrimSpace(manifest)}, nil
	}
	var head struct{ Name, Description string }
	if err := yaml.Unmarshal([]byte(match[1]), &head); err != nil {
		return Skill{}, err
	}
	body := manifest[len(match[0]):]
	return Skill{Name: head.Name, Description: head.Description, Body: strings.TrimSpace(body)}, nil
}
