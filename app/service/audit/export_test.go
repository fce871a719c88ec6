package audit

import (
	"strings"
	"testing"
	"time"

	"millrace/app/core/paging"
)

func TestEscapeCell(t *testing.T) {
	for text, want := range map[string]string{
		"":            "",
		"payout":      "payout",
		"Überweisung": "Überweisung",
		"=1+1":        "'=1+1",
		"007":         "'007",
		"a; =1+1":     "a; '=1+1",
		"a\t-1":       "a\t'-1",
		"a-b; c":      "a-b; c",
	} {
		if got := escapeCell(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestWriteCSVWritesEachPageOnce(t *testing.T) {
	at := time.Date(2030, 1, 31, 9, 0, 0, 0, time.UTC)
	first := paging.Page[Line]{Items: []Line{{At: at, Actor: "ann", Action: "run.cancel"}}, Next: "second"}
	readPage := func(cursor string) (paging.Page[Line], error) {
		return paging.Page[Line]{Items: []Line{{At: at, Actor: "bob", Detail: cursor}}}, nil
	}
	var got strings.Builder
	if err := writeCSV(&got, first, readPage); err != nil {
		t.Fatal(err)
	}
	const want = "\uFEFFtime,actor,address,action,subject,detail\n" +
		"2030-01-31T09:00:00Z,ann,,run.cancel,,\n" +
		"2030-01-31T09:00:00Z,bob,,,,second\n"
	if got.String() != want {
		t.Errorf("got %q", got.String())
	}
}
