package apptest

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"
)

// Patience is how long a test waits for what should happen. It is a limit, never a pause.
const Patience = 60 * time.Second

// Until polls a condition until it holds. It is for what sends no signal, such as a row in another process's table.
func Until(t *testing.T, what string, holds func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	defer cancel()
	for !holds() {
		select {
		case <-ctx.Done():
			t.Fatalf("timed out waiting for %s", what)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// NoError stops the test if err is not nil.
func NoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal fails the test unless got is want.
func Equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %.1000v, want %.1000v", fmt.Sprint(got), fmt.Sprint(want))
	}
}

// NotEqual fails the test if the two values are the same.
func NotEqual[T comparable](t *testing.T, got, other T) {
	t.Helper()
	if got == other {
		t.Errorf("got %.1000v, want something else", fmt.Sprint(got))
	}
}

// Contains fails the test unless text has each of the words.
func Contains(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is not in: %.1500s", word, text)
		}
	}
}

// NotContains fails the test if text has any of the words.
func NotContains(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if strings.Contains(text, word) {
			t.Errorf("%q should not be in: %.1500s", word, text)
		}
	}
}
