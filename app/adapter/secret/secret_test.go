package secret_test

import (
	"encoding/base64"
	"html"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"millrace/app/adapter/secret"
	"millrace/app/core/value"
)

func TestASecretOpensOnlyWithItsKeyAndOwner(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "key")
	read := func() *secret.Key {
		if err := secret.CreateKeyFile(path); err != nil {
			t.Fatal(err)
		}
		key, err := secret.ReadKey(path)
		if err != nil {
			t.Fatal(err)
		}
		return key
	}
	sealed := read().Seal("hello", []byte("a"))
	if plain, err := read().Open(sealed, []byte("a")); plain != "hello" || err != nil {
		t.Errorf("got %q, %v", plain, err)
	}
	other, _ := secret.NewKey(secret.Random())
	_, wrongKey := other.Open(sealed, []byte("a"))
	_, wrongOwner := read().Open(sealed, []byte("b"))
	if info, _ := os.Stat(path); wrongKey == nil || wrongOwner == nil || info.Mode().Perm() != 0o600 {
		t.Errorf("wrong key: %v; wrong owner: %v; mode %v", wrongKey, wrongOwner, info.Mode())
	}
}

func TestNoSpellingOfASecretSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		plain := rapid.StringMatching(`[A-Z0-9/+= "é&<\\]{8,40}`).Draw(t, "secret")
		text := rapid.StringMatching(`[a-z:]{0,7}`).Draw(t, "before") + plain + rapid.StringMatching(`[a-z]{0,4}`).Draw(t, "after")
		var masker secret.Masker
		masker.Add(plain)
		for _, spelling := range []string{
			text, url.QueryEscape(text), url.PathEscape(text), string(value.Encode(text)), strings.NewReplacer("+", `\u002B`, "é", `\u00e9`, "/", `\/`, `"`, `\u0022`).Replace(text),
			string(value.Encode(string(value.Encode(text)))), html.EscapeString(text), (&url.URL{Path: text}).EscapedPath(), url.PathEscape(url.PathEscape(text)),
			base64.StdEncoding.EncodeToString([]byte(text)), base64.RawURLEncoding.EncodeToString([]byte(text)),
		} {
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
