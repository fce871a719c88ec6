package secret_test

import (
	"os"
	"path/filepath"
	"testing"

	"millrace/app/adapter/secret"
)

// keyFromFile reads the key in a file, after creating that unless it exists.
func keyFromFile(t *testing.T, path string) *secret.Key {
	t.Helper()
	if err := secret.CreateKeyFile(path); err != nil {
		t.Fatal(err)
	}
	key, err := secret.ReadKey(path)
	if err != nil {
		t.Fatal(err)
	}
	return key
}

func TestASecretOpensOnlyWithItsKeyAndOwner(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "key")
	sealed := keyFromFile(t, path).Seal("hello", []byte("a"))

	sameKey := keyFromFile(t, path)
	if plain, err := sameKey.Open(sealed, []byte("a")); plain != "hello" || err != nil {
		t.Errorf("got %q, %v", plain, err)
	}
	if _, err := sameKey.Open(sealed, []byte("b")); err == nil {
		t.Error("it opened for another owner")
	}
	if _, err := keyFromFile(t, path+"2").Open(sealed, []byte("a")); err == nil {
		t.Error("it opened with another key")
	}

	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	if info.Mode().Perm() != 0o600 {
		t.Errorf("the key's file has the mode %v", info.Mode())
	}
}
