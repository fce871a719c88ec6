package outbound

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"millrace/app/core/resource"
)

var (
	hasScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z\d+.-]*://`)
	// Some proxies read 2130706433 or 0x7f.1 as an IP address.
	numericHost = regexp.MustCompile(`(?i)(?:^|\.)(?:\d+|0x[\da-f]*)\.?$`)
	// People type spaces and accents in a query, and net/url would send them as they are.
	unsafeInQuery = regexp.MustCompile(`[^!-~]+|["<>]`)
)

// Resolve parses a step's address. With a credential, it is a path under the
// credential's base address, or a whole address that lies under it.
func Resolve(address string, credential *resource.Credential) (*url.URL, error) {
	address = strings.TrimSpace(address)
	if credential != nil && !hasScheme.MatchString(address) {
		base := credential.BaseURL.String()
		if address != "" && address[0] != '?' {
			base, address = strings.TrimSuffix(base, "/")+"/", strings.TrimPrefix(address, "/")
		}
		address = base + address
	}
	u, err := url.Parse(address)
	if invalid, ok := errors.AsType[*url.Error](err); ok {
		return nil, Refusal(fmt.Sprintf("%q is not a valid address: %v", address, invalid.Err))
	}
	if u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, Refusal(fmt.Sprintf("%q is not an address; it must start with https:// or http://", address))
	}
	if u.User != nil {
		return nil, Refusal("an address can't hold a user name or password; put them in an ApiCredential with basic auth")
	}
	u.RawQuery = unsafeInQuery.ReplaceAllStringFunc(u.RawQuery, url.PathEscape)
	return u, nil
}

// Authorize adds a credential to a request that is under its base address, and refuses any other.
func Authorize(r *http.Request, credential *resource.Credential) error {
	if !isUnder(r.URL, credential.BaseURL) || r.Host != "" && !strings.EqualFold(r.Host, r.URL.Host) {
		return Refusal(fmt.Sprintf("the credential %q is only for addresses under %s, and this one is not. Give a path under it, or use another credential",
			credential.Name, credential.BaseURL))
	}
	if name, text := credential.Authorization(); name != "" {
		r.Header.Set(name, text)
	} else if credential.Type == resource.OAuth { // The client fetches its token when it is sent.
		*r = *r.WithContext(context.WithValue(r.Context(), oauthKey{}, credential))
	}
	return nil
}

func isUnder(u, base *url.URL) bool {
	// The path is judged decoded and split as the most lenient server would.
	segments := strings.FieldsFunc(u.Path, func(r rune) bool { return r == '/' || r == '\\' || r == ';' })
	return origin(u) == origin(base) && !slices.Contains(segments, "..") &&
		strings.HasPrefix(u.Path+"/", strings.TrimSuffix(base.Path, "/")+"/")
}

func origin(u *url.URL) string {
	port := map[string]string{"http": "80", "https": "443"}[u.Scheme]
	return u.Scheme + "://" + strings.ToLower(u.Hostname()) + ":" + cmp.Or(u.Port(), port)
}
