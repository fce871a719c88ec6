package trigger

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"millrace/app/core/problem"
	"millrace/app/core/workflow"
)

const signatureHeader = "X-Hub-Signature-256"

// verifier is one way in which a sender proves that it knows a webhook's secret. It returns the request's body, and
// reads that only if the proof is good or can't be checked without it.
type verifier func(r Request, secret string) (body []byte, err error)

func verifierFor(hook *workflow.Webhook) verifier {
	if hook.ByToken {
		return verifyToken
	}
	return verifySignature
}

// verifySignature accepts a body that is signed with the secret, in the way that GitHub signs.
func verifySignature(r Request, secret string) ([]byte, error) {
	digits, hasPrefix := strings.CutPrefix(r.Header.Get(signatureHeader), "sha256=")
	signature, err := hex.DecodeString(digits)
	if !hasPrefix || err != nil {
		return nil, problem.New(problem.Unauthorized,
			"The request is not signed. Send %s: sha256=<the body's HMAC-SHA256, in hex>. "+
				"For a sender that can't sign, set triggers.webhook.auth to token.", signatureHeader)
	}
	body, err := r.readBody()
	if err != nil {
		return nil, err
	}
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	if !hmac.Equal(signature, mac.Sum(nil)) {
		return nil, problem.New(problem.Unauthorized,
			"The signature doesn't match. Sign the exact bytes of the body with the workflow's current secret.")
	}
	return body, nil
}

// verifyToken accepts a request that carries the secret itself, as a bearer token or in GitLab's header.
func verifyToken(r Request, secret string) ([]byte, error) {
	isSecret := func(token string) bool { return hmac.Equal([]byte(strings.TrimSpace(token)), []byte(secret)) }
	scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	hasBearer := strings.EqualFold(scheme, "Bearer") && isSecret(bearer)
	if !hasBearer && !isSecret(r.Header.Get("X-Gitlab-Token")) {
		return nil, problem.New(problem.Unauthorized,
			"The token is missing or wrong. "+
				"Send the workflow's current secret as Authorization: Bearer, or as X-Gitlab-Token.")
	}
	return r.readBody()
}
