package interpreter

import (
	"errors"
	"fmt"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"millrace/app/core/value"
)

// maxURLBytes bounds what is parsed outside the interpreter, where its memory limit doesn't count.
const maxURLBytes = 2 << 20

var errLongURL = errors.New("Invalid URL: it is longer than 2 MiB")

var urlSetters = map[string]func(*whatwg.Url, string){
	"protocol": (*whatwg.Url).SetProtocol,
	"username": (*whatwg.Url).SetUsername,
	"password": (*whatwg.Url).SetPassword,
	"host":     (*whatwg.Url).SetHost,
	"hostname": (*whatwg.Url).SetHostname,
	"port":     (*whatwg.Url).SetPort,
	"pathname": (*whatwg.Url).SetPathname,
	"search":   (*whatwg.Url).SetSearch,
	"hash":     (*whatwg.Url).SetHash,
}

// parseURL reads an address as browsers do, and returns its parts as JSON.
func parseURL(address, base string, hasBase bool) (string, error) {
	if len(address)+len(base) > maxURLBytes {
		return "", errLongURL
	}
	parse := whatwg.Parse
	if hasBase {
		parsedBase, err := whatwg.Parse(base)
		if err != nil {
			return "", invalidURL(base)
		}
		parse = parsedBase.Parse
	}
	u, err := parse(address)
	if err != nil {
		return "", invalidURL(address)
	}
	return urlParts(u), nil
}

// changeURL returns the parts of an address once one of them has been set.
func changeURL(address, part, to string) (string, error) {
	set := urlSetters[part]
	if set == nil { // The part is href, the whole address.
		return parseURL(to, "", false)
	}
	if len(address)+len(to) > maxURLBytes {
		return "", errLongURL
	}
	u, err := whatwg.Parse(address)
	if err != nil {
		return "", invalidURL(address)
	}
	set(u, to)
	return urlParts(u), nil
}

func invalidURL(address string) error {
	return fmt.Errorf("Invalid URL: %q", value.Shorten(address, 200))
}

func urlParts(u *whatwg.Url) string {
	origin := "null"
	if u.IsSpecialScheme() && u.Scheme() != "file" {
		origin = u.Protocol() + "//" + u.Host()
	}
	return string(value.Encode(value.NewObject(
		"href", u.Href(false),
		"origin", origin,
		"protocol", u.Protocol(),
		"username", u.Username(),
		"password", u.Password(),
		"host", u.Host(),
		"hostname", u.Hostname(),
		"port", u.Port(),
		"pathname", u.Pathname(),
		"search", u.Search(),
		"hash", u.Hash(),
	)))
}
