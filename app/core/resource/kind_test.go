package resource_test

import (
	"slices"
	"testing"

	"millrace/app/core/access"
	"millrace/app/core/field"
	"millrace/app/core/resource"
	"millrace/app/core/workflow"
)

func TestEveryKindIsComplete(t *testing.T) {
	for _, kind := range resource.Kinds {
		t.Run(kind.Name, func(t *testing.T) { checkComplete(t, kind) })
	}
}

func checkComplete(t *testing.T, kind *resource.Kind) {
	texts := map[string]string{
		"Name":           kind.Name,
		"Noun":           kind.Noun,
		"Singular":       kind.Singular,
		"Plural":         kind.Plural,
		"Icon":           kind.Icon,
		"About":          kind.About,
		"EmptyHint":      kind.EmptyHint,
		"SummaryHeading": kind.SummaryHeading,
	}
	for name, text := range texts {
		if text == "" {
			t.Errorf("%s is empty", name)
		}
	}
	if !resource.NamePattern.MatchString(kind.Noun) {
		t.Errorf("the Noun %q begins audit actions, so it must have %s", kind.Noun, resource.NamePattern.Rule)
	}
	if len(kind.Path) < 2 || kind.Path[0] != '/' || !resource.NamePattern.MatchString(kind.Path[1:]) {
		t.Errorf("the Path %q must be one segment, such as /skills", kind.Path)
	}
	if kind.MenuOrder < 1 {
		t.Error("MenuOrder is not set")
	}
	if len(kind.Fields) == 0 {
		t.Error("there are no Fields")
	}
	if kind.Summary == nil && kind.Name != resource.KindWorkflow {
		t.Error("there is no Summary")
	}
	if kind.Parse != nil && kind.Check != nil {
		t.Error("Check is never called, because Parse is set")
	}
	if kind.Tests != "" && !slices.Contains(resource.KindNames(), kind.Tests) {
		t.Errorf("Tests names the unknown kind %q", kind.Tests)
	}
}

func TestNoTwoKindsShareANameOrAPlace(t *testing.T) {
	for i, a := range resource.Kinds {
		for _, b := range resource.Kinds[:i] {
			if a.Name == b.Name || a.Noun == b.Noun || a.Path == b.Path || a.MenuOrder == b.MenuOrder {
				t.Errorf("%s and %s have the same Name, Noun, Path or MenuOrder", a.Name, b.Name)
			}
		}
	}
}

// A secret that a kind doesn't take out of its spec would be stored in the clear, and shown to every reader.
func TestEverySecretFieldIsDeclaredAsTheKindsSecret(t *testing.T) {
	for _, kind := range resource.Kinds {
		hasSecretField := false
		walkFields(kind.Fields, func(f field.Field) { hasSecretField = hasSecretField || f.Secret })
		if hasSecretField != (kind.Secret != nil) {
			t.Errorf("%s must have both a secret field and a Secret, or neither", kind.Name)
		}
		s := kind.Secret
		if s == nil {
			continue
		}
		if len(s.Path) == 0 || s.Needed == nil || s.Recipient == nil || s.MissingMessage == "" || s.MovedMessage == "" {
			t.Errorf("the Secret of %s is incomplete", kind.Name)
		}
		if kind.Parse == nil {
			t.Errorf("%s needs a Parse that takes the secret out of the spec", kind.Name)
		}
	}
}

// Package workflow can't import the kinds' names, so its step types spell them out.
func TestEveryFieldRefersToAKnownKind(t *testing.T) {
	known := append(resource.KindNames(), workflow.ToolKind, workflow.SecretKind)
	check := func(f field.Field) {
		if f.Ref != "" && !slices.Contains(known, f.Ref) {
			t.Errorf("the field %q refers to the unknown kind %q", f.Name, f.Ref)
		}
	}
	for _, kind := range resource.Kinds {
		walkFields(kind.Fields, check)
	}
	for _, stepType := range workflow.StepTypes {
		walkFields(stepType.Fields, check)
	}
}

func walkFields(fields []field.Field, visit func(field.Field)) {
	for _, f := range fields {
		visit(f)
		walkFields(f.Fields, visit)
		if f.Item != nil {
			walkFields([]field.Field{*f.Item}, visit)
		}
	}
}

// The editor checks a draft from its first moment, and a file may have anything in place of a spec.
func TestEveryKindChecksAnEmptyOrMalformedSpec(t *testing.T) {
	for _, kind := range resource.Kinds {
		if r, _ := check(kind.Name, kind.NewSpec(), field.Known{}); r.Spec == nil {
			t.Errorf("%s: checking a new draft left no spec", kind.Name)
		}
		if _, problems := check(kind.Name, "just a text", field.Known{}); !problems.Failed() {
			t.Errorf("%s: a text passed for a spec", kind.Name)
		}
	}
}

func TestOnlyCredentialsNeedAnAdminAndNoReview(t *testing.T) {
	tests := []struct {
		kind       string
		permission access.Permission
		reviewed   bool
	}{
		{resource.KindCredential, access.Administer, false},
		{resource.KindWorkflow, access.Write, true},
		{resource.KindModel, access.Write, true},
		{"NoSuchKind", access.Write, true},
	}
	for _, test := range tests {
		kind := resource.KindOf(test.kind)
		if kind.WritePermission() != test.permission || kind.NeedsReview() != test.reviewed {
			t.Errorf("%s: got %s and reviewed=%t", test.kind, kind.WritePermission(), kind.NeedsReview())
		}
	}
}

func TestSummary(t *testing.T) {
	tests := []struct{ kind, spec, want string }{
		{resource.KindCredential, `{"baseUrl": "https://a.test"}`, "https://a.test"},
		{resource.KindModel, `{"model": "small"}`, "small"},
		{resource.KindAgent, `{"model": "fast"}`, "fast"},
		{resource.KindAgent, `{}`, "The default"},
		{resource.KindPlaybook, `{"flow": {"nodes": [{"type": "loop"}, {"ref": "a"}, {"ref": "b"}]}}`, "a, b"},
		{resource.KindMcpServer, `{"url": "/mcp", "apiCredential": "c"}`, "/mcp"},
		{resource.KindMcpServer, `{"apiCredential": "c"}`, "c"},
		{resource.KindMcpServer, `{"command": "npx", "args": ["-y", "files"]}`, "npx -y files"},
		{resource.KindSkill, `{"manifest": "# Refunds\nAsk first."}`, "Refunds"},
		{resource.KindEvaluation, `{"workflow": "payout"}`, "payout"},
	}
	for _, test := range tests {
		if got := resource.KindOf(test.kind).Summary(object(t, test.spec)); got != test.want {
			t.Errorf("%s %s: got %q, want %q", test.kind, test.spec, got, test.want)
		}
	}
}

func TestEachReference(t *testing.T) {
	spec := object(t, `{"model": "fast", "tools": ["files/read", "workflow/payout"], "skills": ["refunds"]}`)
	var got []string
	resource.KindOf(resource.KindAgent).EachReference(spec, func(kind, name string) {
		if kind != workflow.ToolKind {
			got = append(got, kind+" "+name)
		}
	})
	slices.Sort(got)
	want := []string{"AgenticWorkflow payout", "McpServer files", "Model fast", "Skill refunds"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
