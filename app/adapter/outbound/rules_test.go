package outbound_test

import (
	"net/netip"
	"testing"

	"millrace/app/adapter/outbound"
)

func parseRules(t *testing.T, entries ...string) outbound.Rules {
	t.Helper()
	rules, err := outbound.ParseRules(entries)
	if err != nil {
		t.Fatal(err)
	}
	return rules
}

// Addresses are judged here as values. Nothing is dialled.
func TestAddressClasses(t *testing.T) {
	defaults := parseRules(t)
	withList := parseRules(t, " 10.1.0.0/16", "[::1]", "Build.Internal.", "")
	tests := []struct {
		addresses           []string
		byDefault, withList bool
	}{
		{addresses: []string{"93.184.215.14", "2606:4700::1", "::ffff:93.184.215.14"}, byDefault: true, withList: true},
		{addresses: []string{"10.1.2.3", "::ffff:10.1.2.3", "::1"}, withList: true},
		{addresses: []string{
			"10.2.0.1", "127.0.0.1", "0.0.0.0", "::", "169.254.169.254", "172.16.0.1", "192.168.1.1", "100.64.0.1",
			"224.0.0.1", "fe80::1%eth0", "fd00::1", "::ffff:127.0.0.1", "64:ff9b::7f00:1", "2002:7f00:1::",
		}},
	}
	for _, test := range tests {
		for _, address := range test.addresses {
			ip := netip.MustParseAddr(address)
			if err := defaults.Check("a.test", ip); (err == nil) != test.byDefault {
				t.Errorf("%s by default: %v", address, err)
			}
			if err := withList.Check("a.test", ip); (err == nil) != test.withList {
				t.Errorf("%s with the list: %v", address, err)
			}
			if err := withList.Check("build.internal", ip); err != nil {
				t.Errorf("a listed name at %s: %v", address, err)
			}
		}
	}
}

func TestBadEntriesAreRefused(t *testing.T) {
	for _, entry := range []string{"*", "http://localhost", "localhost:80", "10.0.0.0/33", "10.0.0"} {
		if _, err := outbound.ParseRules([]string{entry}); err == nil {
			t.Errorf("%q was accepted", entry)
		}
	}
}
