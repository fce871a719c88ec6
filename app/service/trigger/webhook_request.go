package trigger

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"millrace/app/core/text"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// proofHeaders are never shown to a workflow, whichever sender it takes.
var proofHeaders = []string{
	"Authorization", "Proxy-Authorization", "Cookie",
	signatureHeader, "X-Hub-Signature", gitLabHeader, telegramHeader, stripeHeader, slackHeader, shopifyHeader,
	"Webhook-Signature", "Svix-Signature",
}

// cutTokens takes the parameters named token out of a query. It gives each with + read both as a space and as itself,
// since a secret is often pasted into an address without being escaped.
func cutTokens(query string) (tokens []string, rest string) {
	var others []string
	for pair := range strings.SplitSeq(query, "&") {
		name, content, _ := strings.Cut(pair, "=")
		if name, _ = url.QueryUnescape(name); name != "token" {
			others = append(others, pair)
			continue
		}
		unescaped, _ := url.QueryUnescape(content) // What is malformed is not the secret.
		withPlus, _ := url.PathUnescape(content)
		tokens = append(tokens, unescaped, withPlus)
	}
	return tokens, strings.Join(others, "&")
}

// withoutProof returns a request without anything that would let its reader pass for the sender.
func withoutProof(r Request, hook *workflow.Webhook, secret string) Request {
	if hook.Auth == workflow.AuthURL {
		_, r.Query = cutTokens(r.Query)
	}
	// A proxy may copy the address, or a token, into a header of its own.
	holdsSecret := func(text string) bool {
		unescaped, _ := url.PathUnescape(text)
		return strings.Contains(text, secret) || strings.Contains(unescaped, secret) ||
			strings.Contains(text, url.QueryEscape(secret))
	}
	r.Query = strings.Join(slices.DeleteFunc(strings.Split(r.Query, "&"), holdsSecret), "&")
	r.Header = r.Header.Clone()
	maps.DeleteFunc(r.Header, func(_ string, values []string) bool { return slices.ContainsFunc(values, holdsSecret) })
	for _, name := range proofHeaders {
		r.Header.Del(name)
	}
	if hook.Auth == workflow.AuthHMAC {
		r.Header.Del(hook.HMAC.Header)
	}
	return r
}

// requestValue returns what templates read as request. r has been through withoutProof.
func requestValue(r Request) *value.Object {
	return value.NewObject("method", r.Method, "query", queryValue(r.Query), "headers", headersValue(r.Header))
}

// queryValue leaves out a parameter that can't be read, since that is no reason to refuse a body.
func queryValue(query string) *value.Object {
	f := form{fields: value.NewObject()}
	for pair := range strings.SplitSeq(query, "&") {
		_ = f.addPair(pair)
	}
	return f.fields
}

func headersValue(header http.Header) *value.Object {
	headers := value.NewObject()
	for _, name := range slices.Sorted(maps.Keys(header)) {
		content := strings.Join(header[name], ", ")
		if !utf8.ValidString(content) {
			content, _ = text.DecodeAs([]byte(content), "latin1") // This is HTTP's old charset.
		}
		headers.Set(strings.ToLower(name), content)
	}
	return headers
}
