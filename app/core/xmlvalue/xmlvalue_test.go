package xmlvalue_test

import (
	"html"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"millrace/app/core/value"
	"millrace/app/core/xmlvalue"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]value.JSON{
		"<a>\n <b>007</b>\n <c/>\n</a>":                              `{"a":{"b":"007","c":""}}`,
		`<a><b>1</b><c/><b>2</b><b>3</b></a>`:                        `{"a":{"b":["1","2","3"],"c":""}}`,
		`<a><row>1</row><x:row>2</x:row></a>`:                        `{"a":{"row":["1"],"x:row":["2"]}}`,
		`<a id="1">Rye<b/> flour</a>`:                                `{"a":{"@id":"1","b":"","#text":"Rye flour"}}`,
		`<a>1 <![CDATA[<b> &amp;]]><!-- no --> &#229;&eacute;</a>`:   `{"a":"1 <b> &amp; åé"}`,
		`<s:a xmlns:s="urn:s" s:n="1"><s:b>x</s:b><b>y</b></s:a>`:    `{"s:a":{"@xmlns:s":"urn:s","@s:n":"1","s:b":"x","b":"y"}}`,
		"\uFEFF\n<?xml version='1.1' encoding='UTF-16'?><a>Å</a>":    `{"a":"Å"}`,
		`<?xml version="1.0" encoding="ISO-8859-1"?><a>Å</a>`:        `{"a":"Å"}`,
		`<!DOCTYPE a SYSTEM "a.dtd"><?style x?><a>1</a><!-- end -->`: `{"a":"1"}`,
	} {
		v, err := xmlvalue.Parse(text, []string{"row"})
		if got := value.Encode(v); got != want || err != nil {
			t.Errorf("%s\n got %s, %v\nwant %s", text, got, err, want)
		}
	}
}

func TestBadXMLNamesItsFault(t *testing.T) {
	for text, want := range map[string]string{
		`<!DOCTYPE a [<!ENTITY x "y"><!ENTITY z "&x;&x;">]><a>&z;</a>`: "declares entities",
		`<!DOCTYPE a [<!ENTITY x SYSTEM "other.xml">]><a>&x;</a>`:      "declares entities",
		strings.Repeat("<a>", 100_000):                                 "nested too deeply",
		strings.Repeat("<row>", 60) + strings.Repeat("</row>", 60):     "nested too deeply",

		"<?xml version='1.0'?>\n<a>\n<b></a>": "line 3: <b> is closed by </a>",
		"<a>&x;</a>":                          "entity &x;",
		"<a><b>1</b>":                         "before <a> is closed",
		"<a/><b/>":                            "second root",
		"<a/></b>":                            "closes nothing",
		`{"a": 1}`:                            "outside the root",
		"":                                    "no element",
	} {
		if _, err := xmlvalue.Parse(text, []string{"row"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: %v", text, err)
		}
	}
}

func TestEscapedTextIsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.TrimSpace(rapid.StringMatching(`[a<>&;#"'é\] ]{1,12}`).Draw(t, "text")) + "."
		escaped := html.EscapeString(text)
		got, err := xmlvalue.Parse(`<a b="`+escaped+`">`+escaped+`</a>`, nil)
		if err != nil || !value.Identical(got, value.NewObject("a", value.NewObject("@b", text, "#text", text))) {
			t.Fatalf("got %s, %v", value.Encode(got), err)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(`<?xml version="1.0"?><a x:b="1">t<c/><c><![CDATA[&]]></c></a>`)
	f.Fuzz(func(t *testing.T, text string) {
		if v, err := xmlvalue.Parse(text, []string{"c"}); err == nil && v.(*value.Object).Len() != 1 {
			t.Fatalf("got %s", value.Encode(v))
		}
	})
}
