package secret_test

import (
	"encoding/base64"
	"html"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"millrace/app/adapter/secret"
	"millrace/app/core/value"
)

func TestNoSpellingOfASecretSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		plain := rapid.StringMatching(`[A-Z0-9/+= "é&<\\]{8,40}`).Draw(t, "secret")
		before := rapid.StringMatching(`[a-z:]{0,7}`).Draw(t, "before")
		after := rapid.StringMatching(`[a-z]{0,4}`).Draw(t, "after")
		text := before + plain + after
		var masker secret.Masker
		masker.Add(plain)

		inJSON := string(value.Encode(text))
		spellings := []string{
			text,
			inJSON,
			string(value.Encode(inJSON)),
			strings.NewReplacer("+", `\u002B`, "é", `\u00e9`, "/", `\/`, `"`, `\u0022`).Replace(text),
			html.EscapeString(text),
			url.QueryEscape(text),
			url.PathEscape(text),
			url.PathEscape(url.PathEscape(text)),
			(&url.URL{Path: text}).EscapedPath(),
			base64.StdEncoding.EncodeToString([]byte(text)),
			base64.RawURLEncoding.EncodeToString([]byte(text)),
		}
		for _, spelling := range spellings {
			// What is left of base64 may hold the few bits that the secret shares with its neighbours.
			if masked := masker.Text(spelling); !strings.Contains(masked, secret.Mask) || len(masked) > len(secret.Mask)+24 {
				t.Fatalf("%q became %q", spelling, masked)
			}
		}
	})
}

func TestShortSecretsAreMaskedAsWholeWords(t *testing.T) {
	var masker secret.Masker
	masker.Add("cat")
	masker.Add("12345678")
	given, _ := value.JSON(`{"cat": ["concatenate cat,cat écat", 12345678, 7]}`).Value()
	if got := value.Encode(masker.Value(given)); got != `{"[secret]":["concatenate [secret],[secret] écat","[secret]",7]}` {
		t.Errorf("got %s", got)
	}
}

func TestTheLongestSecretIsMasked(t *testing.T) {
	var masker secret.Masker
	plain := "key" + strings.Repeat("<", 64<<10-3)
	masker.Add(plain)
	if got := masker.Text(html.EscapeString(plain)); got != secret.Mask {
		t.Errorf("got %.50s", got)
	}
}

func TestASecretThatHoldsAnotherIsMaskedWhole(t *testing.T) {
	var masker secret.Masker
	masker.Add("heron-4410")
	masker.Add("heron-4410&egret")
	for _, spelling := range []string{"heron-4410&egret", "heron-4410&amp;egret", "heron-4410%26egret"} {
		if got := masker.Text(spelling); got != secret.Mask {
			t.Errorf("%s became %s", spelling, got)
		}
	}
}

func TestAMessageMasksASecretThatWasCutShort(t *testing.T) {
	var masker secret.Masker
	masker.Add("heron-4410-egret")
	tests := map[string]string{
		`got "heron-44…" twice: heron…`: `got "[secret]…" twice: [secret]…`,
		"her… is too short to tell":     "her… is too short to tell",
		"heron-44 was not cut":          "heron-44 was not cut",
	}
	for message, want := range tests {
		if got := masker.Message(message); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestIsDistinctive(t *testing.T) {
	for text, want := range map[string]bool{"yes": false, "true": true, "24000": false, "240000": true} {
		if got := secret.IsDistinctive(text); got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
}
