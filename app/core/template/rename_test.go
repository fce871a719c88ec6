package template_test

import (
	"testing"

	"millrace/app/core/template"
)

func TestRenameChangesOnlyWhatIsRead(t *testing.T) {
	for _, c := range []struct {
		source, want string
		condition    bool
	}{
		{"steps.a says {{ steps.a.output }}, {{steps.ab.output}}", "steps.a says {{ steps.b-2.output }}, {{steps.ab.output}}", false},
		{`{{ steps["a"].output[steps . a.output.key] }}`, `{{ steps.b-2.output[steps .b-2.output.key] }}`, false},
		{`{{ "steps.a" ~ inputs.steps.a ~ steps.x.a }}{# steps.a #}{% raw %}{{ steps.a }}{% endraw %}`, "", false},
		{"{% for steps in steps.a.output %}{{ steps.a }}{% endfor %}", "{% for steps in steps.b-2.output %}{{ steps.a }}{% endfor %}", false},
		{"{{ steps.a.output.split(',') }} é {{ steps.a.error", "{{ steps.b-2.output.split(',') }} é {{ steps.b-2.error", false},
		{"steps.a.output > 1 and '{{ steps.a.error }}' != 'steps.a'", "steps.b-2.output > 1 and '{{ steps.b-2.error }}' != 'steps.a'", true},
	} {
		if c.want == "" {
			c.want = c.source
		}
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
