package web

import "testing"

func TestStampChangesOnlyAddressesAndForms(t *testing.T) {
	const key = `<input type="hidden" name="_once" value="K">`
	for page, want := range map[string]string{
		`<a href="/runs?a=1&amp;b=2#x">go</a>`:           `<a href="/runs?a=1&amp;b=2&amp;tenant=7#x">go</a>`,
		`<a href="/runs?tenant=3">`:                      `<a href="/runs?tenant=3">`,
		`<a href="//example.com/"><a href="#x">`:         `<a href="//example.com/"><a href="#x">`,
		`<form method="post">`:                           `<form method="post" action="/here?tenant=7">` + key,
		`<form method="dialog">`:                         `<form method="dialog">`,
		`<pre>&lt;a href="/runs"&gt;</pre>`:              `<pre>&lt;a href="/runs"&gt;</pre>`,
		`<textarea><form method="post"></textarea>`:      `<textarea><form method="post"></textarea>`,
		`<svg viewBox="0 0 1 1"><path d="M0"/></svg> &c`: `<svg viewBox="0 0 1 1"><path d="M0"/></svg> &c`,
	} {
		if got := string(stamp{formKey: "K", tenant: 7, pageURL: "/here"}.apply([]byte(page))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestOnlyAddressesOnThisServerAreLocal(t *testing.T) {
	for address, want := range map[string]bool{
		"/":                    true,
		"/runs?status=failed":  true,
		"":                     false,
		"runs":                 false,
		"//example.com":        false,
		`/\example.com`:        false,
		"https://example.com/": false,
		"/\t/example.com":      false,
	} {
		if got := isLocal(address); got != want {
			t.Errorf("isLocal(%q) = %v, want %v", address, got, want)
		}
	}
}
