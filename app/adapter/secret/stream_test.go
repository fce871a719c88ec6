package secret_test

import (
	"encoding/base64"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"millrace/app/adapter/secret"
)

func TestAStreamIsMaskedWhereverItIsSplit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key := rapid.SampledFrom([]string{"sk-12345/678", "two words apart", "schlüssel-99", "pin"}).Draw(t, "secret")
		var masker secret.Masker
		masker.Add(key)
		words := []string{key, url.QueryEscape(key), base64.StdEncoding.EncodeToString([]byte(key)), " ", "\n", "水", "word", "."}
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(words)).Draw(t, "text"), " ") + "\n"

		stream := secret.Stream{Masker: &masker}
		shown := ""
		for rest := []rune(text); len(rest) > 0; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "length")
			shown += stream.Next(string(rest[:n]))
			rest = rest[n:]
		}
		if want := masker.Text(text); shown != want {
			t.Fatalf("showed %q, want %q", shown, want)
		}
	})
}
