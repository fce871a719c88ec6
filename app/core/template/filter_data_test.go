package template_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"millrace/app/core/file"
	"millrace/app/core/template"
	"millrace/app/core/value"
)

func TestReshapingFilters(t *testing.T) {
	checkRenders(t, map[string]string{
		`[2, "2", 2.0, "a", "A", null, null] | unique`:              `[2,"2","a","A",null]`,
		`[9007199254740993, 9007199254740992] | unique`:             `[9007199254740993,9007199254740992]`,
		`[{a: 1, b: [2]}, {b: [2], a: 1}, {a: 1}] | unique`:         `[{"a":1,"b":[2]},{"a":1}]`,
		`[{u: {id: 1}, n: 1}, {u: {id: 1}, n: 2}] | unique("u.id")`: `[{"u":{"id":1},"n":1}]`,
		`[1, [2, [3, []]], "ab"] | flatten`:                         `[1,2,3,"ab"]`,
		`[1, [2, [3]]] | flatten(1)`:                                `[1,2,[3]]`,
		`[9007199254740992, 9007199254740993] | max`:                `9007199254740993`,
		`["10", "9", 11] | min`:                                     `9`,
		`[{n: 2}, {n: 5, i: 1}, {n: 5}] | max("n")`:                 `{"n":5,"i":1}`,
		`[] | min | default("none")`:                                `none`,
		`{b: 1, a: [2]} | keys`:                                     `["b","a"]`,
		`{b: 1, a: [2]} | values`:                                   `[1,[2]]`,
		`null | keys`:                                               `[]`,
		`{a: {x: 1}, b: 1} | merge({a: {y: 2}}, null, {c: null})`:   `{"a":{"y":2},"b":1,"c":null}`,
		`[{id: 7, n: 1}, {id: 8}, {id: 7, n: 2}] | keyby("id")`:     `{"7":{"id":7,"n":2},"8":{"id":8}}`,
		`[{max: 1}, null] | map("max", 0)`:                          `[1,0]`,
		`[[1, 2], [4, 3]] | map("max")`:                             `[2,4]`,
		`[{max: 1}] | map("max")`:                                   `[1]`,
	})
	checkFails(t, map[string]string{
		`[1, "a"] | max`:            "can't order",
		`[{a: 1}] | min("b")`:       "an element.b doesn't exist",
		`[1] | keys`:                "expected an object",
		`{a: 1} | merge([1])`:       "expected an object",
		`[{a: 1}, {}] | keyby("a")`: "selectattr",
		`[{a: null}] | keyby("a")`:  "is null",
	})
}

func TestUniqueKeepsElementsThatLackTheAttribute(t *testing.T) {
	s := scope(nil)
	got, err := mustParse(t, `{{ [{a: 1}, {a: 2}] | unique("typo") | length }}`).Text(s)
	if got != "2" || err != nil || len(s.Notes) != 1 {
		t.Errorf("got %s, %v, %q", got, err, s.Notes)
	}
}

func TestFormatFilters(t *testing.T) {
	const page = `"<ul><li><a HREF='/a?x=1&amp;y'>Rye\n <b>flour</b></a><li><a>Oats<br>&eacute;<script>x</script></a></ul>"`
	checkRenders(t, map[string]string{
		`"a;b\n007;x" | fromcsv`:                   `[{"a":"007","b":"x"}]`,
		`[{a: "=1", b: -2.5}] | tocsv`:             "a,b\n'=1,-2.5\n",
		`[{a: "=1", b: -2.5}] | tocsv | fromcsv`:   `[{"a":"=1","b":"-2.5"}]`,
		`"<a><b>1</b></a>" | fromxml("b")`:         `{"a":{"b":["1"]}}`,
		`"<a><b>1</b></a>" | fromxml(lists=["b"])`: `{"a":{"b":["1"]}}`,
		`null | fromxml is null`:                   `true`,
		`"<feed/>" | fromfeed`:                     `[]`,
		page + ` | css("ul li > a")`:               `["Rye flour","Oats é"]`,
		page + ` | css("a", "href")`:               `["/a?x=1&y"]`,
		page + ` | css("table")`:                   `[]`,
		`"<script>a  <b</script>" | css("script")`: `["a  <b"]`,
		`"# Rye\n*a* <b>" | markdown`:              "<h1>Rye</h1>\n<p><em>a</em> &lt;b&gt;</p>\n",
		`"<script>x</script>" | markdown`:          "<p>&lt;script&gt;x&lt;/script&gt;</p>\n",
		`"|a|\n|-|\n|1|" | markdown | css("td")`:   `["1"]`,
		`"*a*" | markdown | escape`:                "<p><em>a</em></p>\n",

		`"[a](javascript:x) <javascript:x> [b](/b)" | markdown | css("a", "href")`: `["","","/b"]`,
	})
	checkFails(t, map[string]string{
		`"a,b\n1,2,3" | fromcsv`: "line 2 has 3 cells",
		`{a: 1} | fromxml`:       "it takes text",
		`"a" | tocsv`:            "list of objects",
		`"<p>" | css("p[")`:      "no CSS selector",
		`"<html/>" | fromfeed`:   "no RSS or Atom feed",
	})
}

func TestEncodingFilters(t *testing.T) {
	// The signature is test case 2 of RFC 4231.
	const signed = `"what do ya want for nothing?" | hmac("Jefe"`
	checkRenders(t, map[string]string{
		`"å>?" | base64`:          "w6U+Pw==",
		`"w6U-\nPw" | frombase64`: "å>?",
		`{a: 1} | base64`:         "eyJhIjoxfQ==",
		`"abc" | sha256`:          "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
		signed + `)`:              "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843",
		signed + `, "base64")`:    "W9zBRr9gdU5qBCQmCJV1x1oAPwidJzmDnexYuWTsOEM=",
	})
	checkFails(t, map[string]string{
		`"a$b" | frombase64`:    "not base64",
		`"/w==" | frombase64`:   "file step",
		`"a" | hmac(data.gone)`: "key is empty",
		`"a" | sha256("octal")`: `"hex" or "base64"`,
	})
}

func TestAFileIsNotTakenForItsContent(t *testing.T) {
	scan := file.File{ID: "f", Name: "a.csv", Type: "text/csv", Size: 1, SHA256: strings.Repeat("0", 64)}.Value()
	for _, filter := range []string{"base64", "sha256", "fromcsv"} {
		_, err := mustParse(t, "{{ x | "+filter+" }}").Value(scope(scan))
		if err == nil || !strings.Contains(err.Error(), "extract step") {
			t.Errorf("%s: %v", filter, err)
		}
	}
}

func TestBase64IsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text")
		if got, err := mustParse(t, "{{ x | base64 | frombase64 }}").Value(scope(text)); got != text || err != nil {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestAnEncodedOrSignedSecretIsReported(t *testing.T) {
	for _, source := range []string{`("u:" ~ secret.K) | base64`, `secret.K | sha256`, `"body" | hmac(secret.K)`} {
		var reported []string
		s := &template.Scope{
			Roots:    value.NewObject("secret", value.NewObject("K", "key")),
			OnSecret: func(text string) { reported = append(reported, text) },
		}
		got, err := mustParse(t, "{{ "+source+" }}").Text(s)
		if !slices.Equal(reported, []string{got}) || err != nil {
			t.Errorf("%s gave %s, %v, and reported %q", source, got, err, reported)
		}
	}
}

func TestDataFiltersAreBounded(t *testing.T) {
	const doubled = `{% set a = [] %}{% for i in range(90) %}{% set a = [a, a] %}{% endfor %}`
	for source, x := range map[string]string{
		doubled + `{{ a | flatten }}`:        "",
		doubled + `{{ a | unique }}`:         "",
		doubled + `{{ a | tocsv }}`:          "",
		`{{ x | base64 }}`:                   strings.Repeat("x", 13<<20),
		`{{ x | fromcsv | length }}`:         strings.Repeat("n", 1<<20) + strings.Repeat("\n1", 100),
		`{{ x | css("p * * * * * * div") }}`: strings.Repeat("<div>", 400),
		`{{ x | markdown }}`:                 strings.Repeat("[a](", 50_000),
		`{{ x | markdown | length }}`:        fmt.Sprintf("[a]: /%s\n\n", strings.Repeat("x", 1<<19)) + strings.Repeat("[a] ", 999),
	} {
		_, err := mustParse(t, source).Value(scope(x))
		if !errors.Is(err, template.ErrTooLarge) && !errors.Is(err, template.ErrTooSlow) {
			t.Errorf("%s: %v", source, err)
		}
	}
}

func TestTheCSSFilterTakesALongSelectorOnADeepPage(t *testing.T) {
	page := strings.Repeat("<div class=a>", 25) + strings.Repeat("<ul><li><b><a>x</a></b></li></ul>", 3000)
	got, err := mustParse(t, `{{ x | css("body div.a ul li:first-child b a") | length }}`).Text(scope(page))
	if got != "3000" || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}
