package template_test

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"millrace/app/core/problem"
	"millrace/app/core/template"
	"millrace/app/core/value"
)

func TestURL(t *testing.T) {
	for _, c := range []struct{ source, x, want string }{
		{"{{ x }}", "https://a.test/p?q=1&r=%20", "https://a.test/p?q=1&r=%20"},
		{"{{ x }}/u/{{ data.id }}", "https://a.test", "https://a.test/u/8202522731445525542"},
		{"https://a.test/f/{{ x }}", "dir/é ?#.txt", "https://a.test/f/dir/%C3%A9%20%3F%23.txt"},
		{"https://a.test/f/{{ x }}", "%2e%2e", "https://a.test/f/%252e%252e"},
		{"https://a.test{{ x }}", "/users/1", "https://a.test/users/1"},
		{"/s?q={{ x }}", "a&admin=1#/..", "/s?q=a%26admin%3D1%23%2F.."},
		{"/s?q={{ x }}", "", "/s?q="},
		{"/s/{{ x | urlencode }}?{{ {'q': x} | urlencode }}{% if x %}&on{% endif %}", "a/b c", "/s/a%2Fb%20c?q=a%2Fb%20c&on"},
		{"/v{{ x }}/a", "", "/v/a"},
	} {
		if got, err := mustParse(t, c.source).URL(scope(c.x)); got != c.want || err != nil {
			t.Errorf("%s with %q gave %s, %v; want %s", c.source, c.x, got, err, c.want)
		}
	}
	for _, c := range []struct{ source, x string }{
		{"https://a.test{{ x }}", ".b.test"},
		{"https://a.test{{ x }}", "@b.test"},
		{"https://{{ x }}/p", "b.test"},
		{"https://a.test:{{ x }}", "81"},
		{"/u/{{ x }}", ""},
		{"/u/{{ x }}/orders", ""},
		{"/u/{{ x }}", "../admin"},
		{"/u/{{ x }}", "a//b"},
		{"/u/.{{ x }}", "."},
		{"/u/{{ x }}{{ x }}", "."},
		{"/{{ x }}", "/b.test"},
	} {
		if got, err := mustParse(t, c.source).URL(scope(c.x)); err == nil {
			t.Errorf("%s with %q gave %s", c.source, c.x, got)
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
		if climbs {
			return
		}
		u, err := url.Parse(rendered)
		if err != nil {
			t.Fatal(err)
		}
		if u.Host != "a.test" || u.Path != "/base/"+x+"/end" || len(u.Query()) != 2 || u.Query().Get("q") != x {
			t.Fatalf("%q became %s", x, rendered)
		}
	})
}

func TestAValueStaysDataInJSONWrittenAsText(t *testing.T) {
	body := mustParse(t, `{"say": "\"{{ x }}\" {% raw %}{{y}}{% endraw %}", "bare": {{ x }}, `+
		`"n": "{{ data.gone | default(7) }}", "s": [{% for i in [1] %}{{ x | dump }}{% endfor %}]}`)
	rapid.Check(t, func(t *rapid.T) {
		x := awkward.Draw(t, "x")
		got, _, err := body.JSON(scope(x))
		want := value.NewObject("say", `"`+x+`" {{y}}`, "bare", x, "n", value.Int(7), "s", []any{x})
		if err != nil || value.Encode(got) != value.Encode(want) {
			t.Fatalf("got %s, %v", value.Encode(got), err)
		}
	})
}

func TestTextThatIsNotJSON(t *testing.T) {
	for _, text := range []string{"[alert] {{ x }}", "{{ x }}", `"{{ x }}"`, `{{ x }} {"a"`, `{"no": "placeholder"`} {
		parsed := mustParse(t, text)
		if _, isJSON, err := parsed.JSON(scope("v")); isJSON || err != nil || parsed.CheckJSON() != nil {
			t.Errorf("%s: %v, %v", text, isJSON, err)
		}
	}
	broken := mustParse(t, `{"a": "{{ x }}",}`)
	if _, _, err := broken.JSON(scope("v")); err == nil || broken.CheckJSON() == nil {
		t.Error("broken JSON with a placeholder was accepted")
	}
}

func TestAKeyCannotReplaceAnother(t *testing.T) {
	tree := template.Compile(value.NewObject("admin", false, "{{ x }}", true), nil, &problem.List{})
	if got, err := tree.Value(scope("admin")); err == nil {
		t.Errorf("got %s", value.Encode(got))
	}
}
