package account

import "testing"

func TestPasswordMatches(t *testing.T) {
	// The cost is not the current one, as in a hash from an earlier release.
	stored := hashCost{memoryKiB: 64, passes: 1, threads: 1}.hash("caf\u00e9 au lait", []byte("some salt"))
	tests := []struct {
		name, password, stored string
		want                   bool
	}{
		{"the same password", "caf\u00e9 au lait", stored, true},
		{"its accent composed another way", "cafe\u0301 au lait", stored, true},
		{"another password", "cafe au lait", stored, false},
		{"no stored hash", "", "", false},
	}
	for _, test := range tests {
		if got := passwordMatches(test.password, test.stored); got != test.want {
			t.Errorf("%s: got %t", test.name, got)
		}
	}
}

func TestNetworkOf(t *testing.T) {
	for address, want := range map[string]string{
		"192.0.2.7":            "192.0.2.7",
		"2001:db8:1:2:3:4:5:6": "2001:db8:1:2::/64",
		"?":                    "?",
	} {
		if got := NetworkOf(address); got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}
