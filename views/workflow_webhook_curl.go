package views

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// hexDump is a shell filter that writes its input's bytes in hex.
const hexDump = `od -An -v -tx1 | tr -d ' \n'`

// curlScript gathers shell commands that end in one call of curl.
type curlScript struct {
	// secret is the secret as it is written inside double quotes.
	secret string
	// lines come before the call.
	lines []string
	// query has the address's parameters, as they are written inside double quotes.
	query []string
	// options has curl's other arguments, quoted for the shell.
	options []string
}

// curlCommand returns shell commands that send a delivery, and work as they are pasted.
func (h Webhook) curlCommand() string {
	hook := h.hook()
	method := ifElse(slices.Contains(hook.Methods, http.MethodPost), http.MethodPost, hook.Methods[0])
	// A secret that is shown was made here, so it has nothing that a shell would expand.
	script := curlScript{secret: cmp.Or(h.Secret, "$WEBHOOK_SECRET")}
	script.addWhatConditionWants(hook.IfText)
	script.addBody(method, sampleDelivery(h.definition()))
	script.addProof(hook)

	address := shellQuote(h.Address)
	if len(script.query) > 0 {
		address = shellQuote(h.Address) + `"?` + strings.Join(script.query, "&") + `"`
	}
	call := strings.Join(append([]string{"curl " + address}, script.options...), " \\\n  ")
	return strings.Join(append(script.lines, call), "\n")
}

func (s *curlScript) addLine(format string, args ...any) {
	s.lines = append(s.lines, fmt.Sprintf(format, args...))
}

// addHeader takes a header as it is written inside double quotes.
func (s *curlScript) addHeader(header string) { s.options = append(s.options, `-H "`+header+`"`) }

func (s *curlScript) addParameter(name, text string) {
	s.query = append(s.query, url.QueryEscape(name)+"="+url.QueryEscape(text))
}

// addBody sets the shell's variable body, which is what is signed. For a GET, that is the query.
func (s *curlScript) addBody(method string, sample any) {
	if method == http.MethodGet {
		fields, _ := sample.(*value.Object)
		for name, v := range fields.All() {
			if v != nil {
				s.addParameter(name, value.Text(v))
			}
		}
		s.addLine("body=%s", shellQuote(strings.Join(s.query, "&")))
		s.query = []string{"$body"}
		return
	}
	s.addLine("body=%s", shellQuote(string(value.Encode(sample))))
	if method != http.MethodPost {
		s.options = append(s.options, "-X "+method)
	}
	s.options = append(s.options, `-H "Content-Type: application/json" --data-binary "$body"`)
}

// addProof has the request prove that it knows the secret, in the way that a webhook asks for.
func (s *curlScript) addProof(hook *workflow.Webhook) {
	key := `-hmac "` + s.secret + `"`
	switch hook.Auth {
	case workflow.AuthToken:
		s.addHeader("Authorization: Bearer " + s.secret)
	case workflow.AuthURL:
		s.addToken()
	case workflow.AuthStripe:
		s.addLine("now=$(date +%%s)")
		s.addSignature("$now.$body", "sha256", key, "hex")
		s.addHeader("Stripe-Signature: t=$now,v1=$signature")
	case workflow.AuthSlack:
		s.addLine("now=$(date +%%s)")
		s.addSignature("v0:$now:$body", "sha256", key, "hex")
		s.addHeader("X-Slack-Request-Timestamp: $now")
		s.addHeader("X-Slack-Signature: v0=$signature")
	case workflow.AuthShopify:
		s.addSignature("$body", "sha256", key, "base64")
		s.addHeader("X-Shopify-Hmac-Sha256: $signature")
	case workflow.AuthStandard:
		s.addLine("now=$(date +%%s) id=msg_$(openssl rand -hex 12)")
		s.addStandardKey()
		s.addSignature("$id.$now.$body", "sha256", `-mac HMAC -macopt "hexkey:$key"`, "base64")
		s.addHeader("webhook-id: $id")
		s.addHeader("webhook-timestamp: $now")
		s.addHeader("webhook-signature: v1,$signature")
	case workflow.AuthHMAC:
		s.addSignature("$body", hook.HMAC.Algorithm, key, hook.HMAC.Encoding)
		s.options = append(s.options, "-H "+shellQuote(hook.HMAC.Header+": "+hook.HMAC.Prefix)+`"$signature"`)
	default:
		s.addSignature("$body", "sha256", key, "hex")
		s.addHeader("X-Hub-Signature-256: sha256=$signature")
	}
}

// addSignature sets the shell's variable signature to an HMAC of a text. key is the options that give openssl its key.
func (s *curlScript) addSignature(text, algorithm, key, encoding string) {
	encode := ifElse(encoding == "base64", "-binary | openssl base64 -A", "| sed 's/.* //'")
	s.addLine(`signature=$(printf %%s "%s" | openssl dgst -%s %s %s)`, text, algorithm, key, encode)
}

// addStandardKey sets the shell's variable key, in hex, to what the secret says in base64, or else to the secret itself.
func (s *curlScript) addStandardKey() {
	s.addLine(`key=$(printf %%s "%s" | sed 's/^whsec_//' | grep -E '^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2,3})?=*$' |`, s.secret)
	s.addLine(`  awk '{while (length($0) %% 4) $0 = $0 "="; print}' | openssl base64 -d -A | %s)`, hexDump)
	s.addLine(`[ -n "$key" ] || key=$(printf %%s "%s" | %s)`, s.secret, hexDump)
}

// addToken puts the secret into the address. One that isn't known here may have any character, so the shell escapes it.
func (s *curlScript) addToken() {
	if !strings.HasPrefix(s.secret, "$") {
		s.addParameter("token", s.secret)
		return
	}
	s.addLine(`token=$(printf %%s "%s" | %s | sed 's/../%%&/g')`, s.secret, hexDump)
	s.query = append(s.query, "token=$token")
}

// requestFilter matches a condition such as request.headers['x-event'] == 'paid'. Its groups are the part of the
// request, the name and the value.
var requestFilter = regexp.MustCompile(
	`request\.(headers|query)(?:\.|\[['"])([\w-]+)[\s}'"\]]*(?:===?|\sin\s*\[)\s*['"]([^'"]*)['"]`)

// addWhatConditionWants adds the headers and parameters that a simple condition asks for, each with its first value.
func (s *curlScript) addWhatConditionWants(condition string) {
	added := map[string]bool{}
	for _, match := range requestFilter.FindAllStringSubmatch(condition, -1) {
		part, name, text := match[1], match[2], match[3]
		switch {
		case added[part+name]:
		case part == "query":
			s.addParameter(name, text)
		default:
			s.options = append(s.options, "-H "+shellQuote(name+": "+text))
		}
		added[part+name] = true
	}
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
