package workflow

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"millrace/app/core/field"
	"millrace/app/core/value"
)

// These tests go through StepTypes, so they cover a new type as soon as it is listed.
// app/adapter/step tests that each type has an executor.

func forEachStepType(t *testing.T, test func(t *testing.T, stepType *StepType)) {
	for _, stepType := range StepTypes {
		t.Run(stepType.Name, func(t *testing.T) { test(t, stepType) })
	}
}

func TestEveryStepTypeHasAUsableName(t *testing.T) {
	forEachStepType(t, func(t *testing.T, stepType *StepType) {
		if !regexp.MustCompile(`^[a-z][a-z0-9_]*$`).MatchString(stepType.Name) {
			t.Error("Name must be a lower-case word, because a step's type is read without regard to case")
		}
		if FindStepType(stepType.Name) != stepType {
			t.Error("another type has the same Name")
		}
		if _, taken := field.Find(commonStepFields, stepType.Name); taken {
			t.Error("Name is also the name of the type's block, so it can't be that of a field which all steps have")
		}
	})
}

func TestEveryStepTypeCanBeShown(t *testing.T) {
	forEachStepType(t, func(t *testing.T, stepType *StepType) {
		if stepType.Label == "" {
			t.Error("Label is empty")
		}
		if !strings.HasSuffix(stepType.About, ".") {
			t.Error("About must be a sentence")
		}
		if _, err := os.Stat("../../../static/vendor/lucide/" + stepType.Icon + ".svg"); err != nil {
			t.Errorf("Icon must name a file in static/vendor/lucide: %v", err)
		}
	})
}

func TestEveryStepTypeIsInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/steps.md")
	if err != nil {
		t.Fatal(err)
	}
	_, others, _ := strings.Cut(string(manual), "\n## Others\n")
	forEachStepType(t, func(t *testing.T, stepType *StepType) {
		name := "`" + stepType.Name + "`"
		if !strings.Contains(string(manual), "\n## "+name+"\n") && !strings.Contains(others, name) {
			t.Errorf("docs/steps.md needs a section \"## %s\", or a link to one under \"Others\"", name)
		}
	})
}

func TestEveryStepTypeNamesOnlyItsOwnFields(t *testing.T) {
	forEachStepType(t, func(t *testing.T, stepType *StepType) {
		named := slices.Concat(stepType.SummaryFields, stepType.ArgumentFields)
		if stepType.waitField != "" {
			named = append(named, stepType.waitField)
		}
		if stepType.RunsWorkflow {
			named = append(named, "workflow", "inline")
		}
		if stepType.HasCases {
			named = append(named, "value", "cases")
		}
		for _, name := range named {
			if _, found := field.Find(stepType.Fields, name); !found {
				t.Errorf("Fields has no %q", name)
			}
		}
		// An empty block must have an output too, since the editor and the generator ask for that.
		output := (&Step{Type: stepType}).Output()
		if _, found := field.Find(output.Fields, stepType.BulkyOutput); stepType.BulkyOutput != "" && !found {
			t.Errorf("the output has no %q", stepType.BulkyOutput)
		}
	})
}

func TestEveryStepTypeDeclaresItsFieldsCompletely(t *testing.T) {
	forEachStepType(t, func(t *testing.T, stepType *StepType) {
		if len(stepType.Fields) == 0 {
			t.Error("Fields is empty; the message for a block that is no object needs a field to name")
		}
		checkDeclarations(t, stepType.Fields)
		for _, f := range stepType.Fields {
			if f.Outward && !stepType.Outward {
				t.Errorf("%s may read secrets, so the type must be Outward, or they could come back unmasked", f.Name)
			}
			if f.Ref == credentialKind && f.Name != CredentialField {
				t.Errorf("%s names a credential, so it must be called %s, where runs look for it", f.Name, CredentialField)
			}
		}
	})
}

func checkDeclarations(t *testing.T, fields []field.Field) {
	t.Helper()
	if len(distinct(field.Names(fields))) != len(fields) {
		t.Errorf("a name is used twice in %v", field.Names(fields))
	}
	for _, f := range fields {
		checkRules(t, f.Name+": ", []rule{
			{"a required field needs Help, which its error quotes", f.Required, f.Help != ""},
			{"a Choice needs Options", f.Kind == field.Choice, len(f.Options) > 0},
			{"a List or a Map needs an Item", f.Kind == field.List || f.Kind == field.Map, f.Item != nil},
			{"an Object needs Fields", f.Kind == field.Object, len(f.Fields) > 0},
			{"Min applies only with Max", f.Min != 0, f.Max != 0},
			{"Strict and Outward apply only to a Template", f.Strict || f.Outward, f.Template},
		})
		if f.Default != nil {
			if converted, err := f.Convert(f.Default); err != nil || value.Encode(converted) != value.Encode(f.Default) {
				t.Errorf("%s: Default is not a valid value of the field (write a number as value.Int): %v", f.Name, err)
			}
		}
		checkDeclarations(t, f.Fields)
		checkDeclarations(t, f.Member().Fields)
	}
}

func TestEveryStepTypeHasConsistentCapabilities(t *testing.T) {
	queues := []Queue{QuickQueue, RequestQueue, TurnQueue, BuildQueue}
	forEachStepType(t, func(t *testing.T, st *StepType) {
		waits := st.WaitsForDecision || st.WaitsForCallback || st.WaitsForTimer
		kinds := countTrue(st.Pure, st.Outward, st.RunsWorkflow, st.WaitsForDecision, st.WaitsForCallback, st.WaitsForTimer)
		output := (&Step{Type: st}).Output()
		checkRules(t, "", []rule{
			{"Queue must be one of the queues", true, slices.Contains(queues, st.Queue)},
			{"exactly one of Pure, Outward, RunsWorkflow and the three WaitsFor must be set", true, kinds == 1},
			{"an Outward type would hold up the QuickQueue", st.Outward, st.Queue != QuickQueue},
			{"an Outward type must be Retryable, since its calls can fail for a moment", st.Outward, st.Retryable},
			{"a Pure type gives the same each time, so it can't be retried", st.Pure, !st.Retryable && !st.OptInRetry},
			{"a type with sideEffects must be Outward", st.sideEffects != nil, st.Outward},
			{"a type that UsesModel or UsesWorkspace must be Outward", st.UsesModel || st.UsesWorkspace, st.Outward},
			{"a type that ShowsRequest or StreamsOutput must be Outward", st.ShowsRequest || st.StreamsOutput, st.Outward},
			{"a type that clones or runs commands UsesWorkspace", st.ClonesRepository || st.RunsCommands, st.UsesWorkspace},
			{"a type that UsesWorkspace belongs on the BuildQueue", st.UsesWorkspace, st.Queue == BuildQueue},
			{"an agent or a child run UsesUnnamedSecrets", st.UsesModel || st.RunsWorkflow, st.UsesUnnamedSecrets},
			{"an agent or a child run needs ArgumentFields", st.UsesModel || st.RunsWorkflow, len(st.ArgumentFields) > 0},
			{"a transcript or a child run would show sensitive values", st.UsesModel || st.RunsWorkflow, !st.AllowsSensitive},
			{"a type that waits needs a waitField", waits, st.waitField != ""},
			{"only a type that waits has a waitField", st.waitField != "", waits},
			{"a type with cases or decisions needs branches", st.HasCases || st.WaitsForDecision, st.branches != nil},
			{"only a type with branches has branchLabels", st.branchLabels != nil, st.branches != nil},
			{"a branching type's output must have the branch as its first member", st.branches != nil, len(output.Fields) > 0},
		})
	})
}

// rule says that a declaration must meet a requirement, if the rule applies to it.
type rule struct {
	message        string
	applies, isMet bool
}

func checkRules(t *testing.T, prefix string, rules []rule) {
	t.Helper()
	for _, r := range rules {
		if r.applies && !r.isMet {
			t.Error(prefix + r.message)
		}
	}
}

func countTrue(flags ...bool) int {
	count := 0
	for _, flag := range flags {
		if flag {
			count++
		}
	}
	return count
}
