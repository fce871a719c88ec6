// Package outbound is the one HTTP client that runs use. It keeps them off
// private networks, sends a credential only where it belongs, follows no
// redirect, and never sends a request twice.
package outbound

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"code.dny.dev/ssrf"
)

// Rules decides which addresses may be dialled: public ones, and those that the operator lists.
type Rules struct {
	names    []string
	prefixes []netip.Prefix
}

var (
	public   = ssrf.New()
	hostName = regexp.MustCompile(`^(?:[a-z0-9_-]+\.)*[a-z0-9_-]*[a-z][a-z0-9_-]*$`)
)

// ParseRules reads the entries of MILLRACE_ALLOW_HOSTS: names, addresses and CIDR ranges.
func ParseRules(entries []string) (Rules, error) {
	var r Rules
	for _, entry := range entries {
		entry = canonical(entry)
		if prefix, err := netip.ParsePrefix(entry); err == nil {
			r.prefixes = append(r.prefixes, prefix)
		} else if ip, err := netip.ParseAddr(strings.Trim(entry, "[]")); err == nil {
			r.prefixes = append(r.prefixes, netip.PrefixFrom(ip.Unmap(), ip.Unmap().BitLen()))
		} else if hostName.MatchString(entry) {
			r.names = append(r.names, entry)
		} else if entry != "" {
			return r, fmt.Errorf("MILLRACE_ALLOW_HOSTS has %q. List host names, addresses or ranges such as 10.0.0.0/8, with commas between them and no scheme, port or wildcard", entry)
		}
	}
	return r, nil
}

func canonical(host string) string {
	return strings.TrimSuffix(strings.ToLower(strings.TrimSpace(host)), ".")
}

// Check judges the address that host resolved to.
func (r Rules) Check(host string, ip netip.Addr) error {
	ip = ip.Unmap().WithZone("")
	listed := slices.Contains(r.names, canonical(host)) || slices.ContainsFunc(r.prefixes, func(p netip.Prefix) bool { return p.Contains(ip) })
	if listed || public.SafeAddr(ip) == nil {
		return nil
	}
	where := host
	if host != ip.String() {
		where = fmt.Sprintf("%s (%s)", host, ip)
	}
	return Refusal(fmt.Sprintf("%s is a private address, which runs may not reach. To allow it, add %s to MILLRACE_ALLOW_HOSTS", where, host))
}

// Refusal is a request that the rules forbid. Trying again can't help.
type Refusal string

func (r Refusal) Error() string { return string(r) }
