package template_test

import (
	"errors"
	"strings"
	"testing"

	"millrace/app/core/template"
	"millrace/app/core/value"
)

var (
	errWholeList = errors.New("the list is too large to read whole")
	errLostItem  = errors.New("the item can't be read")
)

func scopeWithStoredList() *template.Scope {
	list := &template.StoredList{
		Len:      5000,
		TooLarge: errWholeList,
		Item: func(index int) (any, error) {
			if index == 13 {
				return nil, errLostItem
			}
			return value.NewObject("n", value.Int(index)), nil
		},
	}
	steps := value.NewObject(
		"small", value.NewObject("output", []any{"x"}),
		"a", value.NewObject("status", "completed", "output", list),
	)
	return &template.Scope{
		Roots:     value.NewObject("steps", steps, "tasks", steps),
		Strict:    true,
		Sensitive: map[string]bool{"hidden": true},
	}
}

func TestAStoredListGivesItsItemsAndLength(t *testing.T) {
	for source, want := range map[string]value.JSON{
		`{{ steps.a.output.length }}`:                       `5000`,
		`{{ tasks.a.output.7 }}`:                            `{"n":7}`,
		`{{ steps.a.output[steps.a.output.length - 1].n }}`: `4999`,
		`{{ steps.a.output[5000] | default("none") }}`:      `"none"`,
		`{{ steps.a.status }} {{ steps.small }}`:            `"completed {\"output\":[\"x\"]}"`,
	} {
		got, err := mustParse(t, source).Value(scopeWithStoredList())
		if err != nil || value.Encode(got) != want {
			t.Errorf("%s gave %s, %v; want %s", source, value.Encode(got), err, want)
		}
	}
}

func TestAStoredListCannotBeUsedWhole(t *testing.T) {
	for _, source := range []string{
		`{{ steps.a.output }}`, `{{ steps.a }}`, `{{ steps }}`, `{{ tasks }}`, `{{ steps["a"]["output"] }}`,
		`{{ steps.a.output | dump }}`, `{{ steps | dump }}`, `{{ steps.a.output | default([]) }}`,
		`{{ steps.gone | default(steps.a) }}`, `{{ [steps.a.output] }}`, `{{ (steps).a.output }}`,
		`{{ steps.a.output.slice(0, 1) }}`, `{{ 1 in steps.a.output }}`, `{{ steps.small.output[steps.a] }}`,
		`{% for row in steps.a.output %}{% endfor %}`, `{% for id, step in steps %}{{ step }}{% endfor %}`,
		`{% set all = steps %}{{ all.a }}`, `{% if steps.a.output %}{% endif %}`,
	} {
		if _, err := mustParse(t, source).Value(scopeWithStoredList()); !errors.Is(err, errWholeList) {
			t.Errorf("%s: %v", source, err)
		}
	}
}

func TestAStoredListReportsABadRead(t *testing.T) {
	_, err := mustParse(t, `{{ steps.a.output.13 | default(1) }}`).Value(scopeWithStoredList())
	if !errors.Is(err, errLostItem) {
		t.Errorf("an item that can't be read: %v", err)
	}
	_, err = mustParse(t, `{{ steps.a.output.5000 }}`).Value(scopeWithStoredList())
	if err == nil || !strings.Contains(err.Error(), "is a list of 5000") {
		t.Errorf("an index past the end: %v", err)
	}
}
