package views

import (
	"slices"
	"testing"

	decl "millrace/app/core/field"
)

func TestASelectLeavesItsDefaultOutOfTheDraft(t *testing.T) {
	for _, test := range []struct {
		name     string
		declared decl.Field
		text     string
		want     []string
	}{
		{"the default is implied", decl.Field{Default: "GET"}, "", []string{"", "POST"}},
		{"the default is written out", decl.Field{Default: "GET"}, "GET", []string{"GET", "POST"}},
		{"there is no default", decl.Field{}, "", []string{"", "GET", "POST"}},
		{"the value is no choice", decl.Field{Default: "GET"}, "FETCH", []string{"", "POST", "FETCH"}},
	} {
		c := control{Field: test.declared, text: test.text}
		c.makeSelect([]string{"GET", "POST"})
		var got []string
		for _, option := range c.options {
			got = append(got, option.Value)
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: the values are %q, want %q", test.name, got, test.want)
		}
	}
}
