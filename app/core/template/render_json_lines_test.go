package template

import (
	"testing"
	"unicode/utf8"

	"millrace/app/core/value"
)

func FuzzAValueStaysInItsJSONLine(f *testing.F) {
	f.Add("a\"}\n{\"b\": \uE0000\uE001")
	parsed, err := Parse("{\"a\": \"is {{ x }}\"}\r\n\n{{ x }}")
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, x string) {
		if !utf8.ValidString(x) {
			t.Skip()
		}
		got, err := parsed.JSONLines(&Scope{Roots: value.NewObject("x", x)})
		if want := []any{value.NewObject("a", "is "+x), x}; err != nil || value.Encode(got) != value.Encode(want) {
			t.Errorf("got %s, %v", value.Encode(got), err)
		}
	})
}
