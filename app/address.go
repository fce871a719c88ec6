package app

import (
	"net"
	"net/url"
	"strconv"
	"strings"

	"millrace/app/core/problem"
)

// PublicURL returns the given address once it is checked or, given none, the one that reaches a server listening at addr.
func PublicURL(given, addr string) (string, error) {
	if given == "" {
		return urlOfListener(addr)
	}
	given = strings.TrimRight(given, "/")
	if !isOrigin(given) {
		return "", problem.New(problem.Invalid,
			"MILLRACE_URL is %q. Give a scheme and a host with no path, such as https://flows.example.com", given)
	}
	return given, nil
}

// isOrigin reports whether an address is http or https and a host, and nothing more.
func isOrigin(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return false
	}
	return address == u.Scheme+"://"+u.Host
}

func urlOfListener(addr string) (string, error) {
	host, port, err := splitAddr(addr)
	if err != nil {
		return "", err
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	return "http://" + net.JoinHostPort(host, port), nil
}

func splitAddr(addr string) (host, port string, err error) {
	invalid := problem.New(problem.Invalid, "MILLRACE_ADDR is %q. Give a host and a port, such as 127.0.0.1:8080", addr)
	host, port, err = net.SplitHostPort(addr)
	if err != nil {
		return "", "", invalid
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", "", invalid
	}
	return host, port, nil
}
