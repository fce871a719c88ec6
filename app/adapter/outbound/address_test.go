package outbound_test

import (
	"net/http"
	"net/url"
	"testing"

	"millrace/app/adapter/outbound"
	"millrace/app/core/resource"
)

// These tests only parse addresses. They send nothing.

func bearerFor(base string) *resource.Credential {
	address, _ := url.Parse(base)
	return &resource.Credential{BaseURL: address, Type: "bearer", Secret: "key"}
}

func TestResolve(t *testing.T) {
	credential := bearerFor("https://a.test/v1")
	tests := []struct {
		credential    *resource.Credential
		address, want string
	}{
		{credential, "", "https://a.test/v1"},
		{credential, " /items ", "https://a.test/v1/items"},
		{credential, "?q=a é", "https://a.test/v1?q=a%20%C3%A9"},
		{credential, "https://a.test/v1/x", "https://a.test/v1/x"},
		{nil, "/items", ""},
		{nil, "ftp://a.test/", ""},
		{nil, "https://user:password@a.test/", ""},
	}
	for _, test := range tests {
		var got string
		if u, err := outbound.Resolve(test.address, test.credential); err == nil {
			got = u.String()
		}
		if got != test.want {
			t.Errorf("%q: got %q, want %q", test.address, got, test.want)
		}
	}
}

func TestACredentialGoesOnlyUnderItsAddress(t *testing.T) {
	tests := map[string]bool{
		"https://a.test/v1":            true,
		"https://A.test:443/v1/items":  true,
		"https://a.test/v10":           false,
		"https://a.test/v1/../admin":   false,
		"https://a.test/v1/%2e%2e;/x":  false,
		"http://a.test/v1":             false,
		"https://a.test:8443/v1":       false,
		"https://a.test.other.test/v1": false,
	}
	for address, want := range tests {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
		if err != nil {
			t.Fatal(err)
		}
		err = outbound.Authorize(request, bearerFor("https://a.test/v1"))
		hasKey := request.Header.Get("Authorization") == "Bearer key"
		if (err == nil) != want || hasKey != want {
			t.Errorf("%s: %v, with %v", address, err, request.Header)
		}
	}
}
