package tool

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"millrace/app/adapter/outbound"
	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// Brave gives at most 20 at a time.
var searchFields = []field.Field{
	{Name: "search_query", Required: true, Help: "Say what to search for."},
	{Name: "limit", Kind: field.Integer, Default: value.Int(5), Min: 1, Max: 20},
}

func (b *Box) searchTool() Tool {
	properties := value.NewObject("search_query", Parameter("string", "What to search for."), "limit", Parameter("integer", "How many results to give, up to 20."))
	return Tool{
		ID: workflow.WebSearch, Description: "Searches the web, and gives titles, addresses and snippets.", Parameters: Parameters(properties, "search_query"),
		Check: func(arguments *value.Object) error {
			_, err := declared(searchFields, arguments)
			return err
		},
		Call: b.search,
	}
}

func (b *Box) search(ctx context.Context, arguments *value.Object) (any, error) {
	given, err := declared(searchFields, arguments)
	if err != nil {
		return nil, err
	}
	stored, err := b.Lookup(ctx, resource.KindCredential, workflow.SearchCredential)
	engine := map[string]searchEngine{"searxng": b.searxng, "brave": b.brave}[stored.Spec.Object("settings").Text("engine")]
	if problem.Is(err, problem.NotFound) || err == nil && engine == nil {
		return nil, problem.New(problem.NotFound, "a search needs an ApiCredential named %s, with settings.engine set to searxng or brave", workflow.SearchCredential)
	} else if err != nil {
		return nil, err
	}
	credential, err := resource.NewCredential(stored)
	if err != nil {
		return nil, err
	}
	limit, results := int(given.Float("limit")), []any{}
	hits, snippet, err := engine(ctx, credential, given.Text("search_query"), limit)
	for _, hit := range hits[:min(len(hits), limit)] {
		results = append(results, value.NewObject("title", hit.Text("title"), "url", hit.Text("url"), "snippet", hit.Text(snippet)))
	}
	return results, err
}

// searchEngine also names the member of a hit that has its snippet.
type searchEngine func(ctx context.Context, credential *resource.Credential, query string, limit int) (hits []*value.Object, snippet string, _ error)

func (b *Box) searxng(ctx context.Context, credential *resource.Credential, query string, _ int) ([]*value.Object, string, error) {
	response, body, err := b.get(ctx, "search?"+url.Values{"q": {query}, "format": {"json"}}.Encode(), credential, "application/json")
	if response != nil && response.StatusCode == http.StatusForbidden {
		err = fmt.Errorf("%w. SearXNG answers so until json is among search.formats in its settings", err)
	}
	answer, err := searchAnswer(body, err, "results")
	if failed := answer.List("unresponsive_engines"); err == nil && len(answer.List("results")) == 0 && len(failed) > 0 {
		err = fmt.Errorf("SearXNG found nothing, because its engines did not answer: %s", value.Encode(failed))
	}
	return answer.Objects("results"), "content", err
}

func (b *Box) brave(ctx context.Context, credential *resource.Credential, query string, limit int) ([]*value.Object, string, error) {
	path := "web/search?" + url.Values{"q": {query}, "count": {strconv.Itoa(limit)}, "text_decorations": {"false"}}.Encode()
	if strings.Trim(credential.BaseURL.Path, "/") == "" {
		path = "res/v1/" + path
	}
	if credential.Type == "bearer" {
		credential.Type, credential.Header = "header", "X-Subscription-Token" // Brave takes its key nowhere else.
	}
	_, body, err := b.get(ctx, path, credential, "application/json")
	answer, err := searchAnswer(body, err, "web", "query")
	return answer.Object("web").Objects("results"), "description", err
}

// searchAnswer refuses one that has none of the expected members, which would otherwise read as "nothing found".
func searchAnswer(body []byte, err error, expected ...string) (*value.Object, error) {
	answer, _ := value.JSON(body).Object()
	if err == nil && answer.Without(expected...).Len() == answer.Len() {
		err = outbound.Refusal(fmt.Sprintf("the address of the credential %s did not answer as its engine does; check its baseUrl", workflow.SearchCredential))
	}
	return answer, err
}
