package app

import (
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// proxies are those that the operator has put in front.
type proxies []netip.Prefix

func parseProxies(texts []string) (proxies, error) {
	var trusted proxies
	for _, text := range texts {
		if ip, err := netip.ParseAddr(strings.TrimSpace(text)); err == nil {
			trusted = append(trusted, netip.PrefixFrom(ip, ip.BitLen()))
			continue
		}
		prefix, err := netip.ParsePrefix(strings.TrimSpace(text))
		if err != nil {
			return nil, fmt.Errorf("MILLRACE_TRUSTED_PROXIES has %q. Give addresses or ranges, such as 10.0.0.0/8", text)
		}
		trusted = append(trusted, prefix)
	}
	return trusted, nil
}

// address reads X-Forwarded-For from its end, and only as far as our own proxies wrote it.
func (trusted proxies) address(r *http.Request) string {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // We listen on TCP alone.
	from := peer.Addr().Unmap().WithZone("")
	hops := strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")
	for _, hop := range slices.Backward(hops) {
		earlier, err := netip.ParseAddr(strings.TrimSpace(hop))
		if err != nil || !slices.ContainsFunc(trusted, func(p netip.Prefix) bool { return p.Contains(from) }) {
			break
		}
		from = earlier.Unmap().WithZone("")
	}
	return from.String()
}
