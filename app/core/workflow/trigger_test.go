package workflow

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"millrace/app/core/field"
	"millrace/app/core/value"
)

// These tests go through TriggerTypes, so they cover a new type as soon as it is listed.
// app/service/trigger tests that each type which needs a driver has one.

func TestEveryTriggerTypeIsComplete(t *testing.T) {
	for _, trigger := range TriggerTypes {
		t.Run(trigger.Name, func(t *testing.T) {
			isWord := regexp.MustCompile(`^[a-z]+$`).MatchString(trigger.Name)
			hasSwitch := len(trigger.Fields) > 0 && trigger.Fields[0].Name == "enabled" && trigger.Fields[0].Kind == field.Bool
			isOnByDefault := field.WithDefaults(trigger.Fields, nil).Bool("enabled")
			checkRules(t, "", []rule{
				{"Name must be a lower-case word", true, isWord},
				{"another type has the same Name", true, FindTriggerType(trigger.Name) == trigger},
				{"Label is empty", true, trigger.Label != ""},
				{"the first field must be an enabledField", true, hasSwitch},
				{"a trigger that is on by default would change every saved workflow", isOnByDefault, trigger == ManualTrigger},
				{"a trigger with settings needs compile, which keeps them", len(trigger.Fields) > 1, trigger.compile != nil},
				{"a trigger that StartsByItself is not ByHand", trigger.StartsByItself, !trigger.ByHand},
			})
			checkDeclarations(t, trigger.Fields)
		})
	}
}

func TestEveryTriggerTypeCanBeSwitchedOffWithoutItsSettings(t *testing.T) {
	for _, trigger := range TriggerTypes {
		t.Run(trigger.Name, func(t *testing.T) {
			if loadTriggers(t, `{"`+trigger.Name+`": {"enabled": false}}`).Has(trigger) {
				t.Error("it is on")
			}
		})
	}
}

func TestAWorkflowKeepsTheTriggersThatAreOn(t *testing.T) {
	tests := map[string][]string{
		`{}`: {"manual"},
		`{"mcp": {"enabled": true}, "webhook": {"enabled": true}}`:                         {"manual", "webhook", "mcp"},
		`{"manual": {"enabled": false}, "schedule": {"enabled": false, "cron": "@daily"}}`: nil,
	}
	for spec, want := range tests {
		var got []string
		for _, trigger := range loadTriggers(t, spec).Enabled() {
			got = append(got, trigger.Name)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", spec, got, want)
		}
	}
}

func TestTriggersGiveTheirSettingsAndSummaries(t *testing.T) {
	triggers := loadTriggers(t, `{
		"webhook": {"enabled": true, "auth": "token"},
		"schedule": {"enabled": true, "cron": "0 9 * * *"},
		"poll": {"http": {"url": "https://example.test"}}}`)
	if triggers.Webhook().Auth != AuthToken || triggers.Schedule().Cron != "0 9 * * *" || triggers.Poll() != nil {
		t.Errorf("got %+v, %+v and %+v", triggers.Webhook(), triggers.Schedule(), triggers.Poll())
	}
	got := triggers.Summary(ScheduleTrigger)
	if !strings.Contains(got, "starts runs by itself") || !strings.Contains(got, "09:00") {
		t.Errorf("the schedule's summary is %q", got)
	}
	if got := loadTriggers(t, `{}`).Summary(ScheduleTrigger); got != "" {
		t.Errorf("a schedule that is off has the summary %q", got)
	}
}

func loadTriggers(t *testing.T, triggers string) Triggers {
	t.Helper()
	const steps = `"start": "a", "steps": [{"id": "a", "type": "transform", "transform": {"value": 1}}]`
	spec, err := value.Parse([]byte(`{"triggers": ` + triggers + `, ` + steps + `}`))
	if err != nil {
		t.Fatal(err)
	}
	def, err := Load(spec.(*value.Object))
	if err != nil {
		t.Fatal(err)
	}
	return def.Triggers
}
