package template_test

import (
	"errors"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"millrace/app/problem"
	"millrace/app/template"
	"millrace/app/value"
)

func scope(x any) *template.Scope {
	data, _ := value.JSON(`{"id": 8202522731445525542, "rows": [{"unit-price": 1.50}], "blank": "", "none": null, "a b": true}`).Object()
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
		`docker inspect {{.Id}} now`: `{% raw %}{{.Id}}{% endraw %}`,
		`{{ data.id `:                `expected "}}"`,
		`{{ data. }}`:                "a name after the dot",
		`{{ x | defualt(1) }}`:       `did you mean "default"?`,
		`{{ x | default }}`:          "default(value)",
		`{% if x %}`:                 "the only tag is raw",
		`{% raw %}`:                  "endraw",
		`{{ x` + strings.Repeat("|default(x", 500): "limit of 100",
	} {
		if _, err := template.Parse(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", source, err, want)
		}
	}
}

func TestMissingPaths(t *testing.T) {
	typo := mustParse(t, "{{ data.rws.0 }}")
	lenient, strict, optional := scope(nil), scope(nil), scope(nil)
	strict.Strict, optional.Strict = true, true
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

func TestRenderingIsBounded(t *testing.T) {
	big := scope(strings.Repeat("x", 1<<20))
	if _, err := mustParse(t, strings.Repeat("{{ x }}", 17)).Value(big); !errors.Is(err, template.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestURL(t *testing.T) {
	for _, c := range []struct{ source, x, want string }{
		{"{{ x }}", "https://a.test/p?q=1&r=%20", "https://a.test/p?q=1&r=%20"},
		{"{{ x }}/u/{{ data.id }}", "https://a.test", "https://a.test/u/8202522731445525542"},
		{"https://a.test/f/{{ x }}", "dir/é ?#.txt", "https://a.test/f/dir/%C3%A9%20%3F%23.txt"},
		{"https://a.test/f/{{ x }}", "%2e%2e", "https://a.test/f/%252e%252e"},
		{"https://a.test{{ x }}", "/users/1", "https://a.test/users/1"},
		{"/s?q={{ x }}", "a&admin=1#/..", "/s?q=a%26admin%3D1%23%2F.."},
		{"/s?q={{ x }}", "", "/s?q="},
		{"/v{{ x }}/a", "", "/v/a"},
	} {
		if got, err := mustParse(t, c.source).URL(scope(c.x)); got != c.want || err != nil {
			t.Errorf("%s with %q gave %s, %v; want %s", c.source, c.x, got, err, c.want)
		}
	}
	for _, c := range [][2]string{
		{"https://a.test{{ x }}", ".b.test"}, {"https://a.test{{ x }}", "@b.test"}, {"https://{{ x }}/p", "b.test"}, {"https://a.test:{{ x }}", "81"},
		{"/u/{{ x }}", ""}, {"/u/{{ x }}/orders", ""}, {"/u/{{ x }}", "../admin"}, {"/u/{{ x }}", "a//b"}, {"/u/.{{ x }}", "."}, {"/u/{{ x }}{{ x }}", "."},
		{"/{{ x }}", "/b.test"},
	} {
		if got, err := mustParse(t, c[0]).URL(scope(c[1])); err == nil {
			t.Errorf("%s with %q gave %s", c[0], c[1], got)
		}
	}
}

var awkward = rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune(`./\?#&=@:%"{}, a`+"\n\x00"))))

func TestAValueStaysDataInAURL(t *testing.T) {
	address := mustParse(t, "https://a.test/base/{{ x }}/end?q={{ x }}&z=1")
	rapid.Check(t, func(t *rapid.T) {
		x := awkward.Draw(t, "x")
		rendered, err := address.URL(scope(x))
		climbs := slices.ContainsFunc(strings.Split(x, "/"), func(s string) bool { return s == "" || s == "." || s == ".." })
		if (err != nil) != climbs {
			t.Fatalf("%q: %v", x, err)
		}
		if u, _ := url.Parse(rendered); !climbs && (u.Host != "a.test" || u.Path != "/base/"+x+"/end" || len(u.Query()) != 2 || u.Query().Get("q") != x) {
			t.Fatalf("%q became %s", x, rendered)
		}
	})
}

func TestAValueStaysDataInJSONWrittenAsText(t *testing.T) {
	body, err := template.ParseJSON(`{"say": "\"{{ x }}\" {% raw %}{{y}}{% endraw %}", "bare": {{ x }}, "n": "{{ data.gone | default(7) }}", "s": "{{ data.gone | default("}") }}"}`)
	var problems problem.List
	tree := template.Compile(body, nil, &problems)
	if err != nil || problems.Failed() {
		t.Fatal(err, problems.All())
	}
	rapid.Check(t, func(t *rapid.T) {
		x := awkward.Draw(t, "x")
		got, err := tree.Value(scope(x))
		if want := value.NewObject("say", `"`+x+`" {{y}}`, "bare", x, "n", value.Int(7), "s", "}"); err != nil || value.Encode(got) != value.Encode(want) {
			t.Fatalf("got %s, %v", value.Encode(got), err)
		}
	})
}

func TestTextThatIsNotJSON(t *testing.T) {
	for _, text := range []string{"[alert] {{ x }}", "{{ x }}", `"{{ x }}"`, `{"no": "placeholder"`} {
		if got, err := template.ParseJSON(text); got != text || err != nil {
			t.Errorf("%s became %v, %v", text, got, err)
		}
	}
	if _, err := template.ParseJSON(`{"a": "{{ x }}",}`); err == nil {
		t.Error("broken JSON with a placeholder was accepted")
	}
}

func TestAKeyCannotReplaceAnother(t *testing.T) {
	tree := template.Compile(value.NewObject("admin", false, "{{ x }}", true), nil, &problem.List{})
	if got, err := tree.Value(scope("admin")); err == nil {
		t.Errorf("got %s", value.Encode(got))
	}
}

func TestAnyTextParsesOrIsRefused(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"{{", "}}", "{%", "%}", "{#", "#}", "raw", "endraw", " ", "x", "data", ".", "[", "]", "|", "default", "(", ")", `"`, `\`, "1", "$", "é"})
	rapid.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")
		parsed, err := template.Parse(source)
		if err != nil {
			return
		}
		got, err := parsed.Text(scope("v"))
		if err != nil || !strings.Contains(source, "{") && got != source {
			t.Fatalf("%q gave %q, %v", source, got, err)
		}
	})
}
