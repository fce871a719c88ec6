package template

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"strings"
	"unicode/utf8"
)

// The errors of these filters never quote the subject, which is often made from a secret.
var encodingFilters = map[string]function{
	"base64":     {apply: toBase64},
	"frombase64": {apply: fromBase64},
	"sha256":     {params: "encoding", apply: hashSHA256},
	"hmac":       {params: "key! encoding", apply: signHMAC},
}

func toBase64(c *invocation) any {
	text := c.contentText()
	if !c.afford(base64.StdEncoding.EncodedLen(len(text))) {
		return nil
	}
	return base64.StdEncoding.EncodeToString([]byte(text))
}

// standardAlphabet also reads the alphabet for URLs, and text that is wrapped into lines.
var standardAlphabet = strings.NewReplacer("-", "+", "_", "/", " ", "", "\t", "", "\r", "", "\n", "")

func fromBase64(c *invocation) any {
	text := strings.TrimRight(standardAlphabet.Replace(c.contentText()), "=")
	decoded, err := base64.RawStdEncoding.DecodeString(text)
	if err != nil {
		c.failf("the text is not base64: %w", err)
	} else if !utf8.Valid(decoded) {
		c.failf("the bytes are not text in UTF-8; make a file of them, with a file step and encoding: base64")
	}
	return string(decoded)
}

func hashSHA256(c *invocation) any {
	c.spend(4)
	digest := sha256.Sum256([]byte(c.contentText()))
	return c.digestText(digest[:], 0)
}

func signHMAC(c *invocation) any {
	key := c.text(c.arg(0))
	if key == "" {
		c.failf("the key is empty, so anybody could make the signature; give one, as in hmac(secret.KEY)")
	}
	c.spend(16 + len(key)/8)
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(c.contentText()))
	return c.digestText(mac.Sum(nil), 1)
}

// digestText writes a digest in the encoding that an argument names.
func (c *invocation) digestText(digest []byte, arg int) any {
	switch c.textOr(arg, "hex") {
	case "hex":
		return hex.EncodeToString(digest)
	case "base64":
		return base64.StdEncoding.EncodeToString(digest)
	default:
		c.failf(`the encoding must be "hex" or "base64"`)
		return nil
	}
}
