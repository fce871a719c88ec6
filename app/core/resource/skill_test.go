package resource_test

import (
	"testing"

	"millrace/app/core/resource"
	"millrace/app/core/value"
)

func TestSkillProblems(t *testing.T) {
	testSpecs(t, resource.KindSkill, []specTest{
		{`{"manifest": "Ask first."}`, ""},
		{`{}`, "manifest: is required"},
		{`{"manifest": "---\ndescription: a: b\n---\nAsk first."}`, "manifest: must have valid YAML"},
	})
}

func TestNewSkill(t *testing.T) {
	tests := []struct {
		manifest, metadataDescription string
		want                          resource.Skill
	}{
		{
			manifest:            "---\nname: own\ndescription: For refunds.\n---\n\nAsk first.\n",
			metadataDescription: "Unused.",
			want:                resource.Skill{Name: "own", Description: "For refunds.", Body: "Ask first."},
		},
		{
			manifest: "\uFEFF---\r\ndescription: From Windows.\r\n---\r\nAsk first.",
			want:     resource.Skill{Name: "stored", Description: "From Windows.", Body: "Ask first."},
		},
		{
			manifest:            "Ask first.",
			metadataDescription: "For refunds.",
			want:                resource.Skill{Name: "stored", Description: "For refunds.", Body: "Ask first."},
		},
		{
			manifest: "# Refunds\nAsk first.",
			want:     resource.Skill{Name: "stored", Description: "Refunds", Body: "# Refunds\nAsk first."},
		},
	}
	for _, test := range tests {
		spec := value.NewObject("manifest", test.manifest)
		got := resource.NewSkill(resource.Stored{Name: "stored", Description: test.metadataDescription, Spec: spec})
		if got != test.want {
			t.Errorf("%q: got %+v, want %+v", test.manifest, got, test.want)
		}
	}
}
