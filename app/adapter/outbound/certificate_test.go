package outbound_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"millrace/app/adapter/outbound"
)

func TestAnUnknownAuthorityIsExplained(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
	if err != nil {
		t.Fatal(err)
	}
	response, err := outbound.New(parseRules(t, "127.0.0.1"), outbound.NoProxy).Do(request)
	if err == nil {
		response.Body.Close()
		t.Fatal("the certificate was accepted")
	}
	if !strings.Contains(err.Error(), "If that is your own authority") {
		t.Errorf("got %v", err)
	}
}
