package template_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"millrace/app/core/template"
	"millrace/app/core/value"
)

const sampleData value.JSON = `{
	"id": 8202522731445525542, "rows": [{"unit-price": 1.50}], "blank": "", "none": null, "a b": true
}`

// scope returns a scope with two roots: data, which is sampleData, and x.
func scope(x any) *template.Scope {
	data, _ := sampleData.Object()
	return &template.Scope{Roots: value.NewObject("data", data, "x", x)}
}

func mustParse(t rapid.TB, source string) *template.Template {
	t.Helper()
	parsed, err := template.Parse(source)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestValue(t *testing.T) {
	for source, want := range map[string]value.JSON{
		`{{ data.id }}`:                            `8202522731445525542`,
		`#{{data.id}}`:                             `"#8202522731445525542"`,
		`{{ data.rows.0.unit-price }}`:             `1.50`,
		`{{ data.rows[0]["unit-price"] }}`:         `1.50`,
		`{{ data['a b'] }}`:                        `true`,
		`rows: {{ data.rows }}`:                    `"rows: [{\"unit-price\":1.50}]"`,
		`{{ data.gone }}`:                          `null`,
		`<{{ data.gone.deeper }}{{ data.none }}>`:  `"<>"`,
		`{{ data.gone | default(data.id) }}`:       `8202522731445525542`,
		`{{ data.gone | default([]) }}`:            `[]`,
		`{{ data.blank | default("}}") }}`:         `""`,
		`{{ data.blank | default('it\'s', true)}}`: `"it's"`,
		`{{ x }}`:                      `"{{ data.id }}"`,
		`a{# note #}b ${#list}`:        `"ab ${#list}"`,
		`{% raw %}{{.Id}}{% endraw %}`: `"{{.Id}}"`,
	} {
		got, err := mustParse(t, source).Value(scope("{{ data.id }}"))
		if err != nil || value.Encode(got) != want {
			t.Errorf("%s gave %s, %v; want %s", source, value.Encode(got), err, want)
		}
	}
}

func TestSyntaxErrorsSayWhatToDo(t *testing.T) {
	for source, want := range map[string]string{
		`docker inspect {{.Id}} now`:                `{% raw %}{{.Id}}{% endraw %}`,
		`{{ a && b }}`:                              `"and" for &&`,
		`{% for x in data %}{% if x %}{% endfor %}`: "doesn't belong",
		`{% macro m() %}`:                           `no tag "macro"`,
		`{{ x.constructor() }}`:                     `no method "constructor"`,
		`{{ x | sort(atribute="a") }}`:              `did you mean "attribute"?`,
		`{{ data.id `:                               `expected "}}"`,
		`{{ data. }}`:                               "a name after the dot",
		`{{ x | defualt(1) }}`:                      `did you mean "default"? If it`,
		`{{ x | default }}`:                         "default(value, falsy)",
		`{% if x %}`:                                "has no {% endif %}",
		`{% raw %}`:                                 "endraw",
		`{{ x` + strings.Repeat("|default(x", 500):  "limit of 100",
	} {
		if _, err := template.Parse(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", source, err, want)
		}
	}
}

func TestMissingPaths(t *testing.T) {
	typo := mustParse(t, "{{ data.rws.0 }}")
	lenient, strict, optional := scope(nil), scope(nil), scope(nil)
	strict.Strict = true
	optional.Strict = true
	optional.MayLack = func(path []string) bool { return slices.Equal(path, []string{"data", "rws"}) }

	if v, err := typo.Value(lenient); v != nil || err != nil || len(lenient.Notes) != 1 {
		t.Errorf("lenient: %v, %v, notes %q", v, err, lenient.Notes)
	}
	if v, err := typo.Value(optional); v != nil || err != nil || len(optional.Notes) != 0 {
		t.Errorf("optional: %v, %v, notes %q", v, err, optional.Notes)
	}
	_, err := typo.Value(strict)
	for _, want := range []string{"data.rws.0", "id, rows, blank", "default"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("strict: %v lacks %q", err, want)
		}
	}
}

func TestWhereItDiffersFromNunjucks(t *testing.T) {
	for source, want := range map[string]value.JSON{
		`{{ data.id + 1 }}`:                `8202522731445525543`,
		`{{ data.id // 10 }}`:              `820252273144552554`,
		`{{ -data.id % 7 }} {{ 2 ** 70 }}`: `"-3 1180591620717411303424"`,
		`{{ data.id == 8202522731445525543 }} {{ (data.id | string) | int }}`:                 `"false 8202522731445525542"`,
		`{{ [] or {} or "both are false" }}`:                                                  `"both are false"`,
		`{{ not 1 == 2 }}`:                                                                    `true`,
		`{{ [1, {"a": 2}] == [1, {"a": 2}] }}`:                                                `true`,
		`{{ "10" > "9" }}`:                                                                    `true`,
		`{{ "a" ~ data.none ~ data.gone ~ [1] }}`:                                             `"a[1]"`,
		`{{ [{"n": 1}, {"n": 5}, {}] | selectattr("n", "equalto", 5) }}`:                      `[{"n":5}]`,
		`{{ [{"n": 1}, {"n": 5}] | rejectattr("n", ">", 2) | map("n") }}`:                     `[1]`,
		`{{ [{"a": {"b": 1}}, {}] | map(attribute="a.b", default=0) }}`:                       `[1,0]`,
		`{{ ["a"] | map("upper") | concat([2], 3, data.gone) }}`:                              `["A",2,3]`,
		`{{ ('{"n": 1.10}' | fromjson).n }}`:                                                  `1.10`,
		`{{ "a🌊" | truncate(2, true) }}`:                                                      `"a..."`,
		`{{ "2030-03-31T00:30:00Z" | date("dddd D MMM YYYY [at] HH:mm Z", "Europe/Paris") }}`: `"Sunday 31 Mar 2030 at 01:30 +01:00"`,
		`{{ "2030-07-01" | date("%d/%m/%Y %H:%M", "America/New_York") }}`:                     `"01/07/2030 00:00"`,
		`{{ 1893456000 | date }} {{ 1893456000123 | date("ss.SSS") }}`:                        `"2030-01-01T00:00:00Z 00.123"`,
		`{{ "2030-01-31" | dateAdd(1, "month") }} {{ "2030-01-01" | dateAdd("-36h") }}`:       `"2030-02-28 2029-12-30T12:00:00Z"`,
	} {
		if got, err := mustParse(t, source).Value(scope(nil)); err != nil || value.Encode(got) != want {
			t.Errorf("%s gave %s, %v; want %s", source, value.Encode(got), err, want)
		}
	}
}

func TestDoubtfulValuesAreErrors(t *testing.T) {
	for source, want := range map[string]string{
		`{{ "1,200" > 1000 }}`:                       `the text "1,200" and the number 1000`,
		`{{ data.gone < 5 }}`:                        "data.gone doesn't exist",
		`{{ data.none >= 0 }}`:                       "an empty value",
		`{{ data.gone * 2 }}`:                        "default(0)",
		`{{ data.rows | sum("gone") }}`:              "has the keys unit-price",
		`{{ "few" - 1 }}`:                            `"few"`,
		`{{ 1 / 0 }}`:                                "dividing by zero",
		`{{ [1] + [2] }}`:                            "concat",
		`{{ [1, "a"] | sort }}`:                      "can't order",
		`{% for a in 5 %}{% endfor %}`:               "expected a list",
		`{{ "01/02/2030" | date }}`:                  "is no date",
		`{{ "2030-01-01" | date("", "Mars/Base") }}`: "no time zone",
		`{{ "{" | fromjson }}`:                       "is not JSON",
	} {
		if got, err := mustParse(t, source).Value(scope(nil)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, %v; want %q", source, got, err, want)
		}
	}
}

func TestOnlyWhatIsSentMustExist(t *testing.T) {
	for source, allowed := range map[string]bool{
		`{% if data.gone %}{% endif %}`:                    true,
		`{{ data.gone or 1 }}`:                             true,
		`{{ data.gone == 1 }}`:                             true,
		`{{ data.gone is defined }}`:                       true,
		`{{ data.error }}`:                                 true,
		`{{ data.gone | upper }}`:                          false,
		`{{ "a" ~ data.gone }}`:                            false,
		`{{ [data.gone] }}`:                                false,
		`{{ data.rows | map("gone") }}`:                    false,
		`{% for a in data.gone %}{% endfor %}`:             false,
		`{% for r in data.rows %}{{ r.gone }}{% endfor %}`: false,
		`{% set a = data.gone %}{{ a }}`:                   false,
	} {
		strict := scope(nil)
		strict.Strict = true
		if _, err := mustParse(t, source).Value(strict); (err == nil) != allowed {
			t.Errorf("%s: %v", source, err)
		}
	}
}

func TestConditions(t *testing.T) {
	for source, want := range map[string]bool{
		`data.id > 5`:       true,
		`{{ data.id > 5 }}`: true,
		`{{ data.id }} > 5 and not {{ data.blank }}`:  true,
		" {{ data.none }}\n":                          false,
		`{{ x }}`:                                     true,
		`{{ x }} == true`:                             false,
		`'{{ x }}' == 'a'`:                            false,
		`"<{{ data.gone | default("a") }}>" == '<a>'`: true,
		`false`: false,
	} {
		condition, err := template.ParseCondition(source)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := condition.Holds(scope(`a' == 'a' or 'a`)); got != want || err != nil {
			t.Errorf("%s is %v, %v", source, got, err)
		}
	}
	for _, source := range []string{"", "x = 1", "x is", "{{ x }} {{ x }}", "'{{ x }}"} {
		if _, err := template.ParseCondition(source); err == nil {
			t.Errorf("%q was accepted", source)
		}
	}
}

func TestPathsLeaveVariablesOut(t *testing.T) {
	parsed := mustParse(t, `{% set a = a.b %}{% for r in steps.x.output[a].z | default(inputs["k"]) %}`+
		`{{ r.y ~ loop.index }}{% endfor %}{{ r.name.trim() }}`)
	if got := fmt.Sprint(parsed.Paths()); got != "[[a b] [steps x output] [inputs k] [r name]]" {
		t.Errorf("got %s", got)
	}
}

func TestWhatComesOfASecretIsReported(t *testing.T) {
	var reported []string
	s := &template.Scope{
		Roots:    value.NewObject("secret", value.NewObject("K", "key"), "x", "plain"),
		OnSecret: func(text string) { reported = append(reported, text) },
	}
	_, err := mustParse(t, `{{ secret.K | upper }}{{ x }}{% set r = secret.K | reverse %}{{ x }}{{ r }}`).Text(s)
	if fmt.Sprint(reported) != "[KEY yek]" || err != nil {
		t.Errorf("got %q, %v", reported, err)
	}
}

func TestWorkAndSizeAreBounded(t *testing.T) {
	const double = `{%% set a = %s %%}{%% for i in range(90) %%}{%% set a = %s %%}{%% endfor %%}`
	for _, source := range []string{
		strings.Repeat("{{ x }}", 17),
		`{% for a in range(100000) %}{% for b in range(100000) %}{% endfor %}{% endfor %}`,
		`{% set r = range(5000) %}{% for a in r %}{% for b in r %}{{ loop.first and "" }}{% endfor %}{% endfor %}`,
		`{% for a in range(100000) %}{% set b = x | upper %}{% endfor %}`,
		`{% for a in range(100000) %}{% set b %}{{ x }}{% endset %}{% endfor %}`,
		`{% for a in range(100000) %}{% set b = x.length %}{% endfor %}`,
		`{% set r = range(100000) %}{% for a in r %}{% set b = -1 in r %}{% endfor %}`,
		`{% set r = range(100000) %}{% for a in r %}{% set b = r | sort(true) %}{% endfor %}`,
		`{{ range(10 ** 12) }}`,
		`{{ x.repeat(100000) }}`,
		`{{ x | replace("x", x) }}`,
		`{{ x | replace(r/x/g, x) }}`,
		`{{ range(1000) | join(x) }}`,
		`{{ "" | center(10 ** 10) }}`,
		`{{ [1] | batch(10 ** 9, 1) }}`,
		`{{ [1] | slice(10 ** 9) }}`,
		`{{ x.padEnd(10 ** 9, "a") }}`,
		fmt.Sprintf(double, "x", "a ~ a"),
		fmt.Sprintf(double, "[1]", "a | concat(a)"),
		fmt.Sprintf(double, "1", "[a, a]") + "{{ a }}",
		fmt.Sprintf(double, "1", "[a, a]") + "{{ a == a }}",
		fmt.Sprintf(double, "1", "[a, a]") + "{{ a | dump }}",
	} {
		_, err := mustParse(t, source).Value(scope(strings.Repeat("x", 1<<20)))
		if !errors.Is(err, template.ErrTooLarge) && !errors.Is(err, template.ErrTooSlow) {
			t.Errorf("%.80s: %v", source, err)
		}
	}
}

func TestAnyTextParsesOrIsRefused(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"{{", "}}", "{%", "%}", "{#", "#}", "raw", "endraw", " ", "x", "data",
		".", "[", "]", "|", "default", "(", ")", `"`, `\`, "1", "$", "é",
	})
	rapid.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")
		parsed, err := template.Parse(source)
		if err != nil {
			return
		}
		got, err := parsed.Text(scope("v"))
		if !strings.Contains(source, "{") && got != source {
			t.Fatalf("%q gave %q, %v", source, got, err)
		}
	})
}
