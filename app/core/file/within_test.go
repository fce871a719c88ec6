package file_test

import (
	"slices"
	"strings"
	"testing"

	"millrace/app/core/file"
	"millrace/app/core/value"
)

func named(name string) file.File {
	return file.File{ID: file.IDPrefix + strings.Repeat("A", 26), Name: name, Type: "text/plain", Size: 1, SHA256: "00"}
}

func TestWithinFindsEachFileOnceAtAnyDepth(t *testing.T) {
	a, b := named("a.txt"), named("b.txt")
	v := value.NewObject("x", a.Value(), "y", []any{true, value.NewObject("z", []any{b.Value(), a.Value()})})
	if got := file.Within(v); !slices.Equal(got, []file.File{a, b}) {
		t.Errorf("got %v", got)
	}
}

func FuzzNamedIn(f *testing.F) {
	f.Add("a.pdf")
	f.Add(`{a} "b".pdf`)
	f.Fuzz(func(t *testing.T, name string) {
		want := named(file.CleanName(file.CleanName(name)))
		const rest = `, not {"file": "mlf_A"}`
		text, files := file.NamedIn("See " + string(value.Encode(want.Value())) + rest)
		if text != "See "+want.Name+rest || !slices.Equal(files, []file.File{want}) {
			t.Errorf("got %q and %v", text, files)
		}
	})
}
