package tool_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

func page(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		fmt.Fprint(w, body)
	}
}

func TestWebFetch(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("/html", page("text/html", "<h1>Title</h1><p>Some <b>text</b></p>"))
	mux.Handle("/latin", page("text/plain; charset=iso-8859-1", "caf\xe9"))
	mux.Handle("/broken", page("text/plain; charset=utf-8", "caf\xe9"))
	mux.Handle("/image", page("image/png", "x"))
	mux.Handle("/hops/0", page("text/plain", "arrived"))
	mux.HandleFunc("/hops/{left}", func(w http.ResponseWriter, r *http.Request) {
		left, _ := strconv.Atoi(r.PathValue("left"))
		http.Redirect(w, r, fmt.Sprint("/hops/", left-1), http.StatusFound)
	})
	address := serve(t, mux)

	tests := map[string]string{
		"/html":    `"content":"# Title\n\nSome **text**"`,
		"/latin":   `"content":"café"`,
		"/broken":  "error: the reply is not valid text in utf-8",
		"/image":   "error: the address gives image/png, which is not text",
		"/missing": "/missing answered 404 Not Found",
		"/hops/5":  `{"content":"arrived","url":"` + address + `/hops/0"}`,
		"/hops/6":  "error: the address redirects more than 5 times",
	}
	for path, want := range tests {
		got := call(t, newToolbox(t, nil), workflow.WebFetch, value.NewObject("url", address+path))
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}

func TestWebSearch(t *testing.T) {
	const oneHit = `[{"title":"T","url":"U","snippet":"S"}]`
	tests := []struct{ engine, request, answer, want string }{
		{
			engine:  "searxng",
			request: "/search?format=json&q=a+b Authorization",
			answer:  `{"results": [{"title": "T", "url": "U", "content": "S"}, {"title": "over the limit"}]}`,
			want:    oneHit,
		},
		{
			engine:  "brave",
			request: "/res/v1/web/search?count=1&q=a+b&text_decorations=false X-Subscription-Token",
			answer:  `{"web": {"results": [{"title": "T", "url": "U", "description": "S"}]}}`,
			want:    oneHit,
		},
		{engine: "brave", answer: `{"query": {}}`, want: "[]"},
		{engine: "searxng", answer: `{"results": [], "unresponsive_engines": ["x"]}`, want: "error: SearXNG found nothing"},
		{engine: "searxng", answer: `<html>`, want: "error: the address of the credential web-search did not answer"},
		{engine: "other", want: "error: a search needs an ApiCredential named web-search"},
	}
	for _, test := range tests {
		address := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			uri, keyHeader, checked := strings.Cut(test.request, " ")
			if checked && (r.RequestURI != uri || !strings.HasSuffix(r.Header.Get(keyHeader), "the-key")) {
				t.Errorf("%s was asked for %s, with %v", test.engine, r.RequestURI, r.Header)
			}
			fmt.Fprint(w, test.answer)
		}))
		credential := object(`{"baseUrl": %q, "auth": {"type": "bearer"}, "settings": {"engine": %q}}`, address, test.engine)
		got := call(t, newToolbox(t, credential), workflow.WebSearch, object(`{"search_query": "a b", "limit": 1}`))
		if !strings.HasPrefix(got, test.want) {
			t.Errorf("%s answering %s: got %s, want %s", test.engine, test.answer, got, test.want)
		}
	}
}
