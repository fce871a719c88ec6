package trigger

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

func headerOf(namesAndValues ...string) http.Header {
	header := http.Header{}
	for i := 0; i < len(namesAndValues); i += 2 {
		header.Add(namesAndValues[i], namesAndValues[i+1])
	}
	return header
}

func sign(key, text string) []byte {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

func TestEachSendersProof(t *testing.T) {
	// The secret, the body and the SHA-1 are those of test case 2 of RFC 2202.
	const secret, body, sha1Digits = "Jefe", "what do ya want for nothing?", "effcdf6ae5eb2fa2d27416d5f184df9c259a7c79"
	b64 := base64.StdEncoding.EncodeToString
	ago := func(d time.Duration) string { return fmt.Sprint(time.Now().Add(-d).Unix()) }
	now, old, early := ago(4*time.Minute), ago(6*time.Minute), ago(-6*time.Minute)
	stripe := func(claimedAt, signedAt string) http.Header {
		return headerOf(stripeHeader, fmt.Sprintf("t=%s,v1=00,v1=%x,v0=11", claimedAt, sign(secret, signedAt+"."+body)))
	}
	slack := func(claimedAt, signedAt string) http.Header {
		signed := fmt.Sprintf("v0=%x", sign(secret, "v0:"+signedAt+":"+body))
		return headerOf("X-Slack-Request-Timestamp", claimedAt, slackHeader, signed)
	}
	standard := func(prefix, id, at string) http.Header {
		key, _ := base64.StdEncoding.DecodeString(secret)
		signed := "v1a,AAAA v1,AAAA v1," + b64(sign(string(key), "m1."+at+"."+body))
		return headerOf(prefix+"-id", id, prefix+"-timestamp", at, prefix+"-signature", signed)
	}
	tests := []struct {
		auth    string
		header  http.Header
		query   string
		refusal string
	}{
		{"stripe", stripe(now, now), "", ""},
		{"stripe", stripe(old, old), "", "five minutes"},
		{"stripe", stripe(early, early), "", "five minutes"},
		{"stripe", stripe(now, old), "", "doesn't match"},
		{"stripe", stripe("", ""), "", "time is missing"},
		{"stripe", headerOf(stripeHeader, fmt.Sprintf("t=%s,v0=%x", now, sign(secret, now+"."+body))), "", "not signed"},
		{"slack", slack(now, now), "", ""},
		{"slack", slack(old, old), "", "five minutes"},
		{"slack", slack(now, old), "", "doesn't match"},
		{"standard", standard("webhook", "m1", now), "", ""},
		{"standard", standard("svix", "m1", now), "", ""},
		{"standard", standard("webhook", "m2", now), "", "doesn't match"},
		{"standard", standard("webhook", "m1", early), "", "five minutes"},
		{"shopify", headerOf(shopifyHeader, b64(sign(secret, body))), "", ""},
		{"shopify", headerOf(shopifyHeader, b64(sign("another", body))), "", "doesn't match"},
		{"hmac", headerOf("X-Signature", "sha1="+sha1Digits), "", ""},
		{"hmac", headerOf("X-Signature", sha1Digits), "", "X-Signature: sha1=<the body's HMAC-SHA1, in hex>"},
		{"token", headerOf("Authorization", "Basic "+b64([]byte("anyone:"+secret))), "", ""},
		{"token", headerOf("Authorization", "Basic "+b64([]byte(secret+":"))), "", "missing or wrong"},
		{"token", headerOf(telegramHeader, secret), "", ""},
		{"token", nil, "token=" + secret, "missing or wrong"},
		{"url", nil, "a=%&token=J%65fe", ""},
		{"url", nil, "token=", "missing or wrong"},
		{"url", headerOf("Authorization", "Bearer "+secret), "", "missing or wrong"},
	}
	hook := &workflow.Webhook{HMAC: workflow.HMAC{Header: "X-Signature", Algorithm: "sha1", Encoding: "hex", Prefix: "sha1="}}
	for i, test := range tests {
		r := Request{Header: test.header, Query: test.query, Body: strings.NewReader(body)}
		got, err := prove(t, senders[test.auth].verify, r, hook, secret)
		if test.refusal == "" && (err != nil || string(got) != body) {
			t.Errorf("%d, %s: got %q, %v; want the body", i, test.auth, got, err)
		}
		if test.refusal != "" && (!problem.Is(err, problem.Unauthorized) || !strings.Contains(err.Error(), test.refusal)) {
			t.Errorf("%d, %s: got %v, want a refusal with %q", i, test.auth, err, test.refusal)
		}
	}
}

func TestTheSignatureOfAGETCoversItsQuery(t *testing.T) {
	for signed, wantProven := range map[string]bool{"order=7": true, "order=8": false, "": false} {
		header := headerOf(signatureHeader, fmt.Sprintf("sha256=%x", sign("secret", signed)))
		_, err := prove(t, verifySignature, Request{Method: http.MethodGet, Query: "order=7", Header: header}, nil, "secret")
		if (err == nil) != wantProven {
			t.Errorf("with %q signed: got %v", signed, err)
		}
	}
}

func TestARequestShowsNoProof(t *testing.T) {
	const secret = "top+secret/1"
	r := Request{
		Method: http.MethodPost,
		Query:  "a=1&token=" + secret + "&a=2&token=other&broken=%&flag",
		Header: headerOf("X-Tag", "a", "X-Tag", "caf\xe9", "Cookie", "c", "Authorization", "Basic x", stripeHeader, "t=1",
			"X-Forwarded-Uri", "/hook?token=top%2Bsecret%2F1", "Referer", "/100%?token="+secret),
	}
	if _, err := verifyURL(r, nil, secret); err != nil {
		t.Fatal(err)
	}
	got := value.Encode(requestValue(withoutProof(r, &workflow.Webhook{Auth: workflow.AuthURL}, secret)))
	if got != `{"method":"POST","query":{"a":["1","2"],"flag":""},"headers":{"x-tag":"a, café"}}` {
		t.Errorf("got %s", got)
	}
}

func FuzzNoSenderIsProvenWithoutTheSecret(f *testing.F) {
	f.Add("", "")
	f.Add(fmt.Sprintf("t=%d,v1=,v1=00", time.Now().Unix()), "token=&token")
	f.Add("v1, v1,AAAA", "%")
	hook := &workflow.Webhook{HMAC: workflow.HMAC{Header: signatureHeader, Algorithm: "sha512", Encoding: "base64"}}
	f.Fuzz(func(t *testing.T, proof, query string) {
		now := fmt.Sprint(time.Now().Unix())
		header := headerOf("Webhook-Id", "m1", "Webhook-Timestamp", now, "X-Slack-Request-Timestamp", now)
		for _, name := range proofHeaders {
			header.Set(name, proof)
		}
		for _, auth := range workflow.WebhookAuths {
			r := Request{Header: header, Query: query, Body: strings.NewReader("{}")}
			if _, err := prove(t, senders[auth].verify, r, hook, fmt.Sprintf("%x", sign(now, proof))); err == nil {
				t.Errorf("%s has accepted it", auth)
			}
		}
	})
}
