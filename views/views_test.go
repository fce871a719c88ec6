package views

import (
	"net/url"
	"testing"
)

func TestURLWith(t *testing.T) {
	f := Frame{URL: &url.URL{Path: "/runs", RawQuery: "cursor=c&live=1&status=failed"}}
	for _, test := range []struct{ name, text, want string }{
		{"trigger", "poll", "/runs?status=failed&trigger=poll"},
		{"status", "", "/runs"},
		{"cursor", "d", "/runs?cursor=d&status=failed"},
		{"live", "", "/runs?cursor=c&status=failed"},
	} {
		if got := f.URLWith(test.name, test.text); got != test.want {
			t.Errorf("URLWith(%q, %q) = %q, want %q", test.name, test.text, got, test.want)
		}
	}
}
