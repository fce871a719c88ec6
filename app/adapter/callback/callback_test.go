package callback

import (
	"errors"
	"path"
	"strings"
	"testing"

	"github.com/google/uuid"

	"millrace/app/adapter/secret"
)

func addressesWithKey(t *testing.T, letter string) Addresses {
	t.Helper()
	key, err := secret.NewKey(strings.Repeat(letter, 32))
	if err != nil {
		t.Fatal(err)
	}
	return Addresses{Key: key, URL: "https://flows.example.com"}
}

func TestOnlyAnUnchangedTokenOfThisInstallationNamesAWait(t *testing.T) {
	ours := addressesWithKey(t, "a")
	wait := Wait{Origin: uuid.UUID{1}, Step: "paid"}
	token := path.Base(ours.Of(wait))
	if got, err := ours.Parse(token); got != wait || err != nil {
		t.Fatalf("got %v, %v", got, err)
	}

	refused := []string{"", token[:len(token)-4], token + "AAAA", path.Base(addressesWithKey(t, "b").Of(wait))}
	for i := range token {
		if token[i] != 'B' {
			refused = append(refused, token[:i]+"B"+token[i+1:])
		}
	}
	for _, other := range refused {
		if _, err := ours.Parse(other); !errors.Is(err, ErrUnknown) {
			t.Errorf("%q: got %v", other, err)
		}
	}
}

func TestABodyOpensOnlyForItsOwnWait(t *testing.T) {
	addresses := addressesWithKey(t, "a")
	sealed := addresses.Seal(Wait{Step: "paid"}, `{"ok":true}`)
	if body, err := addresses.Open(Wait{Step: "paid"}, sealed); body != `{"ok":true}` || err != nil {
		t.Errorf("got %s, %v", body, err)
	}
	if _, err := addresses.Open(Wait{Step: "shipped"}, sealed); err == nil {
		t.Error("another step could open it")
	}
}
