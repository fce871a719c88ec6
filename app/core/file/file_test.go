package file

import (
	"slices"
	"strings"
	"testing"

	"millrace/app/core/value"
)

const someID = IDPrefix + "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

func TestOnlyAnObjectWithExactlyAFilesMembersIsOne(t *testing.T) {
	want := File{ID: someID, Name: "a.pdf", Type: "application/pdf", Size: 3, SHA256: "ab"}
	if got, ok := From(want.Value()); !ok || got != want {
		t.Errorf("got %v", got)
	}
	longer := want.Value()
	longer.Set("note", "x")
	for _, v := range []any{nil, someID, want.Value().Without("size"), longer, value.NewObject("file", "a.pdf")} {
		if _, ok := From(v); ok {
			t.Errorf("%s was taken for a file", value.Encode(v))
		}
	}
}

func TestIDsAreFoundInAnyText(t *testing.T) {
	if got := IDsIn(`{"a":"` + someID + `","b":["` + someID + `","mlf_short"]}`); !slices.Equal(got, []string{someID}) {
		t.Errorf("got %v", got)
	}
}

func TestNamesAndTypesAreCleaned(t *testing.T) {
	for given, want := range map[string]string{
		"Mühle 1.pdf":                     "Mühle 1.pdf",
		"../../etc/passwd":                "passwd",
		`C:\Scans\a.png`:                  "a.png",
		"a\r\nb\u202e.txt":                "ab.txt",
		"..":                              "file",
		"":                                "file",
		strings.Repeat("x", 300) + ".csv": strings.Repeat("x", 196) + ".csv",
	} {
		if got := CleanName(given); got != want {
			t.Errorf("%q became %q", given, got)
		}
	}
	for given, want := range map[string]string{
		"Application/PDF":                    "application/pdf",
		`text/csv; header=yes; charset="L1"`: "text/csv; charset=l1",
		"image/png; q=1":                     "image/png",
		"text/html\r\nSet-Cookie: a=b":       UnknownType,
		"":                                   UnknownType,
	} {
		if got := CleanType(given); got != want {
			t.Errorf("%q became %q", given, got)
		}
	}
}
