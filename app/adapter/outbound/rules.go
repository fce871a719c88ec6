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
	publicOnly = ssrf.New()
	hostName   = regexp.MustCompile(`^(?:[a-z0-9_-]+\.)*[a-z0-9_-]*[a-z][a-z0-9_-]*$`)
)

// ParseRules reads the entries of MILLRACE_ALLOW_HOSTS: names, addresses and CIDR ranges.
func ParseRules(entries []string) (Rules, error) {
	var r Rules
	for _, entry := range entries {
		entry = normalizeHost(entry)
		if entry == "" {
			continue
		}
		if prefix, ok := parsePrefixOrAddress(entry); ok {
			r.prefixes = append(r.prefixes, prefix)
			continue
		}
		if !hostName.MatchString(entry) {
			return Rules{}, fmt.Errorf("MILLRACE_ALLOW_HOSTS has %q. List host names, addresses or ranges such as 10.0.0.0/8, "+
				"with commas between them and no scheme, port or wildcard", entry)
		}
		r.names = append(r.names, entry)
	}
	return r, nil
}

// parsePrefixOrAddress reads a CIDR range, or an IP address as a range of one.
func parsePrefixOrAddress(entry string) (netip.Prefix, bool) {
	if prefix, err := netip.ParsePrefix(entry); err == nil {
		return prefix, true
	}
	ip, err := netip.ParseAddr(strings.Trim(entry, "[]"))
	if err != nil {
		return netip.Prefix{}, false
	}
	ip = ip.Unmap()
	return netip.PrefixFrom(ip, ip.BitLen()), true
}

func normalizeHost(host string) string {
	return strings.TrimSuffix(strings.ToLower(strings.TrimSpace(host)), ".")
}

// Check returns a Refusal unless ip, which host has resolved to, may be dialled.
func (r Rules) Check(host string, ip netip.Addr) error {
	ip = ip.Unmap().WithZone("")
	if r.lists(host, ip) || publicOnly.SafeAddr(ip) == nil {
		return nil
	}
	target := host
	if host != ip.String() {
		target = fmt.Sprintf("%s (%s)", host, ip)
	}
	return Refusal(fmt.Sprintf(
		"%s is a private address, which runs may not reach. To allow it, add %s to MILLRACE_ALLOW_HOSTS", target, host))
}

// lists reports whether the operator has listed the host's name or its address.
func (r Rules) lists(host string, ip netip.Addr) bool {
	if slices.Contains(r.names, normalizeHost(host)) {
		return true
	}
	return slices.ContainsFunc(r.prefixes, func(p netip.Prefix) bool { return p.Contains(ip) })
}
