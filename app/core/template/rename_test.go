package template_test

import (
	"testing"

	"millrace/app/core/template"
)

func TestRenameChangesOnlyWhatIsRead(t *testing.T) {
	const readsNothing = `{{ "steps.a" ~ inputs.steps.a ~ steps.x.a }}{# steps.a #}{% raw %}{{ steps.a }}{% endraw %}`
	for _, c := range []struct {
		source, want string
		condition    bool
	}{
		{
			source: "steps.a says {{ steps.a.output }}, {{steps.ab.output}}",
			want:   "steps.a says {{ steps.b-2.output }}, {{steps.ab.output}}",
		},
		{
			source: `{{ steps["a"].output[steps . a.output.key] }}`,
			want:   `{{ steps.b-2.output[steps .b-2.output.key] }}`,
		},
		{source: readsNothing, want: readsNothing},
		{
			source: "{% for steps in steps.a.output %}{{ steps.a }}{% endfor %}",
			want:   "{% for steps in steps.b-2.output %}{{ steps.a }}{% endfor %}",
		},
		{
			source: "{{ steps.a.output.split(',') }} é {{ steps.a.error",
			want:   "{{ steps.b-2.output.split(',') }} é {{ steps.b-2.error",
		},
		{
			source:    "steps.a.output > 1 and '{{ steps.a.error }}' != 'steps.a'",
			want:      "steps.b-2.output > 1 and '{{ steps.b-2.error }}' != 'steps.a'",
			condition: true,
		},
	} {
		if got := template.Rename(c.source, c.condition, []string{"steps", "a"}, "b-2"); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.source, got, c.want)
		}
	}
}

func TestKeyReadsBackAsItself(t *testing.T) {
	for _, key := range []string{"plain", "0", "with-hyphen", "ends-", "two words", "a.b", `"\`, "", "}}", "line\nbreak", "é"} {
		parsed, err := template.Parse("{{ vars" + template.Key(key) + " }}")
		if err != nil || len(parsed.Paths()[0]) != 2 || parsed.Paths()[0][1] != key {
			t.Errorf("%q is read as %q: %v", key, parsed.Paths(), err)
		}
	}
}
