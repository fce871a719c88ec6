package secret_test

import (
	"testing"

	"millrace/app/adapter/secret"
)

func TestThePartsOfASecretAreMaskedByThemselves(t *testing.T) {
	const part = "80417729650318"
	for _, whole := range []string{
		`{"accounts": [{"password": "` + part + `"}]}`,
		`{"pin": ` + part + `}`,
		`{"inner": "{\"key\": \"` + part + `\"}"}`,
		`{"url": "postgres://app:` + part + `@db.example.com/shop"}`,
		"HOST=db\nexport PASS=\"" + part + "\"\n",
	} {
		var masker secret.Masker
		masker.Add(whole)
		if got := masker.Text("app got " + part + " from db"); got != "app got [secret] from db" {
			t.Errorf("%s: %s", whole, got)
		}
	}
}
