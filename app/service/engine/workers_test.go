package engine

import (
	"strings"
	"testing"
)

func TestWorkersAreReadAsPeopleWriteThem(t *testing.T) {
	var w Workers
	if err := w.UnmarshalText([]byte(" Request = 20, command=3,")); err != nil {
		t.Fatal(err)
	}
	if got, want := w.withDefaults(), (Workers{Quick: 500, Request: 20, Agent: 2000, Command: 3}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	for text, want := range map[string]string{
		"http=5":       "no kind of worker",
		"50":           "no kind of worker",
		"request":      "needs a number from 1 to 8000",
		"request=0":    "needs a number from 1 to 8000",
		"request=8001": "needs a number from 1 to 8000",
	} {
		if err := w.UnmarshalText([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
