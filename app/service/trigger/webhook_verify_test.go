package trigger

import (
	"net/http"
	"strings"
	"testing"

	"millrace/app/core/problem"
	"millrace/app/core/workflow"
)

// prove takes a request through a verifier, and then through the reading of its body.
func prove(t *testing.T, verify verifier, r Request, hook *workflow.Webhook, secret string) ([]byte, error) {
	t.Helper()
	signed, err := verify(r, hook, secret)
	if err != nil {
		return nil, err
	}
	return (&spool{limit: maxSpooled}).readProven(t.Context(), r, signed)
}

func TestVerifiers(t *testing.T) {
	// This is test case 2 of RFC 4231.
	const (
		secret = "Jefe"
		body   = "what do ya want for nothing?"
		digits = "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"
	)
	tests := []struct {
		name          string
		verify        verifier
		header, value string
		// refusal is a part of the message, or empty if the request is accepted.
		refusal   string
		readsBody bool
	}{
		{"signed", verifySignature, signatureHeader, "sha256=" + digits, "", true},
		{"signed in capitals", verifySignature, signatureHeader, "sha256=" + strings.ToUpper(digits), "", true},
		{"a wrong signature", verifySignature, signatureHeader, "sha256=00" + digits[2:], "doesn't match", true},
		{"half a signature", verifySignature, signatureHeader, "sha256=" + digits[:32], "doesn't match", true},
		{"an empty signature", verifySignature, signatureHeader, "sha256=", "doesn't match", true},
		{"no prefix", verifySignature, signatureHeader, digits, "not signed", false},
		{"not hex", verifySignature, signatureHeader, "sha256=xyz", "not signed", false},
		{"a token for a signature", verifySignature, "Authorization", "Bearer " + secret, "not signed", false},

		{"a bearer token", verifyToken, "Authorization", "bearer  " + secret, "", true},
		{"GitLab's token", verifyToken, "X-Gitlab-Token", secret, "", true},
		{"another scheme", verifyToken, "Authorization", "Basic " + secret, "missing or wrong", false},
		{"a wrong token", verifyToken, "X-Gitlab-Token", secret + "x", "missing or wrong", false},
		{"a signature for a token", verifyToken, signatureHeader, "sha256=" + digits, "missing or wrong", false},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			reader := strings.NewReader(body)
			request := Request{Header: http.Header{}, Body: reader}
			request.Header.Set(test.header, test.value)

			got, err := prove(t, test.verify, request, nil, secret)
			if test.refusal == "" && (err != nil || string(got) != body) {
				t.Errorf("got %q, %v; want the body", got, err)
			}
			if test.refusal != "" && (!problem.Is(err, problem.Unauthorized) || !strings.Contains(err.Error(), test.refusal)) {
				t.Errorf("got %v, want a refusal with %q", err, test.refusal)
			}
			if wasRead := reader.Len() == 0; wasRead != test.readsBody {
				t.Errorf("the body was read: %t, want %t", wasRead, test.readsBody)
			}
		})
	}
}
