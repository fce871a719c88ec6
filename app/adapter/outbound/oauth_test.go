package outbound_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"millrace/app/adapter/outbound"
	"millrace/app/core/resource"
)

func TestATokenIsReusedUntilItIsRefused(t *testing.T) {
	issued := 0
	var received []string
	mux := http.NewServeMux()
	mux.HandleFunc("/token", func(w http.ResponseWriter, _ *http.Request) {
		issued++
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token": "t%d"}`, issued)
	})
	mux.HandleFunc("/api", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		received = append(received, fmt.Sprintf("%s %s", r.Header.Get("Authorization"), body))
		if string(body) == "refuse" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	server := httptest.NewServer(mux)
	defer server.Close()

	base, _ := url.Parse(server.URL)
	credential := &resource.Credential{BaseURL: base, Type: resource.OAuth, TokenURL: server.URL + "/token"}
	client := outbound.New(parseRules(t, "127.0.0.1"), outbound.NoProxy)
	for _, body := range []string{"first", "refuse", "last"} {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+"/api", strings.NewReader(body))
		if err := outbound.Authorize(request, credential); err != nil {
			t.Fatal(err)
		}
		response, err := client.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
	}

	want := []string{"Bearer t1 first", "Bearer t1 refuse", "Bearer t2 refuse", "Bearer t2 last"}
	if !slices.Equal(received, want) {
		t.Errorf("got %q, want %q", received, want)
	}
}
