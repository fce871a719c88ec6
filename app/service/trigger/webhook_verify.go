package trigger

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha1" //nolint:gosec // Some senders sign with it, and as an HMAC it is not broken.
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"millrace/app/core/problem"
	"millrace/app/core/workflow"
)

// The headers in which senders prove themselves.
const (
	signatureHeader = "X-Hub-Signature-256"
	gitLabHeader    = "X-Gitlab-Token"
	telegramHeader  = "X-Telegram-Bot-Api-Secret-Token"
	stripeHeader    = "Stripe-Signature"
	slackHeader     = "X-Slack-Signature"
	shopifyHeader   = "X-Shopify-Hmac-Sha256"
)

// maxClockGap is how far a signed time may be from ours, in either direction.
const maxClockGap = 5 * time.Minute

// verifier is one way in which a sender proves that it knows a webhook's secret. It refuses what it can without the
// body. It returns the signature that the body must then match, or nil if the request has proved itself already.
type verifier func(r Request, hook *workflow.Webhook, secret string) (*signature, error)

// signature is a sender's claim about a body. The body is written to it, and then it is checked.
type signature struct {
	hash.Hash
	// claimed lists the signatures that were sent. One of them has to be right.
	claimed [][]byte
}

// newSignature returns the HMAC-SHA256 of a preamble and then the body.
func newSignature(key []byte, preamble string, claimed ...[]byte) *signature {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(preamble))
	return &signature{Hash: mac, claimed: claimed}
}

// check takes what was signed, as a refusal calls it.
func (s *signature) check(subject string) error {
	sum := s.Sum(nil)
	if slices.ContainsFunc(s.claimed, func(claim []byte) bool { return hmac.Equal(claim, sum) }) {
		return nil
	}
	return problem.New(problem.Unauthorized,
		"The signature doesn't match. Sign the exact bytes of the %s with the workflow's current secret. "+
			"If the sender has issued a secret of its own, enter that on the Webhook tab.", subject)
}

// notSigned takes a description of what should have been sent.
func notSigned(wanted string) error {
	return problem.New(problem.Unauthorized,
		"The request is not signed. Send %s. For another kind of sender, set triggers.webhook.auth.", wanted)
}

// checkSignedTime refuses a time, in Unix seconds, that is too far from now.
func checkSignedTime(seconds string) error {
	at, err := strconv.ParseUint(seconds, 10, 40)
	if err != nil {
		return problem.New(problem.Unauthorized, "The signed time is missing or malformed. Send it in seconds since 1970.")
	}
	if time.Since(time.Unix(int64(at), 0)).Abs() > maxClockGap {
		return problem.New(problem.Unauthorized,
			"The signed time is more than five minutes off. Sign each request anew, and check the clocks on both sides.")
	}
	return nil
}

// decodeBase64 reads both alphabets, with or without padding.
func decodeBase64(text string) ([]byte, error) {
	text = strings.TrimRight(text, "=")
	if strings.ContainsAny(text, "-_") {
		return base64.RawURLEncoding.DecodeString(text)
	}
	return base64.RawStdEncoding.DecodeString(text)
}

// decodeEach decodes those of some texts that have a prefix, and leaves out the malformed.
func decodeEach(texts []string, prefix string, decode func(string) ([]byte, error)) [][]byte {
	var all [][]byte
	for _, text := range texts {
		rest, hasPrefix := strings.CutPrefix(strings.TrimSpace(text), prefix)
		if decoded, err := decode(rest); hasPrefix && err == nil {
			all = append(all, decoded)
		}
	}
	return all
}

var (
	hashes   = map[string]func() hash.Hash{"sha1": sha1.New, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New}
	decoders = map[string]func(string) ([]byte, error){"hex": hex.DecodeString, "base64": decodeBase64}
)

// bodySignature is for a sender that signs only the body, and puts that in one header.
func bodySignature(r Request, how workflow.HMAC, secret string) (*signature, error) {
	claimed := decodeEach(r.Header.Values(how.Header), how.Prefix, decoders[how.Encoding])
	if r.Header.Get(how.Header) == "" || claimed == nil {
		algorithm := strings.ToUpper(how.Algorithm)
		return nil, notSigned(how.Header + ": " + how.Prefix + "<the body's HMAC-" + algorithm + ", in " + how.Encoding + ">")
	}
	return &signature{Hash: hmac.New(hashes[how.Algorithm], []byte(secret)), claimed: claimed}, nil
}

// verifySignature is for GitHub, and those who sign as it does.
func verifySignature(r Request, _ *workflow.Webhook, secret string) (*signature, error) {
	return bodySignature(r, workflow.HMAC{Header: signatureHeader, Algorithm: "sha256", Encoding: "hex", Prefix: "sha256="}, secret)
}

func verifyShopify(r Request, _ *workflow.Webhook, secret string) (*signature, error) {
	return bodySignature(r, workflow.HMAC{Header: shopifyHeader, Algorithm: "sha256", Encoding: "base64"}, secret)
}

func verifyHMAC(r Request, hook *workflow.Webhook, secret string) (*signature, error) {
	return bodySignature(r, hook.HMAC, secret)
}

// verifyStripe takes several signatures, as Stripe sends while a secret is being replaced.
func verifyStripe(r Request, _ *workflow.Webhook, secret string) (*signature, error) {
	members := strings.Split(r.Header.Get(stripeHeader), ",")
	claimed := decodeEach(members, "v1=", hex.DecodeString)
	if claimed == nil {
		return nil, notSigned(stripeHeader + ": t=<time>,v1=<signature>, as Stripe does")
	}
	var at string
	for _, member := range members {
		if seconds, isTime := strings.CutPrefix(strings.TrimSpace(member), "t="); isTime {
			at = seconds
		}
	}
	return newSignature([]byte(secret), at+".", claimed...), checkSignedTime(at)
}

func verifySlack(r Request, _ *workflow.Webhook, secret string) (*signature, error) {
	claimed := decodeEach(r.Header.Values(slackHeader), "v0=", hex.DecodeString)
	if claimed == nil {
		return nil, notSigned(slackHeader + " and X-Slack-Request-Timestamp, as Slack does")
	}
	at := r.Header.Get("X-Slack-Request-Timestamp")
	return newSignature([]byte(secret), "v0:"+at+":", claimed...), checkSignedTime(at)
}

// verifyStandard is for the symmetric signatures of Standard Webhooks.
func verifyStandard(r Request, _ *workflow.Webhook, secret string) (*signature, error) {
	id := standardHeader(r.Header, "Id")
	claimed := decodeEach(strings.Fields(standardHeader(r.Header, "Signature")), "v1,", decodeBase64)
	if id == "" || claimed == nil {
		return nil, notSigned("webhook-id, webhook-timestamp and webhook-signature: v1,<signature>, or Svix's names for them")
	}
	key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.TrimPrefix(secret, "whsec_"), "="))
	if err != nil || len(key) == 0 { // Some senders issue a secret that is the key itself.
		key = []byte(secret)
	}
	at := standardHeader(r.Header, "Timestamp")
	return newSignature(key, id+"."+at+".", claimed...), checkSignedTime(at)
}

func standardHeader(header http.Header, name string) string {
	return cmp.Or(header.Get("Webhook-"+name), header.Get("Svix-"+name))
}

// verifyToken accepts a request that carries the secret itself in a header.
func verifyToken(r Request, _ *workflow.Webhook, secret string) (*signature, error) {
	_, password, _ := (&http.Request{Header: r.Header}).BasicAuth()
	tokens := []string{password, r.Header.Get(gitLabHeader), r.Header.Get(telegramHeader)}
	if scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		tokens = append(tokens, bearer)
	}
	if !hasSecret(tokens, secret) {
		return nil, problem.New(problem.Unauthorized,
			"The token is missing or wrong. Send the workflow's current secret as Authorization: Bearer, "+
				"as the password of Basic, or as %s or %s.", gitLabHeader, telegramHeader)
	}
	return nil, nil
}

// verifyURL accepts a request that carries the secret itself in its address.
func verifyURL(r Request, _ *workflow.Webhook, secret string) (*signature, error) {
	if tokens, _ := cutTokens(r.Query); !hasSecret(tokens, secret) {
		return nil, problem.New(problem.Unauthorized,
			"The token is missing or wrong. End the address with ?token= and the workflow's current secret.")
	}
	return nil, nil
}

func hasSecret(tokens []string, secret string) bool {
	return slices.ContainsFunc(tokens, func(token string) bool {
		return hmac.Equal([]byte(strings.TrimSpace(token)), []byte(secret))
	})
}
